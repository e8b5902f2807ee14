package ipcfile

import (
	"context"
	"fmt"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/index"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
)

// A message is a batch or a dictionary batch that has been found but not read.
type message struct {
	meta.Message
	block      meta.Block
	prefixSize int

	// The header is the flatbuffer at headerPlace of head.
	head        *store
	headerPlace span
	// The body begins at bodyOffset of body.
	body       *store
	bodyOffset int64

	// If index is set, the facts came from its record of batch number, and
	// VariadicCounts is unknown.
	index  *index.Index
	number int

	mu   sync.Mutex
	sums []uint32 // of the variadic counts, once needed
}

// headerStart returns what to read of a header of the given size to decode it.
// A short one is taken whole, which saves going back for its entries.
func (s *store) headerStart(offset, size int64) span {
	short := int64(4 << 10)
	if s.Slow() {
		short = 32 << 10
	}
	if size > short {
		size = 512
	}
	return span{Offset: offset, Size: size}
}

// A headerLoader fetches parts of a message's header.
type headerLoader struct {
	ctx context.Context
	m   *message
}

// Load implements [meta.Loader].
func (l headerLoader) Load(pos, n int) (int, []byte, error) {
	const margin = 128
	base := l.m.headerPlace.Offset
	need := span{Offset: base + int64(pos), Size: int64(n)}
	start, window, err := l.m.head.window(l.ctx, need, span{Offset: need.Offset - margin, Size: need.Size + 2*margin}, l.m.head.Slow())
	return int(start - base), window, err
}

func (m *message) newBuf(ctx context.Context) *meta.Buf {
	return meta.NewLazyBuf(int(m.headerPlace.Size), headerLoader{ctx, m})
}

// decode reads the header, of which known holds the first bytes.
func (m *message) decode(ctx context.Context, known []byte, how decoder) error {
	buf := m.newBuf(ctx)
	buf.Preload(known)
	m.Message = how(buf)
	return buf.Err()
}

// A decoder is [meta.Buf.Message] or [meta.Buf.Summary].
type decoder func(*meta.Buf) meta.Message

// keep saves reading the header again, if known holds all of it.
func (m *message) keep(known []byte) {
	if m.head.memory == nil && int64(len(known)) >= m.headerPlace.Size {
		m.head, m.headerPlace.Offset = newMemoryStore(memory.NewBufferBytes(known)), 0
	}
}

// placeMessage returns the message in a block of the file, not yet decoded.
func (r *Reader) placeMessage(block meta.Block, prefixSize int) (*message, error) {
	header := span{Offset: block.Offset, Size: int64(block.HeaderSize)}
	limit := r.schema.place.Offset
	if header.Size < 8 || !header.Within(limit) || !(span{Offset: header.End(), Size: block.BodySize}).Within(limit) {
		return nil, meta.Corruptf("the footer, at offset %d, lists a message of %d + %d bytes at offset %d",
			limit, block.HeaderSize, block.BodySize, block.Offset)
	}
	m := &message{block: block, head: r.data, headerPlace: header, body: r.data, bodyOffset: header.End()}
	m.dropPrefix(prefixSize)
	return m, nil
}

// place returns where a message that the footer lists is.
func (m *message) place() span {
	return span{Offset: m.block.Offset, Size: int64(m.block.HeaderSize) + m.block.BodySize}
}

func (m *message) dropPrefix(size int) {
	m.prefixSize = size
	m.headerPlace.Offset += int64(size)
	m.headerPlace.Size -= int64(size)
}

// readMessage decodes the header in a block of the file.
func (r *Reader) readMessage(ctx context.Context, block meta.Block, kind meta.Kind, ahead *readAhead) (*message, error) {
	m, err := r.placeMessage(block, 0)
	if err == nil {
		err = ahead.note(ctx, r.data, m.place())
	}
	if err != nil {
		return nil, err
	}
	first := r.data.headerStart(block.Offset, int64(block.HeaderSize))
	start, known, err := r.data.window(ctx, first, first, false)
	if err != nil {
		return nil, err
	}
	known = known[block.Offset-start:]
	if err := m.decodeListed(ctx, known, kind, (*meta.Buf).Message); err != nil {
		return nil, err
	}
	ahead.serve(m)
	m.keep(known[m.prefixSize:])
	return m, nil
}

// decodeListed decodes a message that the footer lists, prefix and all.
func (m *message) decodeListed(ctx context.Context, known []byte, kind meta.Kind, how decoder) error {
	prefixSize, size := meta.ParsePrefix(known)
	if m.dropPrefix(prefixSize); size <= 0 || int64(size) > m.headerPlace.Size {
		return meta.Corruptf("the message at offset %d claims a header of %d bytes, but has room for %d",
			m.block.Offset, size, m.headerPlace.Size)
	}
	if err := m.decode(ctx, known[prefixSize:], how); err != nil {
		return err
	}
	if m.Kind != kind || m.BodySize > m.block.BodySize {
		return meta.Corruptf("the message at offset %d is not the one that the footer lists", m.block.Offset)
	}
	return nil
}

