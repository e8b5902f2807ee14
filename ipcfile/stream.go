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

func (r *Reader) streamBatches(ctx context.Context, first int, yield func(*Batch) bool) error {
	var source messageSource = &storedMessages{r.data, r.firstMessage}
	if r.pipe != nil {
		if err := r.pipe.claim(); err != nil {
			return err
		}
		source = r.pipe
	}
	dictionaries, shared := streamDictionaries{}, false
	for number := 0; ; {
		if err := r.ready(ctx); err != nil {
			return err
		}
		m, err := source.next(ctx, number < first)
		switch {
		case m == nil:
			return err
		case m.Kind == meta.KindSchema:
			return meta.Corruptf("a second schema follows batch %d; were several streams joined?", number)
		case m.Kind == meta.KindDictionaryBatch:
			if shared {
				dictionaries, shared = maps.Clone(dictionaries), false
			}
			dictionaries[m.DictionaryID] = dictionaries[m.DictionaryID].extend(m)
			continue
		case number >= first:
			if shared = true; !yield(&Batch{r: r, number: number, message: m, dictionaries: dictionaries}) {
				return nil
			}
		}
		number++
	}
}

// storedMessages steps from header to header, and reads no body.
type storedMessages struct {
	store  *store
	offset int64
}

func (s *storedMessages) next(ctx context.Context, _ bool) (*message, error) {
	left := s.store.size - s.offset
	if left == 0 {
		return nil, nil // the marker of the end is optional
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
	if err := m.decode(ctx, known[prefixSize:]); err != nil {
		return nil, err
	}
	if m.BodySize > s.store.size-m.bodyOffset {
		return nil, truncatedStream(s.store.size)
	}
	s.offset = m.bodyOffset + m.BodySize
	return m, nil
}
