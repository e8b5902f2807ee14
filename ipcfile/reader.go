package ipcfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/crew"
	"github.com/broadhead-go/broadhead/internal/fault"
	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Reader reads an Arrow IPC file or stream, or a Feather v1 file. It is safe
// for concurrent use. What it returns stays valid after Close.
type Reader struct {
	options
	format    Format
	crew      *crew.Crew
	bytesRead atomic.Int64
	closed    atomic.Bool
	readsData atomic.Bool // some column has been read, so batches are not just being counted

	input  *store         // what was opened; nil for a stream in a pipe
	data   *store         // the messages: input, unless that had to be translated
	pipe   *pipe          // set for a stream in a pipe
	mapped *memory.Buffer // all of data, under WithMapping

	schema       schemaBytes
	columns      int
	batches      int   // of a file
	firstMessage int64 // of a stream: the offset of the one after the schema

	indexes      indexes
	dictionaries fileDictionaries

	mu      sync.Mutex // guards rowEnds, and mapped against Close
	rowEnds []int64    // of the batches that SeekRow has passed
}

func newReader(name string, opts []Option) *Reader {
	r := &Reader{options: newOptions(name, opts)}
	r.crew = crew.New(r.threads)
	return r
}

// Name returns what errors call the input.
func (r *Reader) Name() string { return r.name }

// Format returns the format of the input.
func (r *Reader) Format() Format { return r.format }

// BytesRead returns how much has been read or, in a mapping, passed over.
func (r *Reader) BytesRead() int64 { return r.bytesRead.Load() }

// NumBatches returns the number of record batches, or -1 for a stream.
func (r *Reader) NumBatches() int {
	if r.format == FormatStream {
		return -1
	}
	return r.batches
}

// Concurrency returns how many batches are worth reading at once: the number of
// threads, or of requests for a [Source].
func (r *Reader) Concurrency() int {
	if r.data != nil && r.data.Slow() {
		return max(r.threads, r.data.hints.Parallel)
	}
	return r.threads
}

// Metadata returns the custom metadata of the schema.
func (r *Reader) Metadata(ctx context.Context) (metadata arrow.Metadata, err error) {
	err = r.withSchema(ctx, 0, func(b *meta.Buf, o *outline) { metadata = o.metadata(b) })
	return metadata, r.named(err)
}

// Close releases the input. It may be called again.
func (r *Reader) Close() error {
	if r.closed.Swap(true) {
		return nil
	}
	r.schema.close()
	r.dictionaries.found.Clear()
	r.mu.Lock()
	if r.mapped != nil {
		r.mapped.Release()
		r.mapped = nil
	}
	r.mu.Unlock()
	err := r.indexes.close()
	if r.input != nil {
		err = errors.Join(err, r.input.close())
	}
	if r.pipe != nil {
		err = errors.Join(err, r.pipe.close())
	}
	return err
}

// ready fails once the reader is closed or ctx is done.
func (r *Reader) ready(ctx context.Context) error {
	if r.closed.Load() {
		return fs.ErrClosed
	}
	return ctx.Err()
}

// named makes an error say which input it is about.
func (r *Reader) named(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), r.name+": ") {
		return err
	}
	// A file that changes under a reader looks damaged, but is not.
	if errors.Is(err, ErrCorrupt) || errors.Is(err, fault.Err) {
		if changed := r.input.unchanged(); changed != nil && !r.closed.Load() {
			err = changed
		}
	}
	return fmt.Errorf("%s: %w", r.name, err)
}
