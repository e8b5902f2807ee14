package selection

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A result is one level of an output that is being filled. It owns whatever is
// put into it, so one Release undoes any amount of unfinished work.
type result struct{ *array.Data }

// newResult returns length rows of like's type, with empty slots for the
// buffers, extra ones included, and the children.
func newResult(like *node, length, extraBuffers int) result {
	buffers := make([]*memory.Buffer, like.layout.buffers()+extraBuffers)
	var children []arrow.ArrayData
	if like.children > 0 {
		children = make([]arrow.ArrayData, like.children)
	}
	nulls := 0
	if like.layout == nullLayout {
		nulls = length
	}
	return result{array.NewData(like.data.DataType(), length, buffers, children, nulls, 0)}
}

func (r result) setBuffer(slot int, b pool.Block) { r.Buffers()[slot] = b.Buffer() }

func (r result) buffer(slot int) []byte { return r.Buffers()[slot].Bytes() }

func (r result) shareBuffer(slot int, b *memory.Buffer) {
	if b == nil {
		b = memory.NewBufferBytes(nil) // arrow-go's writer cannot take a nil one.
	}
	b.Retain()
	r.Buffers()[slot] = b
}

// setValidity counts the nulls in bitmap, and keeps it only if there are any.
func (r result) setValidity(bitmap pool.Block) {
	nulls := r.Len() - simd.CountBits(bitmap.Bytes, 0, r.Len())
	if nulls == 0 {
		bitmap.Free()
		return
	}
	r.SetNullN(nulls)
	r.setBuffer(0, bitmap)
}

// setChild takes over child, unless err says that there is none.
func (r result) setChild(i int, child *array.Data, err error) error {
	if err == nil {
		r.Children()[i] = child
	}
	return err
}

// finish returns the data, or releases it if err says that it is incomplete.
func (r result) finish(err error) (*array.Data, error) {
	if err != nil {
		r.Release()
		return nil, err
	}
	return r.Data, nil
}

// toArray turns data into an array that takes it over.
func toArray(data *array.Data, err error) (arrow.Array, error) {
	if err != nil {
		return nil, err
	}
	a := array.MakeFromData(data)
	data.Release()
	return a, nil
}

// isValid reports whether a row is valid by a bitmap that may be nil.
func isValid(bitmap []byte, at int) bool {
	return bitmap == nil || bitmap[at>>3]>>(at&7)&1 != 0
}

func (r result) validity() []byte {
	if r.Buffers()[0] == nil {
		return nil
	}
	return r.buffer(0)
}

// takeBuffers moves the first n buffers, validity included, from another result.
func (r result) takeBuffers(from result, n int) {
	copy(r.Buffers(), from.Buffers()[:n])
	clear(from.Buffers()[:n])
	r.SetNullN(from.NullN())
}
