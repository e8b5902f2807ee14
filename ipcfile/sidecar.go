package ipcfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/broadhead-go/broadhead/internal/atomicfile"
	"github.com/broadhead-go/broadhead/internal/index"
	"github.com/broadhead-go/broadhead/internal/meta"
)

// openSidecar opens the sidecar without judging it. The reader owns the result.
func (r *Reader) openSidecar(ctx context.Context) (*store, error) {
	s := &r.indexes
	if s.state.Path = r.sidecar; s.state.Path == "" {
		s.state.Path = s.beside
	}
	if s.state.Path != "" {
		// Opening a named pipe would wait for a writer.
		f, err := os.OpenFile(s.state.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		info, err := f.Stat()
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		s.sidecar = r.newFileStore(f, info)
		return s.sidecar, nil
	}
	if r.input.source == nil {
		return nil, fs.ErrNotExist
	}
	source, err := r.input.source.Sidecar()
	if err != nil {
		return nil, err
	}
	s.state.Path = source.Name()
	if s.sidecar, err = r.newRemoteStore(ctx, source); err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return s.sidecar, nil
}

// useSidecar adopts the sidecar if there is one and it is fresh.
func (r *Reader) useSidecar(ctx context.Context, open func() (*store, error)) {
	sidecar, err := open()
	if r.sidecar == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG)) {
		r.indexes.state.Path = ""
		return
	}
	var x *index.Index
	if err == nil {
		if _, err = sidecar.tail(ctx); err == nil {
			x, err = index.Open(ctx, sidecar, sidecar.size)
		}
	}
	if err == nil {
		err = r.checkFresh(ctx, x)
	}
	if err != nil {
		r.indexes.state.Problem = r.indexes.problem(IndexSidecar, err)
		return
	}
	r.indexes.adopt(x, IndexSidecar)
}

// checkFresh trusts a matching stamp. A file that was copied or touched has lost
// its stamp, and its metadata is compared instead.
func (r *Reader) checkFresh(ctx context.Context, x *index.Index) error {
	if !r.fits(x) {
		return index.ErrStale
	}
	if stamp, _ := r.stamp(); stamp != 0 && stamp == x.Stamp {
		return nil
	}
	return r.withBuilder(ctx, func(b *index.Builder, footer []byte) error {
		if b.Hash(footer) != x.Hash {
			return index.ErrStale
		}
		return nil
	})
}

// stamp returns a hash of what tells the input's versions apart, or 0, and when
// a local file last changed.
func (r *Reader) stamp() (stamp uint64, changed time.Time) {
	if source := r.input.source; source != nil && source.Stamp() != "" {
		return xxh3.HashString(source.Stamp()), changed
	}
	file := r.input.file
	if file == nil {
		return 0, changed
	}
	id, err := identify(file.File)
	if err != nil || id.changed.Unix() <= 0 {
		return 0, changed
	}
	var facts []byte
	for _, fact := range [...]int64{r.input.size, file.info.ModTime().UnixNano(), id.changed.UnixNano(), int64(id.inode)} {
		facts = binary.LittleEndian.AppendUint64(facts, uint64(fact))
	}
	return xxh3.Hash(facts), id.changed
}

// settledStamp returns the stamp once the file system's clock has moved past it.
// Until then, another write could leave the stamp as it is.
func (r *Reader) settledStamp(ctx context.Context) (uint64, error) {
	stamp, changed := r.stamp()
	tick := 20 * time.Millisecond // kernels advance file times at least every 16 ms
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second // the coarsest file systems
	}
	select {
	case <-time.After(tick - max(time.Since(changed), 0)):
		return stamp, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// withBuilder calls use with the footer, and a builder that has seen every message.
func (r *Reader) withBuilder(ctx context.Context, use func(b *index.Builder, footer []byte) error) error {
	var b index.Builder
	for _, kind := range []meta.Kind{meta.KindDictionaryBatch, meta.KindRecordBatch} {
		for m, err := range r.fileMessages(ctx, kind, 0) {
			if err == nil {
				err = b.AddMessage(m.block, m.prefixSize, &m.Message, m.newBuf(ctx))
			}
			if err != nil {
				return err
			}
		}
	}
	return r.withFooter(ctx, func(footer []byte) error { return use(&b, footer) })
}

// WriteSidecar indexes the file, which it does not touch, and writes the index
// to path. The sidecar appears whole or not at all. An empty path means the one
// at which [Open] looks.
func (r *Reader) WriteSidecar(ctx context.Context, path string) error {
	path = cmp.Or(path, r.sidecar, r.indexes.beside)
	switch {
	case r.format != FormatFile:
		return r.named(fmt.Errorf("only the IPC file format can be indexed, and this is a %s; convert it to a file first", r.format))
	case path == "":
		return r.named(errors.New("it is not a local file, so its sidecar needs a path"))
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	encoded, err := r.encodeSidecar(ctx)
	if err != nil {
		return r.named(err)
	}
	f, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(encoded); err != nil {
		return err
	}
	return f.Commit()
}

func (r *Reader) encodeSidecar(ctx context.Context) (encoded []byte, err error) {
	stamp, err := r.settledStamp(ctx)
	if err != nil {
		return nil, err
	}
	// A second reader has nothing cached from before the stamp was taken.
	fresh := r.reopen()
	defer fresh.schema.close()
	err = fresh.withBuilder(ctx, func(b *index.Builder, footer []byte) (err error) {
		encoded, err = b.Sidecar(footer, r.input.size, stamp)
		return err
	})
	if now, _ := r.stamp(); err == nil && now != stamp {
		err = errors.New("the file changed while it was being indexed")
	}
	return encoded, cmp.Or(r.input.unchanged(), err)
}

// reopen returns a reader of the same file that shares no cached bytes with r.
// A remote object cannot change, so there r serves.
func (r *Reader) reopen() *Reader {
	fresh := &Reader{options: r.options, crew: r.crew, input: r.input, data: r.input}
	if r.input.at != nil {
		fresh.data = r.newLocalStore(r.input.at, r.input.size)
		fresh.data.file = r.input.file
	}
	fresh.schema.store, fresh.schema.place = fresh.data, r.schema.place
	return fresh
}

// checkReplaceable keeps a mistaken path from destroying Arrow data, above all
// the file that is being indexed.
func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var head [len(meta.Magic)]byte
	if n, _ := f.Read(head[:]); string(head[:n]) == meta.Magic || !strings.HasSuffix(path, SidecarSuffix) && !isIndex(f) {
		return fmt.Errorf("%s exists and is not an index, so it will not be replaced by one", path)
	}
	return nil
}

// isIndex reports whether f is empty or ends as an index does.
func isIndex(f *os.File) bool {
	size, err := f.Seek(0, io.SeekEnd)
	var magic [len(index.Magic)]byte
	_, _ = f.ReadAt(magic[:], size-int64(len(magic)))
	return err == nil && (size == 0 || string(magic[:]) == index.Magic)
}
