package main

import (
	"errors"
	"fmt"
	"os/exec"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/ipcfile"
)

func init() {
	register(table{
		name: "breadth-text", order: 82, title: "Odd shapes: CSV and JSON Lines", run: breadthText,
		method: "As in the table of the command, which alone has these formats. A case that names a kind of value has " +
			"524,288 rows and four such columns. DuckDB sits out the largest and the widest files, on which it is far behind.",
	})
	register(table{
		name: "breadth-write", order: 83, title: "Odd shapes: writing", run: breadthWrites,
		method: "An Arrow file is copied to a new one in the page cache; the peers may map it. Broadhead checks what it " +
			"reads, and adds its index. The Python package does not write.",
	})
}

func breadthText(s *session) error {
	for _, shape := range []breadthShape{"tiny", "large", "tiny_batches", "nulls", "long_names", "less_wide"} {
		if err := s.textCells(shape.String(), func() (string, error) { return shape.file(s) }); err != nil {
			return err
		}
	}
	for _, kind := range []string{
		"dates", "timestamps", "zoned timestamps", "decimals", "booleans", "dictionaries", "lists",
		"mostly nulls", "quotes", "text outside ASCII",
	} {
		if err := s.textCells(kind, func() (string, error) { return s.commandFile(kind, 1<<19) }); err != nil {
			return err
		}
	}
	return nil
}

func breadthWrites(s *session) error {
	for _, group := range []struct {
		compression ipcfile.Compression
		shapes      []breadthShape
	}{
		{ipcfile.Uncompressed, []breadthShape{"tiny", "large", "tiny_batches", "one_batch", "nulls", "long_names", "wide"}},
		{ipcfile.LZ4, []breadthShape{"tiny", "large", "nulls"}},
		{ipcfile.Zstd, []breadthShape{"tiny", "one_batch"}},
	} {
		for _, shape := range group.shapes {
			if name := fmt.Sprint(group.compression, ", ", shape); s.wants(name) {
				if err := s.breadthWrite(name, shape, group.compression); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *session) breadthWrite(name string, shape breadthShape, compression ipcfile.Compression) error {
	source, err := shape.file(s)
	if err != nil {
		return err
	}
	binary, err := s.command()
	if err != nil {
		return err
	}
	byLibrary, byCommand := s.temp("library.arrow"), s.temp("command.arrow")
	err = s.measure(cell{
		name: name, group: "All",
		entrants: []entrant{
			writeEntrant("Library", ours, byLibrary, func() error {
				return copyRows(source, byLibrary, broadhead.Query{}, ipcfile.WithCompression(compression))
			}),
			writeEntrant("Command", ours, byCommand, func() error {
				return exec.Command(binary, "query", source, "-o", byCommand, "--compression", compression.String()).Run()
			}),
		},
		peers: "breadth.copy", args: args{"path": source, "out": s.temp("peer.arrow"), "compression": compression.String()},
	})
	return errors.Join(err, removeIfPresent(byLibrary), removeIfPresent(byCommand))
}
