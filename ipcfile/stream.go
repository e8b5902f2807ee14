package ipcfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A messageSource goes through the messages of a stream that follow its schema.
type messageSource interface {
	// next returns the next message, or nil at the end. If skipBatch is set and
	// that is a record batch, its body is not needed.
	next(ctx context.Context, skipBatch bool) (*message, error)
}

// openStream opens a stream that can be read at any offset.
func (r *Reader) openStream(ctx context.Context, head []byte) error {
	if err := notAStream(head); err != nil {
		return err
	}
	r.format = FormatStream
	prefixSize, size := meta.ParsePrefix(head)
	place := span{Offset: int64(prefixSize), Size: int64(size)}
	switch {
	case len(head) < prefixSize || size > 0 && !place.Within(r.data.size):
		return truncatedStream(r.data.size)
	case size <= 0:
		return errNoSchema()
	}
	r.schema.store, r.schema.place, r.firstMessage = r.data, place, place.End()
	r.mapIfAsked()
	return r.countColumns(ctx)
}

func (r *Reader) countColumns(ctx context.Context) error {
	return r.withSchema(ctx, 0, func(_ *meta.Buf, o *outline) { r.columns = o.Fields.Len })
}

func errNoSchema() error { return meta.Corruptf("the stream does not begin with a schema") }

func truncatedStream(size int64) error {
	return meta.Corruptf("the stream is truncated: it ends within a message, after %d bytes", size)
}

func badHeaderSize(size int, offset int64) error {
	return meta.Corruptf("the message at offset %d claims a header of %d bytes", offset, size)
}

// checkEnd looks at what follows the marker that ends a stream. To pass over a
// second stream in silence would lose its rows.
func checkEnd(rest []byte, offset int64) error {
	if len(rest) >= 4 && binary.LittleEndian.Uint32(rest) == meta.Continuation {
		return fmt.Errorf("another stream follows the one that ends at offset %d; streams cannot be joined end to end", offset)
	}
	return nil
}

// A streamWalk goes through a stream, and keeps track of its dictionaries.
type streamWalk struct {
	r            *Reader
	source       messageSource
	passed       int // record batches
	dictionaries streamDictionaries
	shared       bool // a batch has dictionaries, so a change needs a copy
}

func (w *streamWalk) start() error {
	if w.dictionaries = (streamDictionaries{}); w.r.pipe == nil {
		w.source = &storedMessages{store: w.r.data, offset: w.r.firstMessage}
		return nil
	}
	w.source = w.r.pipe
	return w.r.pipe.claim()
}

func (w *streamWalk) batch(ctx context.Context, number int) (*Batch, error) {
	if w.source == nil {
		if err := w.start(); err != nil {
			return nil, err
		}
	}
	for {
		m, err := w.source.next(ctx, w.passed < number)
		switch {
		case m == nil:
			return nil, err
		case m.Kind == meta.KindSchema:
			return nil, meta.Corruptf("a second schema follows %d batches; were several streams joined?", w.passed)
		case m.Kind == meta.KindDictionaryBatch:
			if w.shared {
				w.dictionaries, w.shared = maps.Clone(w.dictionaries), false
			}
			w.dictionaries[m.DictionaryID] = w.dictionaries[m.DictionaryID].extend(m)
		default:
			if w.passed++; w.passed > number {
				w.shared = true
				return &Batch{r: w.r, number: number, message: m, dictionaries: w.dictionaries}, nil
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
}

// storedMessages steps from header to header, and reads no body.
type storedMessages struct {
	store  *store
	offset int64
	latest int64 // the size of the message before offset
	ahead  readAhead
}

func (s *storedMessages) next(ctx context.Context, _ bool) (*message, error) {
	left := s.store.size - s.offset
	if left == 0 {
		return nil, nil // the marker of the end is optional
	}
	if err := s.ahead.note(ctx, s.store, span{Offset: s.offset, Size: s.latest}); err != nil {
		return nil, err
	}
	first := span{Offset: s.offset, Size: min(left, 12)} // a prefix, and the start of what follows
	start, known, err := s.store.window(ctx, first, s.store.headerStart(s.offset, localWindow), false)
	if err != nil {
		return nil, err
	}
	if known = known[s.offset-start:]; len(known) < 4 {
		return nil, truncatedStream(s.store.size)
	}
	prefixSize, size := meta.ParsePrefix(known)
	switch {
	case int64(prefixSize+max(size, 0)) > left:
		return nil, truncatedStream(s.store.size)
	case size == 0:
		return nil, checkEnd(known[prefixSize:], s.offset)
	case size < 0:
		return nil, badHeaderSize(size, s.offset)
	}
	header := span{Offset: s.offset + int64(prefixSize), Size: int64(size)}
	m := &message{head: s.store, headerPlace: header, body: s.store, bodyOffset: header.End()}
	if err := m.decode(ctx, known[prefixSize:], (*meta.Buf).Message); err != nil {
		return nil, err
	}
	if m.BodySize > s.store.size-m.bodyOffset {
		return nil, truncatedStream(s.store.size)
	}
	s.latest = m.bodyOffset + m.BodySize - s.offset
	s.offset += s.latest
	s.ahead.serve(m)
	m.keep(known[prefixSize:])
	return m, nil
}
