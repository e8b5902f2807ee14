package body

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/selection"
)

// A row is hidden if it is null, or if only hidden rows of its parent reach it.
// Kernels make a null by clearing a bit, so the value that was there remains in
// memory, and must not be written. Each step here looks at the hidden rows only,
// and copies nothing unless one of them holds something.

// hidden yields the hidden rows in order.
func (r *rows) hidden() iter.Seq[int] { return r.suspects(func(int, int) bool { return false }) }

// suspects is hidden, less the blocks of hidden rows that are empty as a whole.
func (r *rows) suspects(empty func(from, to int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(r.shown); at += 8 {
			word := ^wordAt(r.shown, at)
			if end := 8*at + 64; ^word == 0 && end <= r.n && empty(8*at, end) {
				continue
			}
			for ; word != 0; word &= word - 1 {
				if row := 8*at + bits.TrailingZeros64(word); row >= r.n || !yield(row) {
					return
				}
			}
		}
	}
}

func wordAt(bitmap []byte, at int) uint64 {
	if at+8 <= len(bitmap) {
		return binary.LittleEndian.Uint64(bitmap[at:])
	}
	var tail [8]byte
	copy(tail[:], bitmap[at:])
	return binary.LittleEndian.Uint64(tail[:])
}

// filled returns a bitmap of n equal bits.
func (b *Body) filled(n int, value bool) []byte {
	bitmap := b.scratch((n + 7) >> 3)
	clear(bitmap)
	if value {
		simd.FillBits(bitmap, 0, n, true)
	}
	return bitmap
}

// shownBits returns bitmap with the bits of hidden rows clear.
func (b *Body) shownBits(r *rows, bitmap []byte) []byte {
	if r.shown == nil || bitmap == nil {
		return bitmap
	}
	both := b.scratch(len(bitmap))
	simd.AndBits(both, bitmap, 0, r.shown, 0, r.n)
	return both
}

// shownValues is [Body.values] with zeros in the hidden rows.
func (b *Body) shownValues(r *rows, slot, width int) []byte {
	part := b.values(r, slot, width)
	if r.shown == nil || part == nil {
		return part
	}
	switch width {
	case 1:
		return zeroHidden[uint8](b, r, part)
	case 2:
		return zeroHidden[uint16](b, r, part)
	case 4:
		return zeroHidden[uint32](b, r, part)
	case 8:
		return zeroHidden[uint64](b, r, part)
	case 16:
		return zeroHidden[[2]uint64](b, r, part)
	}
	copied := false
	for row := range r.hidden() {
		if slices.Max(part[row*width:][:width]) != 0 {
			if !copied {
				part, copied = append(b.scratch(len(part))[:0], part...), true
			}
			clear(part[row*width:][:width])
		}
	}
	return part
}

func zeroHidden[T comparable](b *Body, r *rows, part []byte) []byte {
	var zero T
	values, dirty := pool.As[T](part), false
	var zeros [64]T
	for row := range r.suspects(func(from, to int) bool { return bytes.Equal(pool.Bytes(values[from:to]), pool.Bytes(zeros[:])) }) {
		if dirty = values[row] != zero; dirty {
			break
		}
	}
	if dirty {
		part = append(b.scratch(len(part))[:0], part...)
		values = pool.As[T](part)
		for row := range r.hidden() {
			values[row] = zero
		}
	}
	return part
}

// closeGaps returns offsets that start at 0 and leave every hidden row empty,
// and the spans, counted from the first offset, that those rows had. If they had
// none, it returns nothing.
func closeGaps[T int32 | int64](b *Body, r *rows, offsets []T) (closed []T, gaps []span) {
	done, shift := 0, offsets[0]
	copyUpTo := func(end int) {
		simd.ShiftOffsets(closed[done:], offsets[done:end], -shift)
		done = end
	}
	for row := range r.suspects(func(from, to int) bool { return offsets[from] == offsets[to] }) {
		size := offsets[row+1] - offsets[row]
		if size == 0 {
			continue
		}
		if closed == nil {
			if offsets[0] < 0 || !simd.Ascending(offsets) {
				b.fail(errors.New("the offsets of an array decrease"))
				return nil, nil
			}
			closed = pool.As[T](b.scratch(len(pool.Bytes(offsets))))
		}
		copyUpTo(row + 1)
		shift += size
		gaps = append(gaps, span{int(offsets[row] - offsets[0]), int(size)})
	}
	if closed != nil {
		copyUpTo(len(offsets))
	}
	return closed, gaps
}

// addBytes appends the bytes of a span, less its gaps.
func (b *Body) addBytes(r *rows, s span, gaps []span) {
	part := b.window(r, 2, s.from, s.n)
	if gaps != nil && part != nil {
		kept, from := b.scratch(len(part))[:0], 0
		for _, gap := range gaps {
			kept, from = append(kept, part[from:gap.from]...), gap.from+gap.n
		}
		part = append(kept, part[from:]...)
	}
	b.put(part)
}

// addElements appends the elements of a span, less its gaps.
func (b *Body) addElements(r *rows, s span, gaps []span) {
	child := r.Children()[0]
	if gaps == nil || s.from+s.n > child.Len() { // add reports the latter
		b.addChildren(r, s, nil)
		return
	}
	keep := b.filled(s.n, true)
	for _, gap := range gaps {
		simd.FillBits(keep, gap.from, gap.n, false)
	}
	data := array.NewSliceData(child, int64(s.from), int64(s.from+s.n))
	defer data.Release()
	elements := array.MakeFromData(data)
	defer elements.Release()
	mask := array.NewBoolean(s.n, memory.NewBufferBytes(keep), nil, 0)
	kept, err := selection.Filter(elements, mask, selection.WithAllocator(b.Allocator))
	if b.fail(err); err == nil {
		b.copies = append(b.copies, kept)
		b.add(kept.Data(), span{0, kept.Len()}, nil)
	}
}

// shownElements returns which elements of fixed-size lists are shown.
func (b *Body) shownElements(r *rows, size int) []byte {
	child := r.Children()[0]
	if r.shown == nil || (r.start+r.n)*size > child.Len() || child.SizeInBytes() == 0 {
		return nil
	}
	shown := b.filled(r.n*size, true)
	for row := range r.hidden() {
		simd.FillBits(shown, row*size, size, false)
	}
	return shown
}

// shownMembers returns which of the n rows of a union's child are used by shown
// rows with its type code. Offsets are nil for a sparse union.
func (b *Body) shownMembers(r *rows, codes []byte, offsets []int32, code arrow.UnionTypeCode, n int) []byte {
	shown := b.filled(n, false)
	for row, c := range codes {
		if c == byte(code) && (r.shown == nil || r.shown[row>>3]>>(row&7)&1 != 0) {
			if offsets != nil {
				row = int(offsets[row])
			}
			shown[row>>3] |= 1 << (row & 7)
		}
	}
	return shown
}

// shownRuns returns which runs have a row that is shown.
func shownRuns[T int16 | int32 | int64](b *Body, r *rows, ends []T) []byte {
	if r.shown == nil {
		return nil
	}
	shown, start := b.filled(len(ends), false), 0
	for run, end := range ends {
		end := min(max(int(end), start), r.n)
		if simd.CountBits(r.shown, start, end-start) > 0 {
			shown[run>>3] |= 1 << (run & 7)
		}
		start = end
	}
	return shown
}
