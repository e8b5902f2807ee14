package ipcfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/featherv1"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
)

// A pipe is input that can be read only once, in order.
type pipe struct {
	r       *Reader
	raw     io.Reader
	in      *bufio.Reader
	owned   io.Closer
	offset  int64
	claimed atomic.Bool
}

const (
	pipeBufferSize = 64 << 10
	// firstRoom is what a pipe is trusted to deliver before it has sent much.
	firstRoom = 4 << 20
	// maxLeap bounds the trust that a long stream earns.
	maxLeap = 128 << 20
	// maxFileInMemory is the largest file from a pipe that stays in memory.
	maxFileInMemory = 32 << 20
)

func (r *Reader) openPipe(ctx context.Context, in io.Reader, owned io.Closer) error {
	p := &pipe{r: r, raw: in, in: bufio.NewReaderSize(in, pipeBufferSize), owned: owned}
	r.pipe = p
	defer p.interruptOn(ctx)()
	head, err := p.in.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return p.failure(ctx, err)
	}
	if bytes.HasPrefix(head, []byte(meta.Magic)) || bytes.HasPrefix(head, []byte(featherv1.Magic)) {
		r.pipe = nil
		r.input, err = p.spool(ctx)
		if err := errors.Join(err, p.close()); err != nil {
			return err
		}
		return r.openInput(ctx)
	}
	if err := notAStream(head); err != nil {
		return err
	}
	r.format = FormatStream
	schema, err := p.header(ctx)
	if schema == nil {
		return cmp.Or(err, errNoSchema())
	}
	r.schema.store, r.schema.place = newMemoryStore(schema), span{Size: int64(schema.Len())}
	return r.countColumns(ctx)
}

func (p *pipe) close() error {
	if p.owned == nil {
		return nil
	}
	return p.owned.Close()
}

func (p *pipe) claim() error {
	if p.claimed.Swap(true) {
		return errors.New("a stream in a pipe can be read only once")
	}
	return nil
}

// interruptOn makes the end of ctx wake a read that is waiting, if the input
// has deadlines. The result undoes that.
func (p *pipe) interruptOn(ctx context.Context) (stop func() bool) {
	in, ok := p.raw.(interface{ SetReadDeadline(time.Time) error })
	if !ok {
		return func() bool { return true }
	}
	return context.AfterFunc(ctx, func() { _ = in.SetReadDeadline(time.Now()) })
}

func (p *pipe) failure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return truncatedStream(p.offset)
	}
	return err
}

func (p *pipe) advance(n int) {
	p.offset += int64(n)
	p.r.bytesRead.Add(int64(n))
}

// take reads size bytes. There is nothing to check the size against, so room is
// given only in proportion to what has really arrived.
func (p *pipe) take(ctx context.Context, mem memory.Allocator, size int64) (*memory.Buffer, error) {
	var block pool.Block
	for filled := 0; ; filled = len(block.Bytes) {
		grown := pool.Get(mem, int(min(size, max(firstRoom, 4*min(p.offset, maxLeap), 2*int64(filled)))))
		copy(grown.Bytes, block.Bytes)
		block.Free()
		block = grown
		n, err := io.ReadFull(p.in, block.Bytes[filled:])
		if p.advance(n); err != nil {
			block.Free()
			return nil, p.failure(ctx, err)
		}
		if int64(len(block.Bytes)) == size {
			return block.Buffer(), nil
		}
	}
}

// header returns the flatbuffer of the next message, or nil at the end.
func (p *pipe) header(ctx context.Context) (*memory.Buffer, error) {
	prefix, err := p.in.Peek(4)
	if err == nil && binary.LittleEndian.Uint32(prefix) == meta.Continuation {
		prefix, err = p.in.Peek(8)
	}
	start := p.offset
	if p.advance(len(prefix)); len(prefix) == 0 && errors.Is(err, io.EOF) {
		return nil, nil // the marker of the end is optional
	} else if err != nil {
		return nil, p.failure(ctx, err)
	}
	_, size := meta.ParsePrefix(prefix)
	_, _ = p.in.Discard(len(prefix)) // they are in the buffer
	switch {
	case size == 0:
		return nil, checkEnd(p.rest(), start)
	case size < 0:
		return nil, badHeaderSize(size, start)
	}
	return p.take(ctx, nil, int64(size))
}

// rest returns the first bytes after the end of the stream. It waits for them on
// a pipe or standard input, but not on a connection, which may stay open.
func (p *pipe) rest() []byte {
	n := 4
	if _, isFile := p.raw.(fs.File); !isFile {
		n = min(n, p.in.Buffered())
	}
	rest, _ := p.in.Peek(n)
	return rest
}

func (p *pipe) next(ctx context.Context, skipBatch bool) (*message, error) {
	defer p.interruptOn(ctx)()
	header, err := p.header(ctx)
	if header == nil {
		return nil, err
	}
	buf := meta.NewBuf(header.Bytes())
	m := &message{Message: buf.Message(), head: newMemoryStore(header), headerPlace: span{Size: int64(header.Len())}}
	if buf.Err() != nil {
		return nil, buf.Err()
	}
	var mem memory.Allocator // other messages are never released
	if m.Kind == meta.KindRecordBatch {
		if mem = p.r.mem; skipBatch {
			header.Release()
			n, err := p.in.Discard(int(m.BodySize))
			if p.advance(n); err != nil {
				return nil, p.failure(ctx, err)
			}
			return m, nil
		}
	}
	body, err := p.take(ctx, mem, m.BodySize)
	if err != nil {
		return nil, err
	}
	m.body = newMemoryStore(body)
	return m, nil
}

// spool reads the input to its end, into memory or a temporary file.
func (p *pipe) spool(ctx context.Context) (*store, error) {
	start, err := io.ReadAll(io.LimitReader(p.in, maxFileInMemory))
	if err != nil {
		return nil, p.failure(ctx, err)
	}
	if len(start) < maxFileInMemory {
		p.advance(len(start))
		return newMemoryStore(memory.NewBufferBytes(start)), nil
	}
	f, err := os.CreateTemp("", "broadhead-*.arrow")
	if err != nil {
		return nil, fmt.Errorf("a file in a pipe has to be copied, because its schema comes last: %w", err)
	}
	// Where an open file can be removed, not even a crash leaves it behind.
	file := &localFile{File: f, temporary: os.Remove(f.Name()) != nil}
	if _, err = f.Write(start); err == nil {
		_, err = p.in.WriteTo(f)
	}
	if err == nil {
		file.info, err = f.Stat()
	}
	if err != nil {
		return nil, errors.Join(p.failure(ctx, err), file.close())
	}
	s := p.r.newLocalStore(f, file.info.Size())
	s.file = file
	return s, nil
}
