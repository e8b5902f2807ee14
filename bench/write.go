package main

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/broadhead-go/broadhead/ipcfile"
)

func init() {
	register(table{
		name: "write", order: 20, title: "Writing",
		method: "Batches in memory are written to a new file in the page cache, on every core. Broadhead's time " +
			"includes its index, and putting the file in place atomically. zstd is at level 1 or its like on every " +
			"side, except that Polars and arrow-go offer no choice. Polars joins tiny batches into large ones, which is another job. " +
			"The floor writes as many bytes in 1 MiB pieces.",
		run: writeTable,
	})
}

// A writeJob is a cell of the write table.
type writeJob struct {
	name        string
	workload    string // a function of peers/write.py; "" for the wide table's widest file
	compression ipcfile.Compression
	stream      bool
}

func writeTable(s *session) error {
	for _, job := range []writeJob{
		{name: "1,000,000 fields"},
		{name: "nested, long batches", workload: "orders"},
		{name: "nested, lz4", workload: "orders", compression: ipcfile.LZ4},
		{name: "nested, zstd", workload: "orders", compression: ipcfile.Zstd},
		{name: "20,000 tiny batches", workload: "tiny_batches"},
		{name: "20,000 tiny batches, stream", workload: "tiny_batches", stream: true},
		{name: "20,000 tiny batches, zstd", workload: "tiny_batches", compression: ipcfile.Zstd},
		{name: "string views", workload: "string_views"},
		{name: "one dictionary", workload: "one_dictionary"},
		{name: "changing dictionaries, unified", workload: "changing_dictionaries"},
		{name: "changing dictionaries, stream", workload: "changing_dictionaries", stream: true},
	} {
		if s.wants(job.name) {
			if err := job.measure(s); err != nil {
				return err
			}
			debug.FreeOSMemory()
		}
	}
	return nil
}

func (j writeJob) source(s *session) (string, error) {
	if j.workload == "" {
		return s.wideFile(wideFlat(1_000_000))
	}
	return s.generated("write-"+j.workload+".arrows", "write.generate", args{"workload": j.workload})
}

func (j writeJob) measure(s *session) error {
	source, err := j.source(s)
	if err != nil || s.prepare {
		return err
	}
	rows, err := load(source)
	if err != nil {
		return err
	}
	defer rows.Release()

	own, other, floor := s.temp("write-own"), s.temp("write-other"), s.temp("write-floor")
	entrants := []entrant{
		writeEntrant("Broadhead", ours, own, func() error { return j.withBroadhead(own, rows) }),
		writeEntrant("floor", reference, floor, func() error { return writeAsMany(floor, own) }),
	}
	if j.stream || j.workload != "changing_dictionaries" { // arrow-go cannot unify while it writes
		entrants = append(entrants, writeEntrant("arrow-go", peer, other, func() error { return j.withArrowGo(other, rows) }))
	}
	err = s.measure(cell{
		name: j.name, entrants: entrants, peers: "write.contest",
		args: args{"source": source, "folder": s.temp(""), "compression": j.compression.String(), "stream": j.stream},
	})
	return errors.Join(err, removeIfPresent(own), removeIfPresent(other), removeIfPresent(floor))
}

func writeEntrant(name string, role role, path string, write func() error) entrant {
	var out result
	if role != reference {
		out = written(path)
	}
	return entrant{
		name: name, role: role,
		run:   func(int) (result, error) { return out, write() },
		reset: func() error { return removeIfPresent(path) },
	}
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// A batchWriter is either library's writer.
type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func writeAndClose(w batchWriter, rows batches) error {
	for _, batch := range rows {
		if err := w.Write(batch); err != nil {
			return err
		}
	}
	return w.Close()
}

func (j writeJob) withBroadhead(path string, rows batches) error {
	opts := []ipcfile.WriterOption{ipcfile.WithCompression(j.compression)}
	if j.stream {
		opts = append(opts, ipcfile.AsStream())
	}
	w, err := ipcfile.Create(path, rows[0].Schema(), opts...)
	if err != nil {
		return err
	}
	return writeAndClose(w, rows)
}

func (j writeJob) withArrowGo(path string, rows batches) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	defer func() { err = errors.Join(err, out.Flush(), file.Close()) }()

	opts := []ipc.Option{ipc.WithSchema(rows[0].Schema()), ipc.WithCompressConcurrency(runtime.GOMAXPROCS(0))}
	switch j.compression {
	case ipcfile.LZ4:
		opts = append(opts, ipc.WithLZ4())
	case ipcfile.Zstd:
		opts = append(opts, ipc.WithZstd())
	}
	if j.stream {
		return writeAndClose(ipc.NewWriter(out, opts...), rows)
	}
	w, err := ipc.NewFileWriter(out, opts...)
	if err != nil {
		return err
	}
	return writeAndClose(w, rows)
}

// writeAsMany writes as many bytes to path as the file model has.
func writeAsMany(path, model string) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	piece := make([]byte, 1<<20)
	for left := info.Size(); left > 0 && err == nil; left -= int64(len(piece)) {
		_, err = file.Write(piece[:min(left, int64(len(piece)))])
	}
	return errors.Join(err, file.Close())
}