// survey returns one fact about each message in blocks. It reads as little of
// their headers as it can, on all threads.
func (r *Reader) survey(ctx context.Context, kind meta.Kind, blocks []meta.Block, fact func(*meta.Message) int64) ([]int64, error) {
	const perTask, summarySize = 256, 256
	facts := make([]int64, len(blocks))
	return facts, r.crew.Each(ctx, (len(blocks)+perTask-1)/perTask, func(task int) error {
		first := task * perTask
		messages, spans := make([]*message, min(perTask, len(blocks)-first)), make([]span, 0, perTask)
		for i := range messages {
			var err error
			if messages[i], err = r.placeMessage(blocks[first+i], 0); err != nil {
				return err
			}
			spans = append(spans, span{Offset: messages[i].headerPlace.Offset, Size: min(messages[i].headerPlace.Size, summarySize)})
		}
		scratch := pool.Get(nil, int(sizeOf(spans)))
		defer scratch.Free()
		err := r.data.gather(ctx, scratch.Bytes, spans)
		for i, rest := 0, scratch.Bytes; i < len(messages) && err == nil; i, rest = i+1, rest[spans[i].Size:] {
			err = messages[i].decodeListed(ctx, rest[:spans[i].Size], kind, (*meta.Buf).Summary)
			facts[first+i] = fact(&messages[i].Message)
		}
		return err
	})
}

// A messageList goes through the messages of one kind that the footer lists,
// without using an index.
type messageList struct {
	r      *Reader
	kind   meta.Kind
	first  int // the number of blocks[0]
	blocks []meta.Block
	ahead  readAhead
}

// message returns the message with the given number, or nil past the last.
// Numbers must ascend.
func (l *messageList) message(ctx context.Context, number int) (*message, error) {
	if number-l.first >= len(l.blocks) {
		// Rounds grow, so that a caller who wants one message pays for little more.
		blocks, err := l.r.footerBlocks(ctx, l.kind, number, min(max(4*len(l.blocks), 4), 256))
		if err != nil || len(blocks) == 0 {
			return nil, err
		}
		if l.ahead.small < smallSeries {
			l.r.prefetchHeaders(ctx, blocks)
		}
		l.first, l.blocks = number, blocks
	}
	return l.r.readMessage(ctx, l.blocks[number-l.first], l.kind, &l.ahead)
}

// fileMessages yields a [messageList] from the given message on.
func (r *Reader) fileMessages(ctx context.Context, kind meta.Kind, first int) iter.Seq2[*message, error] {
	return func(yield func(*message, error) bool) {
		for list := (messageList{r: r, kind: kind}); ; first++ {
			m, err := list.message(ctx, first)
			if m == nil && err == nil || !yield(m, err) || err != nil {
				return
			}
		}
	}
}

// footerBlocks returns up to n blocks of one kind, from the given one on.
func (r *Reader) footerBlocks(ctx context.Context, kind meta.Kind, first, n int) (blocks []meta.Block, err error) {
	err = r.withSchema(ctx, 0, func(b *meta.Buf, o *outline) {
		v := o.batches
		if kind == meta.KindDictionaryBatch {
			v = o.dictionaries
		}
		if n = min(n, v.Len-first); n > 0 {
			b.Bytes(v.Pos+first*meta.BlockSize, n*meta.BlockSize) // one read for all
		}
		blocks = make([]meta.Block, 0, max(n, 0))
		for i := range n {
			blocks = append(blocks, b.Block(v, first+i))
		}
	})
	return blocks, err
}

// indexedMessage returns record batch i without reading its header.
func (r *Reader) indexedMessage(ctx context.Context, x *index.Index, i int) (*message, error) {
	batch, err := x.Batch(ctx, i)
	if err != nil {
		return nil, err
	}
	m, err := r.placeMessage(batch.Block, int(batch.PrefixSize))
	if err != nil {
		return nil, err
	}
	m.index, m.number = x, i
	m.Message = meta.Message{
		Kind: meta.KindRecordBatch, Version: batch.Version, BodySize: batch.Block.BodySize,
		Rows: batch.Rows, Compression: batch.Compression, Nodes: batch.Nodes, Buffers: batch.Buffers,
	}
	return m, nil
}

// variadicSums returns the running sums of the variadic counts in the header.
func (m *message) variadicSums(ctx context.Context) ([]uint32, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sums == nil {
		buf, header := m.newBuf(ctx), m.Message
		if m.index != nil {
			header = buf.Message()
		}
		sums := buf.VariadicSums(make([]uint32, 1, 1+header.VariadicCounts.Len), &header)
		if buf.Err() != nil {
			return nil, fmt.Errorf("counting variadic buffers: %w", buf.Err())
		}
		m.sums = sums
	}
	return m.sums, nil
}
