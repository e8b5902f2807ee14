package selection

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// mergeViews shares the data buffers of every part, and renumbers them.
func (m merger) mergeViews(parts []part, length int) (*array.Data, error) {
	buffers := 0
	for i := range parts {
		buffers += len(dataBuffers(parts[i].data))
	}
	out := newResult(&parts[0].node, length, buffers)
	m.mergeValidity(out, parts)
	base := 0
	return out.finish(m.mergeEdited(out, parts, func(i int, values []byte) error {
		if views := pool.As[view](values); base > 0 {
			for k := range views {
				isLong := (simd.MaxInlineView - views[k].size) >> 31
				views[k].buffer += int32(base) & isLong
			}
		}
		for _, buffer := range dataBuffers(parts[i].data) {
			out.shareBuffer(firstDataBuffer+base, buffer)
			base++
		}
		return nil
	}))
}

// mergeListViews joins the values that each part reaches, end to end.
func (m merger) mergeListViews(out result, parts []part) error {
	children := make([]part, len(parts))
	if err := openChildren(children, parts, 0); err != nil {
		return err
	}
	values, err := m.concat(children)
	if out.setChild(0, values, err) != nil {
		return err
	}
	if parts[0].width == 4 && values.Len() > math.MaxInt32 {
		return overflowError(&parts[0].node, int64(values.Len()))
	}
	out.setBuffer(2, m.mergeValues(parts, out.Len(), 2))
	base := 0
	return m.mergeEdited(out, parts, func(i int, offsets []byte) error {
		if parts[0].width == 4 {
			simd.ShiftOffsets(pool.As[int32](offsets), pool.As[int32](offsets), int32(base))
		} else {
			simd.ShiftOffsets(pool.As[int64](offsets), pool.As[int64](offsets), int64(base))
		}
		base += children[i].length
		return nil
	})
}
