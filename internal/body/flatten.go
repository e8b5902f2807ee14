package body

import (
	"fmt"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/encode"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// rows are some consecutive rows of an array.
type rows struct {
	*array.Data
	start    int // counted from the start of the buffers, not of the array
	n        int
	validity []byte // from bit 0, once addNode has run; nil if no row is null
}

func (r *rows) isNull(i int) bool { return r.validity != nil && r.validity[i>>3]>>(i&7)&1 == 0 }

func (r *rows) bytes(slot int) []byte {
	if buffers := r.Buffers(); slot < len(buffers) && buffers[slot] != nil {
		return buffers[slot].Bytes()
	}
	return nil
}

func storageType(t arrow.DataType) arrow.DataType {
	if t.ID() == arrow.EXTENSION {
		return t.(arrow.ExtensionType).StorageType()
	}
	return t
}

// add appends n rows of an array, and whatever they reach of its children.
func (b *Body) add(data arrow.ArrayData, from, n int) {
	r := rows{Data: data.(*array.Data), n: n}
	if from < 0 || n < 0 || from+n > r.Len() {
		b.fail(fmt.Errorf("an array of %d rows is expected to have rows %d to %d", r.Len(), from, from+n))
	}
	if b.err != nil {
		return
	}
	r.start = r.Offset() + from
	t := storageType(r.DataType())
	layout := meta.LayoutOf(t)
	b.addNode(&r, layout)
	switch layout {
	case meta.LayoutBool:
		b.put(b.bitmap(&r, 1))
	case meta.LayoutFixed:
		if values := b.values(&r, 1, t.(arrow.FixedWidthDataType).BitWidth()/8); t.ID() == arrow.DICTIONARY {
			b.addIndices(&r, t.(*arrow.DictionaryType), values)
		} else {
			b.put(values)
		}
	case meta.LayoutBinary:
		b.addBytes(&r, addOffsets[int32](b, &r))
	case meta.LayoutLargeBinary:
		b.addBytes(&r, addOffsets[int64](b, &r))
	case meta.LayoutView:
		b.addViews(r)
	default:
		b.addNested(&r, t, layout)
	}
}

func (b *Body) addNested(r *rows, t arrow.DataType, layout meta.Layout) {
	if nested, ok := t.(arrow.NestedType); ok && nested.NumFields() != len(r.Children()) {
		b.fail(fmt.Errorf("an array of type %s has %d children", t, len(r.Children())))
		return
	}
	switch layout {
	case meta.LayoutList:
		b.addChildren(r, addOffsets[int32](b, r))
	case meta.LayoutLargeList:
		b.addChildren(r, addOffsets[int64](b, r))
	case meta.LayoutFixedSizeList:
		size := int(t.(*arrow.FixedSizeListType).Len())
		b.addChildren(r, span{r.start * size, r.n * size})
	case meta.LayoutSparseUnion:
		b.put(b.values(r, 1, 1))
		fallthrough
	case meta.LayoutStruct:
		b.addChildren(r, span{r.start, r.n})
	case meta.LayoutListView:
		b.addListViews(*r, t.ID() == arrow.LARGE_LIST_VIEW)
	case meta.LayoutDenseUnion:
		b.addDenseUnion(*r, t.(arrow.UnionType))
	case meta.LayoutRunEnd:
		b.addRuns(r)
	}
}

// addNode appends the node of r and, if it has one, its validity buffer.
func (b *Body) addNode(r *rows, layout meta.Layout) {
	nulls := 0
	switch {
	case layout == meta.LayoutNull:
		nulls = r.n
	case layout.HasValidity():
		nulls = b.findNulls(r)
		b.put(r.validity)
	}
	b.batch.Nodes = append(b.batch.Nodes, encode.Node{Length: int64(r.n), Nulls: int64(nulls)})
}

// findNulls sets r.validity. It counts for itself, since a slice does not know.
func (b *Body) findNulls(r *rows) int {
	if r.NullN() == 0 || r.NullN() < 0 && r.bytes(0) == nil {
		return 0
	}
	validity := b.bitmap(r, 0)
	if validity == nil {
		return 0
	}
	nulls := r.n - simd.CountBits(validity, 0, r.n)
	if nulls > 0 {
		r.validity = validity
	}
	return nulls
}

// window returns part of a buffer, or nil if the buffer is too short.
func (b *Body) window(r *rows, slot, from, size int) []byte {
	all := r.bytes(slot)
	if size == 0 {
		return nil
	}
	if from < 0 || size < 0 || from+size > len(all) {
		b.fail(fmt.Errorf("an array of type %s needs bytes %d to %d of a buffer of %d", r.DataType(), from, from+size, len(all)))
		return nil
	}
	return all[from : from+size]
}

// values returns the part of a buffer that has width bytes for each row.
func (b *Body) values(r *rows, slot, width int) []byte {
	return b.window(r, slot, r.start*width, r.n*width)
}

// bitmap returns the bits of r from bit 0, with nothing set after the last.
func (b *Body) bitmap(r *rows, slot int) []byte {
	if r.n == 0 {
		return nil
	}
	shift, tail := r.start&7, r.n&7
	bits := b.window(r, slot, r.start>>3, (shift+r.n+7)>>3)
	if bits == nil || shift == 0 && (tail == 0 || bits[len(bits)-1]>>tail == 0) {
		return bits
	}
	clean := b.scratch((r.n + 7) >> 3)
	clean[len(clean)-1] = 0
	simd.CopyBits(clean, 0, bits, shift, r.n)
	return clean
}

// A span is a range of bytes, or of the rows of a child.
type span struct{ from, n int }

// addOffsets appends the offsets of r, starting from 0, and returns their span.
func addOffsets[T int32 | int64](b *Body, r *rows) span {
	width := len(pool.Bytes([]T{0}))
	if r.n == 0 {
		zero := b.scratch(width)
		clear(zero)
		b.put(zero)
		return span{}
	}
	part := b.window(r, 1, r.start*width, (r.n+1)*width)
	if part == nil {
		return span{}
	}
	offsets := pool.As[T](part)
	first := offsets[0]
	if first != 0 {
		part = b.scratch(len(part))
		rebased := pool.As[T](part)[:len(offsets)]
		for i, offset := range offsets {
			rebased[i] = offset - first
		}
	}
	b.put(part)
	return span{int(first), int(offsets[r.n] - first)}
}

func (b *Body) addBytes(r *rows, s span) { b.put(b.window(r, 2, s.from, s.n)) }

func (b *Body) addChildren(r *rows, s span) {
	if s.n == 0 {
		s.from = 0
	}
	for _, child := range r.Children() {
		b.add(child, s.from, s.n)
	}
}

func (b *Body) addRuns(r *rows) {
	ends := rows{Data: r.Children()[0].(*array.Data)}
	ends.start, ends.n = ends.Offset(), ends.Len()
	var runs span
	switch ends.DataType().ID() {
	case arrow.INT16:
		runs = addRunEnds(b, r, pool.As[int16](b.values(&ends, 1, 2)))
	case arrow.INT32:
		runs = addRunEnds(b, r, pool.As[int32](b.values(&ends, 1, 4)))
	default:
		runs = addRunEnds(b, r, pool.As[int64](b.values(&ends, 1, 8)))
	}
	b.add(r.Children()[1], runs.from, runs.n)
}

// addRunEnds appends the ends of the runs that r touches, cut to r, and returns
// which runs those are.
func addRunEnds[T int16 | int32 | int64](b *Body, r *rows, ends []T) span {
	runOf := func(row int) int {
		return sort.Search(len(ends), func(i int) bool { return int(ends[i]) > row })
	}
	var runs span
	if r.n > 0 {
		first, last := runOf(r.start), runOf(r.start+r.n-1)
		if last == len(ends) || last < first {
			b.fail(fmt.Errorf("%d runs do not cover %d rows", len(ends), r.start+r.n))
			return span{}
		}
		runs = span{first, last + 1 - first}
	}
	ends = ends[runs.from:][:runs.n]
	if r.n > 0 && (r.start > 0 || int(ends[runs.n-1]) != r.n) {
		cut := pool.As[T](b.scratch(len(pool.Bytes(ends))))
		for i, end := range ends {
			cut[i] = T(min(int(end)-r.start, r.n))
		}
		ends = cut
	}
	b.batch.Nodes = append(b.batch.Nodes, encode.Node{Length: int64(runs.n)})
	b.put(nil)
	b.put(pool.Bytes(ends))
	return runs
}
