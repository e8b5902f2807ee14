package selection

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A view is the header of a string. A short string takes the place of the
// last three fields.
type view struct{ size, prefix, buffer, offset int32 }

const (
	maxInlineSize   = 12
	firstDataBuffer = 2
)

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
	// All buffers are laid on one line, with gaps so that no run joins two.
	const bufferShift = 33
	views, validity, sources := pool.As[view](loose.buffer(1)), loose.validity(), dataBuffers(loose.Data)
	var used coverage
	for i, v := range views {
		switch {
		case !isValid(validity, i):
			views[i] = view{}
		case uint32(v.size) <= maxInlineSize:
		case v.size < 0 || v.offset < 0 || uint(v.buffer) >= uint(len(sources)) ||
			int(v.offset)+int(v.size) > sources[v.buffer].Len():
			return nil, invalid("a %s of %d bytes at %d in data buffer %d is out of bounds", n.name(), v.size, v.offset, v.buffer)
		default:
			used.add(int64(v.buffer)<<bufferShift+int64(v.offset), int64(v.size))
		}
	}
	used.settle()

	// Each run goes whole into a buffer, and a buffer closes before an offset
	// could overflow.
	var sizes []int
	homes := make([]view, len(used.runs))
	for i, run := range used.runs {
		size := int(run.End - run.Start)
		if len(sizes) == 0 || sizes[len(sizes)-1]+size > math.MaxInt32 {
			sizes = append(sizes, 0)
		}
		last := len(sizes) - 1
		homes[i] = view{buffer: int32(last), offset: int32(sizes[last])}
		sizes[last] += size
	}
	out := newResult(n, loose.Len(), len(sizes))
	out.takeBuffers(loose, firstDataBuffer)
	for i, size := range sizes {
		out.setBuffer(firstDataBuffer+i, pool.Get(p.mem, size))
	}
	for i, run := range used.runs {
		src := sources[run.Start>>bufferShift].Bytes()[run.Start&(1<<bufferShift-1):][:run.End-run.Start]
		copy(out.buffer(firstDataBuffer + int(homes[i].buffer))[homes[i].offset:], src)
	}
	for i, v := range views {
		if v.size > maxInlineSize {
			run, within := used.find(int64(v.buffer)<<bufferShift + int64(v.offset))
			views[i].buffer, views[i].offset = homes[run].buffer, homes[run].offset+int32(within)
		}
	}
	return out.Data, nil
}

func (p picker) pickListViews(out result, n *node, r *rows) error {
	var child node
	if err := n.openChild(&child, 0); err != nil {
		return err
	}
	out.setBuffer(1, p.pickValues(n.values(1, n.width), n.width, r))
	out.setBuffer(2, p.pickValues(n.values(2, n.width), n.width, r))
	if n.width == 4 {
		return pickListViewValues[int32](p, out, n, &child)
	}
	return pickListViewValues[int64](p, out, n, &child)
}

func pickListViewValues[T simd.Offset](p picker, out result, n, child *node) error {
	offsets, sizes, validity := pool.As[T](out.buffer(1)), pool.As[T](out.buffer(2)), out.validity()
	for i, offset := range offsets {
		start, size := int64(offset), int64(sizes[i])
		if start|size|(int64(child.length)-start) >= 0 && size <= int64(child.length)-start {
			continue
		}
		if isValid(validity, i) {
			return invalid("a %s of %d values at %d passes the length of its values, %d", n.name(), size, start, child.length)
		}
		offsets[i], sizes[i] = 0, 0
	}
	if !p.compact {
		child.data.Retain()
		return out.setChild(0, child.data, nil)
	}
	var values rows
	defer values.free()
	compactListViews(p.mem, offsets, sizes, validity, &values)
	return p.pickChild(out, 0, child, &values)
}

// compactListViews sets values to the rows that the views reach, and changes
// the offsets to count only those.
func compactListViews[T simd.Offset](mem memory.Allocator, offsets, sizes []T, validity []byte, values *rows) {
	var used coverage
	for i, size := range sizes {
		if size == 0 || !isValid(validity, i) {
			offsets[i], sizes[i] = 0, 0
		} else {
			used.add(int64(offsets[i]), int64(size))
		}
	}
	used.settle()

	list, starts := runList{mem: mem}, make([]int64, len(used.runs))
	for i, run := range used.runs {
		starts[i] = int64(list.count)
		list.add(run.Start, run.End)
	}
	list.moveTo(values)
	for i, size := range sizes {
		if size > 0 {
			run, within := used.find(int64(offsets[i]))
			offsets[i] = T(starts[run] + within)
		}
	}
}

// coverage is the union of ranges that may overlap and come in any order.
// Copying it, rather than each range, keeps shared values shared.
type coverage struct {
	runs     []simd.Run
	unsorted bool
	latest   int // the run that find last returned
}

func (c *coverage) add(start, size int64) {
	if n := len(c.runs); n > 0 {
		last := &c.runs[n-1]
		if last.Start <= start && start <= last.End {
			last.End = max(last.End, start+size)
			return
		}
		c.unsorted = c.unsorted || start < last.Start
	}
	c.runs = append(c.runs, simd.Run{Start: start, End: start + size})
}

// settle makes the runs ascend without touching.
func (c *coverage) settle() {
	if !c.unsorted {
		return
	}
	ranges := c.runs
	slices.SortFunc(ranges, func(a, b simd.Run) int { return cmp.Compare(a.Start, b.Start) })
	*c = coverage{runs: ranges[:0]}
	for _, run := range ranges {
		c.add(run.Start, run.End-run.Start)
	}
}

// find returns the run that holds a covered position, and how far in it is.
func (c *coverage) find(position int64) (run int, within int64) {
	run = c.latest
	if position >= c.runs[run].End {
		run++
	}
	if position < c.runs[run].Start || position >= c.runs[run].End {
		run = sort.Search(len(c.runs), func(i int) bool { return c.runs[i].End > position })
	}
	c.latest = run
	return run, position - c.runs[run].Start
}
