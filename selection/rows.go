package selection

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A form is a way of writing down selected rows. Package simd has kernels for
// each.
type form uint8

const (
	asRuns form = iota
	asMask
	asPositions
	numForms
)

const runSize = 16 // the bytes in a simd.Run

// rows is a sequence of rows of a node. It is made in one form and derives the
// others on demand, once, so that all the columns and fields that it is applied
// to share the work. It is safe for concurrent use.
type rows struct {
	mem      memory.Allocator
	origin   form
	count    int
	runCount int

	// ascending says that no row comes twice or out of order, which a mask
	// needs. The mask then covers [first, end), and first is a multiple of 64.
	ascending  bool
	first, end int

	// Below a fixed-size list, each row of parent stands for scale rows.
	parent *rows
	scale  int

	span     [1]simd.Run // the only run, if isSpan
	isSpan   bool
	borrowed []uint32 // positions that someone else owns
	forms    [numForms]struct {
		once  sync.Once
		block pool.Block
	}
}

// setSpan makes r the rows from start to end.
func (r *rows) setSpan(mem memory.Allocator, start, end int) {
	r.mem, r.count, r.runCount = mem, end-start, 1
	r.ascending, r.first, r.end = true, start&^63, end
	r.span[0], r.isSpan = simd.Run{Start: int64(start), End: int64(end)}, true
}

// newMask returns room for a mask of length rows, whose spare bits are clear.
func newMask(mem memory.Allocator, length int) pool.Block {
	mask := pool.Get(mem, (length+63)/64*8)
	clear(mask.Bytes[length/64*8:])
	return mask
}

// setMask makes r the set bits of a mask of length rows, and takes it over.
func (r *rows) setMask(mem memory.Allocator, mask pool.Block, length int) {
	r.mem, r.origin, r.forms[asMask].block = mem, asMask, mask
	r.count, r.runCount = simd.CountRuns(pool.As[uint64](mask.Bytes))
	r.ascending, r.end = true, length
}

// setPositions makes r the given rows, which must outlive it.
func (r *rows) setPositions(mem memory.Allocator, positions []uint32) {
	r.mem, r.origin, r.borrowed = mem, asPositions, positions
	r.count, r.runCount = len(positions), len(positions)
}

// setRuns makes r the runs in block, which hold count rows, and takes it over.
func (r *rows) setRuns(mem memory.Allocator, block pool.Block, count int) {
	r.mem, r.forms[asRuns].block = mem, block
	r.count, r.runCount = count, len(block.Bytes)/runSize
}

// noteAscending records that the runs given to setRuns are in order.
func (r *rows) noteAscending() {
	if runs := r.runs(); len(runs) > 0 {
		r.ascending, r.first, r.end = true, int(runs[0].Start)&^63, int(runs[len(runs)-1].End)
	}
}

// setScaled makes r the values in the rows p of a fixed-size list.
func (r *rows) setScaled(p *rows, size int) {
	r.mem, r.parent, r.scale = p.mem, p, size
	if p.parent != nil {
		r.parent, r.scale = p.parent, p.scale*size
	}
	r.count, r.runCount = p.count*size, p.runCount
	r.ascending, r.first, r.end = p.ascending, (p.first*size)&^63, p.end*size
}

func (r *rows) free() {
	for i := range r.forms {
		r.forms[i].block.Free()
	}
}

// mask needs r to be ascending.
func (r *rows) mask() []uint64 {
	f := &r.forms[asMask]
	if r.origin != asMask {
		f.once.Do(func() {
			f.block = pool.Get(r.mem, ((r.end-r.first)/64+1)*8)
			simd.MaskOfRuns(pool.As[uint64](f.block.Bytes), r.runs(), int64(r.first))
		})
	}
	return pool.As[uint64](f.block.Bytes)[:(r.end-r.first+63)/64]
}

// positions needs r to have been made from positions or from a mask.
func (r *rows) positions() []uint32 {
	if r.origin == asPositions {
		return r.borrowed
	}
	f := &r.forms[asPositions]
	f.once.Do(func() {
		f.block = pool.Get(r.mem, r.count*4)
		simd.PositionsOfMask(pool.As[uint32](f.block.Bytes), r.mask())
	})
	return pool.As[uint32](f.block.Bytes)
}

// runs may include empty ones.
func (r *rows) runs() []simd.Run {
	if r.isSpan {
		return r.span[:]
	}
	f := &r.forms[asRuns]
	if r.origin != asRuns || r.parent != nil {
		f.once.Do(func() {
			f.block = pool.Get(r.mem, r.runCount*runSize)
			r.deriveRuns(pool.As[simd.Run](f.block.Bytes))
		})
	}
	return pool.As[simd.Run](f.block.Bytes)
}

func (r *rows) deriveRuns(dst []simd.Run) {
	switch {
	case r.parent != nil:
		scale := int64(r.scale)
		for i, run := range r.parent.runs() {
			dst[i] = simd.Run{Start: run.Start * scale, End: run.End * scale}
		}
	case r.origin == asMask:
		simd.RunsOfMask(dst, r.mask())
	default:
		for i, p := range r.borrowed {
			dst[i] = simd.Run{Start: int64(p), End: int64(p) + 1}
		}
	}
}

// A runList collects runs whose number is not known beforehand.
type runList struct {
	mem   memory.Allocator
	block pool.Block
	runs  []simd.Run
	count int
}

// add appends the rows from start to end, to the last run if they follow it.
func (l *runList) add(start, end int64) {
	l.count += int(end - start)
	if last := len(l.runs) - 1; last >= 0 && l.runs[last].End == start {
		l.runs[last].End = end
		return
	}
	l.runs = append(grow(l.mem, &l.block, l.runs), simd.Run{Start: start, End: end})
}

// moveTo makes r the collected rows, and hands their memory over to it.
func (l *runList) moveTo(r *rows) {
	l.block.Bytes = l.block.Bytes[:len(l.runs)*runSize]
	r.setRuns(l.mem, l.block, l.count)
	if simd.RunsAscend(l.runs) {
		r.noteAscending()
	}
}

// grow returns s, which lives in block, with room for one more element.
func grow[T any](mem memory.Allocator, block *pool.Block, s []T) []T {
	if len(s) < cap(s) {
		return s
	}
	larger := pool.Get(mem, max(1024, 4*len(block.Bytes)))
	copy(larger.Bytes, block.Bytes)
	block.Free()
	*block = larger
	all := pool.As[T](larger.Bytes)
	return all[:len(s):len(all)]
}
