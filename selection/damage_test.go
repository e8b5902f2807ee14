package selection_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
	"github.com/broadhead-go/broadhead/selection"
)

// fenced copies data, with every buffer against a guard page, and collects the
// bytes of those buffers.
func (c trial) fenced(data arrow.ArrayData, all *[][]byte) arrow.ArrayData {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, b := range data.Buffers() {
		if b != nil {
			bytes := simdtest.Guard(c, simdtest.Side(c.IntN(2)), b.Bytes())
			if buffers[i] = memory.NewBufferBytes(bytes); len(bytes) > 0 {
				*all = append(*all, bytes)
			}
		}
	}
	var children []arrow.ArrayData
	for _, child := range data.Children() {
		children = append(children, c.fenced(child, all))
	}
	copied := array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
	if dictionary := data.Dictionary().(*array.Data); dictionary != nil {
		copied.SetDictionary(c.fenced(dictionary, all))
	}
	return copied
}

// construct returns nil for data that arrow-go refuses to make an array of.
func construct(data arrow.ArrayData) arrow.Array {
	defer func() { _ = recover() }()
	return array.MakeFromData(data)
}

// Whatever bytes an array holds, a call gives a result or an error: it does not
// panic, leak, or touch memory outside the buffers.
func TestDamagedArrays(t *testing.T) {
	eachTrial(t, 60, func(c trial) {
		c.n = min(c.n, 200)
		var buffers [][]byte
		sound := c.array(c.n)
		data := c.fenced(sound.Data(), &buffers)
		for round := 0; round < 4 && len(buffers) > 0; round++ {
			b := buffers[c.IntN(len(buffers))]
			b[c.IntN(len(b))] ^= []byte{1, 4, 0x80, 0xff}[c.IntN(4)]
			values := construct(data)
			if values == nil {
				return
			}
			indices, _ := c.indices(c.n)
			pair := []arrow.Array{sound, values}
			for _, call := range []func() (arrow.Array, error){
				func() (arrow.Array, error) { return selection.Filter(values, c.mask(c.n), c.with) },
				func() (arrow.Array, error) { return selection.Take(values, indices, c.with) },
				func() (arrow.Array, error) { return selection.Merge(pair, c.choice(2), c.with) },
				func() (arrow.Array, error) { return selection.Choose(pair, c.choice(2), c.with) },
				func() (arrow.Array, error) { return selection.Compact(values, c.with) },
			} {
				if got, err := call(); err == nil {
					got.Release()
				}
			}
			chunks := own(c, chunkedOf(pair...))
			if got, err := selection.FilterChunked(chunks, c.inPieces(c.mask(2*c.n)), c.with); err == nil {
				got.Release()
			}
			if got, err := selection.TakeChunked(chunks, c.inPieces(indices), c.with); err == nil {
				got.Release()
			}
		}
	})
}
