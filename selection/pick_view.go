package selection

import (
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// A view is the header of a string. A short string takes the place of the
// last three fields.
type view struct{ size, prefix, buffer, offset int32 } //nolint:unused // the prefix is only copied

// longMask has every bit set unless the view holds its string. Short and long
// strings mix unpredictably, so loops use this in place of a branch.
func (v *view) longMask() int32 { return int32((simd.MaxInlineView - int64(uint32(v.size))) >> 63) }

// firstDataBuffer follows the validity and the views.
const firstDataBuffer = 2

func dataBuffers(data *array.Data) []*memory.Buffer {
	return data.Buffers()[min(firstDataBuffer, len(data.Buffers())):]
}

func (p picker) pickViews(n *node, r *rows) (*array.Data, error) {
	shared := dataBuffers(n.data)
	out := newResult(n, r.count, len(shared))
	p.pickValidity(out, n, r)
	out.setBuffer(1, p.pickValues(n.values(1, n.width), n.width, r))
	for i, buffer := range shared {
		out.shareBuffer(firstDataBuffer+i, buffer)
	}
	if !p.compact {
		return out.Data, nil
	}
	defer out.Release()
	return p.compactViews(out, n)
}
