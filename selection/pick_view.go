package selection

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A view is the header of a string. A short string takes the place of the
// last three fields.
type view struct{ size, prefix, buffer, offset int32 } //nolint:unused // the prefix is only copied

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

// compactViews returns the fresh views of loose, changed to point into buffers
// that hold nothing else.
func (p picker) compactViews(loose result, n *node) (*array.Data, error) {
	views, sources := pool.As[view](loose.buffer(1)), dataBuffers(loose.Data)
	// The buffers are laid on one line, with gaps so that no run joins two.
	bases := make([]int64, len(sources)+1)
	for i, source := range sources {
		bases[i+1] = bases[i] + int64(source.Len()) + 1
	}
	used, err := coverViews(n, views, loose.validity(), bases)
	if err != nil {
		return nil, err
	}
	homes, sizes := packRuns(used.runs)

	out := newResult(n, loose.Len(), len(sizes))
	out.takeBuffers(loose, firstDataBuffer)
	for i, size := range sizes {
		out.setBuffer(firstDataBuffer+i, pool.Get(p.mem, size))
	}
	source := 0
	for i, run := range used.runs {
		for run.Start >= bases[source+1] {
			source++
		}
		src := sources[source].Bytes()[run.Start-bases[source] : run.End-bases[source]]
		copy(out.buffer(firstDataBuffer + int(homes[i].buffer))[homes[i].offset:], src)
	}
	for i, v := range views {
		if v.size > simd.MaxInlineView {
			run, within := used.find(bases[v.buffer] + int64(v.offset))
			views[i].buffer, views[i].offset = homes[run].buffer, homes[run].offset+int32(within)
		}
	}
	return out.Data, nil
}

// coverViews returns the bytes that views use, and empties the null ones.
func coverViews(n *node, views []view, validity []byte, bases []int64) (used coverage, err error) {
	for i, v := range views {
		switch {
		case !isValid(validity, i):
			views[i] = view{}
		case uint32(v.size) <= simd.MaxInlineView:
		case v.size|v.offset|v.buffer < 0 || int(v.buffer) >= len(bases)-1 ||
			bases[v.buffer]+int64(v.offset)+int64(v.size) >= bases[v.buffer+1]:
			return used, invalid("a %s of %d bytes at %d in data buffer %d is out of bounds", n.name(), v.size, v.offset, v.buffer)
		default:
			used.add(bases[v.buffer]+int64(v.offset), int64(v.size))
		}
	}
	used.settle()
	return used, nil
}

// A home is a place in a data buffer.
type home struct{ buffer, offset int32 }

// packRuns puts each run whole into a buffer, and closes a buffer before an
// offset could overflow. It also returns the sizes of the buffers.
func packRuns(runs []simd.Run) (homes []home, sizes []int) {
	homes = make([]home, len(runs))
	for i, run := range runs {
		size := int(run.End - run.Start)
		if len(sizes) == 0 || sizes[len(sizes)-1]+size > math.MaxInt32 {
			sizes = append(sizes, 0)
		}
		last := len(sizes) - 1
		homes[i] = home{int32(last), int32(sizes[last])}
		sizes[last] += size
	}
	return homes, sizes
}
