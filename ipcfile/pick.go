package ipcfile

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// This file copies runs of rows out of an uncompressed message, without loading
// the rest. The runs go down the type tree: offsets turn the runs of a list into
// those of its child. The body is mapped if it can be, so that only the pages of
// those rows are touched. Otherwise each buffer is read from the first run to
// the last.

// What picking costs, in the bytes that could be loaded and filtered instead.
const (
	costPerRun    = 32      // in each buffer
	costPerBuffer = 8 << 10 // a page fault or a read
	costPerTrip   = 2 << 20 // a remote read that has to wait for the last
)

// alwaysPick lets tests reach this code with small columns.
var alwaysPick bool

// worthPicking reports whether to pick the chosen rows out of the column at
// node n, rather than load all of it.
func (g *groupReader) worthPicking(n int) bool {
	m, rows := g.message, g.rows
	if m.Compression != meta.NoCompression || g.bigEndian() || g.r.mapping && rows.predicate == nil {
		return false
	}
	var buffers int64
	for _, s := range g.buffersUnder(n) {
		if buffers += min(s.Size, 1); s.Size > 0 && (m.bodyOffset+s.Offset)%8 != 0 {
			return false
		}
	}
	for _, node := range g.plan[n : n+int(g.plan[n].size)] {
		if node.layout == meta.LayoutListView || node.layout == meta.LayoutDenseUnion || node.layout == meta.LayoutRunEnd {
			return false // their rows are not in the order of their children's
		}
	}
	if alwaysPick {
		return true
	}
	size, perBuffer := sizeOf(g.buffersUnder(n)), int64(costPerBuffer)
	if m.body.Slow() {
		perBuffer = costPerTrip
	}
	if size <= buffers*(perBuffer+int64(rows.runCount)*costPerRun) {
		return false
	}
	if runs := rows.runs(); len(runs) > 0 && (rows.predicate == nil || m.body.file == nil && m.body.memory == nil) {
		return runs[len(runs)-1].End-runs[0].Start <= m.Rows/2
	}
	return true
}

