package text

import (
	"encoding/binary"
	"iter"
	"math"
	"sync"
)

const (
	// blockRows keeps the bytes and positions of a block of typical strings
	// in the first-level cache between passes. It is a multiple of 64.
	blockRows = 1024
	// maxBlockBytes sends rows of over 256 bytes on average down the row by row
	// path, where a call per row no longer matters and a copy would.
	maxBlockBytes = 256 * blockRows
	// padding lets a kernel read whole vectors from any position of a block.
	padding = 64 + maxProbeReach
)

// A block is up to blockRows rows of a column. If it is flat, row i is
// data[starts[i]:ends[i]], and padding bytes follow the last of the rows' size bytes.
type block struct {
	Column
	first int // the block's first row in the whole column
	flat  bool

	bytes        []byte
	size         int
	starts, ends []int32

	// Working memory, kept from block to block.
	spans   [2][blockRows + 1]int32
	cursors [blockRows]int32
	copied  []byte
	marks   []uint64
	row     []byte
}

var blockPool sync.Pool

func newBlock() *block {
	if b, ok := blockPool.Get().(*block); ok {
		return b
	}
	return new(block)
}

func (b *block) free() {
	b.Column, b.bytes, b.starts, b.ends, b.row = Column{}, nil, nil, nil, nil
	blockPool.Put(b)
}

// blocks cuts c into blocks. Each is valid until the next.
func (c Column) blocks() iter.Seq[*block] {
	return func(yield func(*block) bool) {
		b := newBlock()
		defer b.free()
		for first := 0; first < c.rows; first += blockRows {
			if b.load(c, first); !yield(b) {
				return
			}
		}
	}
}

// words returns the block's part of a bitmap over the whole column.
func (b *block) words(bitmap []uint64) []uint64 {
	return bitmap[b.first/64:][:(b.rows+63)/64]
}

// value is Value, made quick for a flat block.
func (b *block) value(i int) []byte {
	if b.flat {
		return b.bytes[b.starts[i]:b.ends[i]]
	}
	return b.Value(i)
}

func (b *block) load(c Column, first int) {
	b.Column, b.first = c.Slice(first, min(first+blockRows, c.rows)), first
	b.starts, b.ends = b.spans[0][:b.rows], b.spans[1][:b.rows]
	if b.layout == viewed {
		b.flat = b.loadAdjacentViews() || b.loadScatteredViews()
		return
	}
	start, end := b.extent()
	if b.flat = end-start <= maxBlockBytes; !b.flat {
		return
	}
	if b.bytes, b.size = b.data[start:], end-start; len(b.bytes) < b.size+padding {
		b.own(append(b.copied[:0], b.data[start:end]...))
	}
	switch b.layout {
	case offsets32:
		b.adjoin(rebase(b.spans[0][:], b.offsets))
	case offsets64:
		b.adjoin(rebase(b.spans[0][:], b.large))
	default:
		for i := range b.starts {
			b.starts[i], b.ends[i] = int32(i*b.stride), int32(i*b.stride+b.width)
		}
	}
}

// own makes the block's bytes those that were copied to its working memory.
func (b *block) own(copied []byte) {
	b.size = len(copied)
	b.copied = append(copied, make([]byte, padding)...)
	b.bytes = b.copied
}

func (b *block) adjoin(offsets []int32) {
	b.starts, b.ends = offsets[:b.rows], offsets[1:]
}

// rebase copies offsets so that they start at 0.
func rebase[T int32 | int64](dst []int32, offsets []T) []int32 {
	dst = dst[:len(offsets)]
	base := offsets[0]
	for i, offset := range offsets {
		dst[i] = int32(offset - base)
	}
	return dst
}

// loadAdjacentViews handles views as writers lay them out, with the long values
// close together in one buffer. Two bulk copies then bring in all the rows: the
// views themselves, which hold the short values, and that part of the buffer.
func (b *block) loadAdjacentViews() bool {
	views := b.data[:b.rows*viewSize]
	low, high := uint64(math.MaxUint64), uint64(0) // the buffer's index above the position in it
	for v := views; len(v) >= viewSize; v = v[viewSize:] {
		size := uint64(binary.LittleEndian.Uint32(v))
		place := binary.LittleEndian.Uint64(v[8:])
		place = place<<32 | place>>32
		long := uint64(int64(maxInline-size) >> 63)
		low, high = min(low, place|^long), max(high, (place+size)&long, place&long)
	}
	var long []byte
	if high != 0 || low == 0 {
		if low>>32 >= uint64(len(b.buffers)) || high-low > maxBlockBytes {
			return false
		}
		start, data := low&math.MaxUint32, bytesOf(b.buffers[low>>32])
		if start+high-low > uint64(len(data)) {
			return false
		}
		long = data[start:][:high-low]
	}
	b.own(append(append(b.copied[:0], views...), long...))
	shift := uint32(len(views)) - uint32(low)
	for i := range b.starts {
		view := views[i*viewSize:][:viewSize]
		size, start := binary.LittleEndian.Uint32(view), uint32(i*viewSize+4)
		if outside := binary.LittleEndian.Uint32(view[12:]) + shift; size > maxInline {
			start = outside
		}
		b.starts[i], b.ends[i] = int32(start), int32(start+size)
	}
	return true
}

func (b *block) loadScatteredViews() bool {
	copied := b.copied[:0]
	for i := range b.starts {
		value := b.Value(i)
		if len(copied)+len(value) > maxBlockBytes {
			return false
		}
		b.starts[i] = int32(len(copied))
		copied = append(copied, value...)
		b.ends[i] = int32(len(copied))
	}
	b.own(copied)
	return true
}
