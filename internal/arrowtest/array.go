package arrowtest

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Array returns a valid random array of n rows that uses every freedom of the
// format: any level may be a slice, offsets need not start at zero, and there is
// data under nulls. Floats are never NaN. A nil mem means arrow-go's default.
func Array(r *rand.Rand, mem memory.Allocator, t arrow.DataType, n int) arrow.Array {
	if mem == nil {
		mem = memory.DefaultAllocator
	}
	data := generator{r, mem}.data(t, n, true)
	defer data.Release()
	return array.MakeFromData(data)
}

type generator struct {
	*rand.Rand
	mem memory.Allocator
}

// data makes n rows, as a slice of a longer array half of the time.
func (g generator) data(t arrow.DataType, n int, nullable bool) arrow.ArrayData {
	offset, total := 0, n
	if g.IntN(2) == 0 {
		offset = g.IntN(11)
		total += offset + g.IntN(3)
	}
	storage := t
	if ext, ok := t.(arrow.ExtensionType); ok {
		storage = ext.StorageType()
	}
	validity, nulls := g.validity(storage, offset, n, total, nullable)
	contents, children := g.layout(storage, total)

	buffers := []*memory.Buffer{nil}
	if validity != nil {
		buffers[0] = g.buffer(validity)
	}
	for _, content := range contents {
		buffers = append(buffers, g.buffer(content))
	}
	defer memory.ReleaseBuffers(buffers)
	for _, child := range children {
		defer child.Release()
	}
	if storage.ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(t, n, buffers, nulls, offset, children[0].(*array.Data))
	}
	return array.NewData(t, n, buffers, children, nulls, offset)
}

func (g generator) buffer(content []byte) *memory.Buffer {
	buf := memory.NewResizableBuffer(g.mem)
	buf.Resize(len(content))
	copy(buf.Bytes(), content)
	return buf
}

func (g generator) validity(t arrow.DataType, offset, n, total int, nullable bool) (bitmap []byte, nulls int) {
	switch {
	case t.ID() == arrow.NULL:
		return nil, n
	case !nullable || arrow.IsUnion(t.ID()) || t.ID() == arrow.RUN_END_ENCODED || total == 0 || g.IntN(3) == 0:
		return nil, 0
	}
	share := []float64{0, 0.02, 0.2, 0.2, 0.2, 0.6, 0.6, 1}[g.IntN(8)]
	bitmap = g.junk((total + 7) / 8)
	for i := range total {
		bitutil.SetBitTo(bitmap, i, g.Float64() >= share)
	}
	if g.IntN(4) == 0 {
		return bitmap, array.UnknownNullCount
	}
	return bitmap, n - bitutil.CountSetBits(bitmap, offset, n)
}

// layout makes the buffers that follow the validity, and the children, of n rows.
func (g generator) layout(t arrow.DataType, n int) ([][]byte, []arrow.ArrayData) {
	switch t := t.(type) {
	case *arrow.NullType:
		return nil, nil
	case *arrow.BooleanType:
		return [][]byte{g.junk((n + 7) / 8)}, nil
	case arrow.BinaryViewDataType:
		return g.views(n), nil
	case arrow.BinaryDataType:
		return g.strings(widthOf(t), n), nil
	case *arrow.DictionaryType:
		size := 1 + g.IntN(6)
		indices := integers(widthOf(t.IndexType), n, func(int) int { return g.IntN(size) })
		return [][]byte{indices}, []arrow.ArrayData{g.data(t.ValueType, size, true)}
	case arrow.FixedWidthDataType:
		return [][]byte{g.fixed(t, n)}, nil
	case *arrow.StructType:
		return nil, g.children(t, n)
	case *arrow.FixedSizeListType:
		return nil, g.children(t, n*int(t.Len()))
	case *arrow.ListViewType, *arrow.LargeListViewType:
		return g.listViews(t.(arrow.NestedType), n)
	case arrow.ListLikeType:
		return g.lists(t.(arrow.NestedType), n)
	case arrow.UnionType:
		return g.union(t, n)
	case *arrow.RunEndEncodedType:
		return nil, g.runs(t, n)
	}
	panic("arrowtest: cannot generate " + t.String())
}

// children makes n rows of each field of t. Only a map has fields without nulls.
func (g generator) children(t arrow.NestedType, n int) []arrow.ArrayData {
	var out []arrow.ArrayData
	for _, f := range t.Fields() {
		out = append(out, g.data(f.Type, n, f.Nullable))
	}
	return out
}

func (g generator) lists(t arrow.NestedType, n int) ([][]byte, []arrow.ArrayData) {
	longest := []int{1, 3, 3, 8}[g.IntN(4)]
	end := g.IntN(4)
	offsets := integers(widthOf(t), n+1, func(int) int {
		if end += g.IntN(longest + 1); g.IntN(100) == 0 {
			end += g.IntN(150)
		}
		return end
	})
	return [][]byte{offsets}, g.children(t, end+g.IntN(3))
}

// listViews makes lists that overlap and are out of order.
func (g generator) listViews(t arrow.NestedType, n int) ([][]byte, []arrow.ArrayData) {
	const longest = 5
	size := longest + 2*n
	return [][]byte{
		integers(widthOf(t), n, func(int) int { return g.IntN(size - longest + 1) }),
		integers(widthOf(t), n, func(int) int { return g.IntN(longest + 1) }),
	}, g.children(t, size)
}

func (g generator) union(t arrow.UnionType, n int) ([][]byte, []arrow.ArrayData) {
	codes := integers(1, n, func(int) int { return int(t.TypeCodes()[g.IntN(t.NumFields())]) })
	if t.Mode() == arrow.SparseMode {
		return [][]byte{codes}, g.children(t, n)
	}
	last := make([]int, t.NumFields())
	offsets := integers(4, n, func(i int) int {
		child := t.ChildIDs()[codes[i]]
		last[child] += g.IntN(3)
		return last[child]
	})
	var children []arrow.ArrayData
	for i, f := range t.Fields() {
		children = append(children, g.data(f.Type, last[i]+1, true))
	}
	return [][]byte{codes, offsets}, children
}

func (g generator) runs(t *arrow.RunEndEncodedType, n int) []arrow.ArrayData {
	var ends []int
	for end := 0; end < n; ends = append(ends, end) {
		end += 1 + g.IntN(6)
	}
	buf := g.buffer(integers(widthOf(t.RunEnds()), len(ends), func(i int) int { return ends[i] }))
	defer buf.Release()
	return []arrow.ArrayData{
		array.NewData(t.RunEnds(), len(ends), []*memory.Buffer{nil, buf}, nil, 0, 0),
		g.data(t.Encoded(), len(ends), true),
	}
}

// widthOf returns the bytes of each value or offset of t.
func widthOf(t arrow.DataType) int { return t.Layout().Buffers[1].ByteWidth }

// integers encodes value(0) to value(n-1) in width bytes each.
func integers(width, n int, value func(i int) int) []byte {
	out := make([]byte, 0, width*n)
	for i := range n {
		v := value(i)
		start := len(out)
		out = binary.LittleEndian.AppendUint64(out, uint64(v))
		for len(out) < start+width {
			out = append(out, byte(v>>63))
		}
		out = out[:start+width]
	}
	return out
}