func (g *groupReader) pickColumn(n int) (arrow.Array, error) {
	data, err := g.pick(n, g.rows.runs(), g.rows.count)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// A picker builds the array of one node from count rows in ascending runs.
type picker struct {
	*groupReader
	n     int
	runs  []simd.Run
	count int64

	out     []*memory.Buffer
	pending pool.Block   // the buffer that is being filled
	mapped  bool         // whether that is from a mapping, whose bytes nothing else counts
	scratch []pool.Block // freed with the picker
}

func (g *groupReader) pick(n int, runs []simd.Run, count int64) (*array.Data, error) {
	node, e := &g.plan[n], g.entries[n]
	if len(runs) > 0 && runs[len(runs)-1].End > e.length {
		return nil, meta.Corruptf("an array of %d rows is too short for its parent, which needs %d", e.length, runs[len(runs)-1].End)
	}
	p := picker{groupReader: g, n: n, runs: runs, count: count}
	defer p.free()
	childRuns, childCount, err := p.fill()
	if err != nil {
		return nil, err
	}
	children, err := g.eachChild(n, func(child int) (*array.Data, error) { return g.pick(child, childRuns, childCount) })
	if err != nil {
		return nil, err
	}
	defer releaseAll(children)
	// The bitmap gives the count. Where none should be, a count fails the check.
	picked := entry{length: count, nulls: min(e.nulls, count)}
	return g.seal(new(array.Data), node, picked, inMemorySlots(node.layout, count, p.out), children)
}

func (p *picker) free() {
	p.pending.Free()
	for _, block := range p.scratch {
		block.Free()
	}
	for _, buffer := range p.out {
		if buffer != nil {
			buffer.Release()
		}
	}
}

// begin starts the next buffer of the array, and finish adds it.
func (p *picker) begin(size int64) []byte {
	p.pending = pool.Get(p.mem, int(size))
	return p.pending.Bytes
}

func (p *picker) finish() {
	if p.mapped {
		p.r.bytesRead.Add(int64(len(p.pending.Bytes)))
	}
	p.out, p.pending = append(p.out, p.pending.Buffer()), pool.Block{}
}

func (p *picker) newRuns(n int) []simd.Run {
	runs, block := newRuns(n)
	p.scratch = append(p.scratch, block)
	return runs
}

// fill copies the node's own buffers, and returns the rows of its children.
func (p *picker) fill() (childRuns []simd.Run, childCount int64, err error) {
	node, buffers := &p.plan[p.n], p.buffersOf(p.n)
	if p.count == 0 {
		p.out = make([]*memory.Buffer, node.layout.Buffers())
		return nil, 0, nil
	}
	if node.layout.HasValidity() {
		if buffers[0].Size == 0 {
			p.out = append(p.out, nil)
		} else if err := p.copyBits(buffers[0]); err != nil {
			return nil, 0, err
		}
	}
	switch node.layout {
	case meta.LayoutBool:
		err = p.copyBits(buffers[1])
	case meta.LayoutFixed:
		err = p.copyRows(buffers[1], node.storage().(arrow.FixedWidthDataType).BitWidth()/8)
	case meta.LayoutSparseUnion:
		err = p.copyRows(buffers[0], 1)
	case meta.LayoutView:
		err = p.copyViews(buffers[1], buffers[2:])
	case meta.LayoutBinary:
		err = copyStrings[int32](p, buffers[1], buffers[2])
	case meta.LayoutLargeBinary:
		err = copyStrings[int64](p, buffers[1], buffers[2])
	case meta.LayoutList:
		return copyOffsets[int32](p, buffers[1], p.entries[p.n+1].length)
	case meta.LayoutLargeList:
		return copyOffsets[int64](p, buffers[1], p.entries[p.n+1].length)
	case meta.LayoutFixedSizeList:
		return p.scaleRuns(int64(node.storage().(*arrow.FixedSizeListType).Len()))
	}
	return p.runs, p.count, err
}

// window returns bytes of a buffer that cover the items within bounds, each of the
// given width in bits, and the runs as they count within those bytes.
func (p *picker) window(buffer span, bits int64, runs []simd.Run, bounds simd.Run) ([]byte, []simd.Run, error) {
	if bounds.End > 8*buffer.Size/bits {
		return nil, nil, meta.Corruptf("a buffer of %d bytes is too short for %d items", buffer.Size, bounds.End)
	}
	m := p.message
	if p.mapped = len(runs) > 1 && p.mapBody(); p.mapped {
		return p.body.Bytes()[buffer.Offset:buffer.End():buffer.End()], runs, nil
	}
	first := bounds.Start &^ 7
	want := span{Offset: m.bodyOffset + buffer.Offset + first*bits/8, Size: ((bounds.End-first)*bits + 7) / 8}
	bytes, block, err := m.body.borrow(p.ctx, want)
	p.scratch = append(p.scratch, block)
	shifted := p.newRuns(len(runs))
	for i, run := range runs {
		shifted[i] = simd.Run{Start: run.Start - first, End: run.End - first}
	}
	return bytes, shifted, err
}

// boundsOf returns the run that covers ascending runs.
func boundsOf(runs []simd.Run) simd.Run {
	return simd.Run{Start: runs[0].Start, End: runs[len(runs)-1].End}
}

// mapBody reports whether j.body maps the message's body.
func (j *job) mapBody() bool {
	m := j.message
	j.mapOnce.Do(func() { j.body = m.body.mapSpan(span{Offset: m.bodyOffset, Size: m.BodySize}) })
	return j.body != nil
}

func (p *picker) copyBits(buffer span) error {
	src, runs, err := p.window(buffer, 1, p.runs, boundsOf(p.runs))
	if err == nil {
		simd.CopyBitRuns(p.begin((p.count+7)/8), src, 0, runs)
		p.finish()
	}
	return err
}

func (p *picker) copyRows(buffer span, width int) error {
	return p.copyValues(buffer, int64(width), p.runs, boundsOf(p.runs), p.count)
}

func (p *picker) copyValues(buffer span, width int64, runs []simd.Run, bounds simd.Run, count int64) error {
	if count == 0 || width == 0 {
		p.out = append(p.out, nil)
		return nil
	}
	src, runs, err := p.window(buffer, 8*width, runs, bounds)
	if err == nil {
		simd.CopyRuns(p.begin(count*width), src, int(width), runs)
		p.finish()
	}
	return err
}

// copyOffsets returns the runs that the offsets point to, among limit items.
func copyOffsets[T simd.Offset](p *picker, buffer span, limit int64) ([]simd.Run, int64, error) {
	width := int64(len(pool.Bytes([]T{0})))
	bounds := boundsOf(p.runs)
	bounds.End++
	src, runs, err := p.window(buffer, 8*width, p.runs, bounds)
	if err != nil {
		return nil, 0, err
	}
	targets := p.newRuns(len(runs))
	total := simd.CopyOffsetRuns(pool.As[T](p.begin((p.count+1)*width)), targets, pool.As[T](src), runs, limit)
	if total < 0 || !simd.RunsAscend(targets) {
		return nil, 0, meta.Corruptf("offsets decrease, or pass the end of the %d items that they refer to", limit)
	}
	p.finish()
	return targets, total, nil
}

func copyStrings[T simd.Offset](p *picker, offsets, bytes span) error {
	runs, size, err := copyOffsets[T](p, offsets, bytes.Size)
	if err != nil {
		return err
	}
	return p.copyValues(bytes, 1, runs, boundsOf(runs), size)
}

func (p *picker) scaleRuns(size int64) ([]simd.Run, int64, error) {
	if size > 0 && p.entries[p.n].length > maxLength/size {
		return nil, 0, meta.Corruptf("%d lists of %d are more than an array can hold", p.entries[p.n].length, size)
	}
	scaled := p.newRuns(len(p.runs))
	for i, run := range p.runs {
		scaled[i] = simd.Run{Start: run.Start * size, End: run.End * size}
	}
	return scaled, p.count * size, nil
}
