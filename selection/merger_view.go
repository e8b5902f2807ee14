package selection

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// mergeViews shares the data buffers of every part, and renumbers them.
func (m merger) mergeViews(parts []part, length int) (*array.Data, error) {
	shared, firsts := collectDataBuffers(parts)
	out := newResult(&parts[0].node, length, len(shared))
	for i, buffer := range shared {
		out.shareBuffer(firstDataBuffer+i, buffer)
	}
	m.mergeValidity(out, parts)
	return out.finish(m.mergeEdited(out, parts, func(i int, values []byte) error {
		if views := pool.As[view](values); firsts[i] > 0 {
			for k := range views {
				views[k].buffer += int32(firsts[i]) & views[k].longMask()
			}
		}
		return nil
	}))
}

// collectDataBuffers returns the data buffers of all the parts, and where those of
// each begin. Slices and selections of one array have the same ones, and listing
// those again would multiply them with every merge.
func collectDataBuffers(parts []part) (all []*memory.Buffer, firsts []int) {
	firsts = make([]int, len(parts))
	listedAt := make(map[*memory.Buffer]int)
	for i := range parts {
		own := dataBuffers(parts[i].data)
		if len(own) == 0 || parts[i].to.count == 0 {
			continue
		}
		first, listed := listedAt[own[0]]
		if !listed || !slices.Equal(own, all[first:min(len(all), first+len(own))]) {
			first = len(all)
			all, listedAt[own[0]] = append(all, own...), first
		}
		firsts[i] = first
	}
	return all, firsts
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
