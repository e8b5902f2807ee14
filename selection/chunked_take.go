package selection

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// joinWholeFrom is the share of the rows, as one in so many, from which copying
// all the chunks into one array beats sorting the indices by chunk.
const joinWholeFrom = 4

// A chunkTaker takes rows from a column of many chunks. It joins the rows that
// it needs, chunk by chunk, and then takes from that one array.
type chunkTaker struct {
	mem    memory.Allocator
	length int
	takers []taker // one for each chunk of indices
	taken  int     // by all of them
	starts chunking
	splits []*split // one for each taker, made on demand
}

func newChunkTaker(indices *arrow.Chunked, length int, o options) (*chunkTaker, error) {
	if indices == nil {
		return nil, invalid("the indices are nil")
	}
	chunks := indices.Chunks()
	t := &chunkTaker{mem: o.mem, length: length, takers: make([]taker, len(chunks)), splits: make([]*split, len(chunks))}
	for i, chunk := range chunks {
		if err := t.takers[i].analyse(chunk, length, o.mem); err != nil {
			t.free()
			return nil, err
		}
		t.taken += t.takers[i].picked.count
	}
	return t, nil
}

func (t *chunkTaker) apply(values *arrow.Chunked) (*arrow.Chunked, error) {
	if t.starts.update(values, t.length) {
		t.freeSplits()
	}
	whole := t.asOneArray(values)
	if whole != nil {
		defer whole.Release()
	}
	var out chunkList
	defer out.release()
	for i := range t.takers {
		if t.takers[i].length == 0 {
			continue
		}
		if err := out.add(t.take(i, values, whole)); err != nil {
			return nil, err
		}
	}
	return arrow.NewChunked(values.DataType(), out), nil
}

// asOneArray returns values as one array, or nil if that is not worth its cost.
// Nor need it be possible: all the rows may overflow where those taken do not.
func (t *chunkTaker) asOneArray(values *arrow.Chunked) arrow.ArrayData {
	switch chunks := values.Chunks(); {
	case len(chunks) == 0:
		empty := emptyArray(values.DataType())
		defer empty.Release()
		empty.Data().Retain()
		return empty.Data()
	case len(chunks) == 1:
		chunks[0].Data().Retain()
		return chunks[0].Data()
	case t.taken < t.length/joinWholeFrom:
		return nil
	}
	parts, all := make([]part, len(values.Chunks())), make([]rows, len(values.Chunks()))
	for i := range parts {
		if t.starts.open(&parts[i].node, values, i) != nil {
			return nil
		}
		all[i].setSpan(t.mem, 0, parts[i].length)
		parts[i].from = &all[i]
	}
	if whole, err := (picker{mem: t.mem}).join(parts); err == nil {
		return whole
	}
	return nil
}

// take applies the i-th taker, to whole unless that is nil.
func (t *chunkTaker) take(i int, values *arrow.Chunked, whole arrow.ArrayData) (*array.Data, error) {
	p, length := &t.takers[i].plan, t.length
	if whole == nil && p.picked.count > 0 {
		if p.picked.count > math.MaxUint32 {
			return nil, invalid("a chunk of %d indices is too long; split it", p.picked.count)
		}
		if t.splits[i] == nil {
			t.splits[i] = splitRows(&p.picked, t.starts)
		}
		return p.withNulls(t.splits[i].apply(values, t.starts))
	}
	if whole == nil {
		whole, length = values.Chunk(0).Data(), 0 // Only its type is needed.
	}
	var n node
	if err := n.open(whole, 0, length); err != nil {
		return nil, err
	}
	return p.apply(&n)
}

func (t *chunkTaker) freeSplits() {
	for i, s := range t.splits {
		if s != nil {
			s.free()
			t.splits[i] = nil
		}
	}
}

func (t *chunkTaker) free() {
	t.freeSplits()
	for i := range t.takers {
		t.takers[i].free()
	}
}

// A split is a list of rows, grouped by the chunks that hold them.
type split struct {
	mem    memory.Allocator
	chunks []int
	from   []rows     // for each of chunks
	runs   pool.Block // under from
	order  *rows      // takes the groups back to the list; nil if they are in its order
}

// A placedRow is a row of a chunk, and its place in a list.
type placedRow struct{ chunk, row, place int }

func splitRows(r *rows, starts chunking) *split {
	placed := make([]placedRow, 0, r.count)
	for _, run := range r.runs() {
		for row := int(run.Start); row < int(run.End); row++ {
			chunk := starts.find(row)
			placed = append(placed, placedRow{chunk, row - starts[chunk], len(placed)})
		}
	}
	s := &split{mem: r.mem, runs: pool.Get(r.mem, r.count*simd.RunSize)}
	if !slices.IsSortedFunc(placed, func(a, b placedRow) int { return a.chunk - b.chunk }) {
		placed = groupByChunk(placed, len(starts)-1)
		s.setOrder(placed)
	}
	s.setGroups(placed)
	return s
}

// groupByChunk sorts rows by their chunk, in a time that does not depend on the
// number of chunks if that is larger.
func groupByChunk(placed []placedRow, chunks int) []placedRow {
	if chunks > 16*len(placed) {
		slices.SortFunc(placed, func(a, b placedRow) int { return a.chunk - b.chunk })
		return placed
	}
	next, grouped := make([]int64, chunks+1), make([]placedRow, len(placed))
	for _, p := range placed {
		next[p.chunk+1]++
	}
	simd.RunningSum(next)
	for _, p := range placed {
		grouped[next[p.chunk]] = p
		next[p.chunk]++
	}
	return grouped
}

func (s *split) setOrder(grouped []placedRow) {
	positions := make([]uint32, len(grouped))
	for i, p := range grouped {
		positions[p.place] = uint32(i)
	}
	s.order = new(rows)
	s.order.setPositions(s.mem, positions)
}

func (s *split) setGroups(grouped []placedRow) {
	runs, ends := pool.As[simd.Run](s.runs.Bytes), []int(nil)
	for i, p := range grouped {
		runs[i] = simd.Run{Start: int64(p.row), End: int64(p.row) + 1}
		if i+1 == len(grouped) || grouped[i+1].chunk != p.chunk {
			s.chunks, ends = append(s.chunks, p.chunk), append(ends, i+1)
		}
	}
	s.from = make([]rows, len(ends))
	start := 0
	for i, end := range ends {
		s.from[i].setRuns(s.mem, pool.Block{Bytes: pool.Bytes(runs[start:end])}, end-start)
		start = end
	}
}

func (s *split) apply(values *arrow.Chunked, starts chunking) (*array.Data, error) {
	parts := make([]part, len(s.chunks))
	for i, chunk := range s.chunks {
		if err := starts.open(&parts[i].node, values, chunk); err != nil {
			return nil, err
		}
		parts[i].from = &s.from[i]
	}
	p := picker{mem: s.mem}
	grouped, err := p.join(parts)
	if err != nil || s.order == nil {
		return grouped, err
	}
	defer grouped.Release()
	var n node
	if err := n.open(grouped, 0, grouped.Len()); err != nil {
		return nil, err
	}
	return p.pick(&n, s.order)
}

func (s *split) free() {
	if s.runs.Free(); s.order != nil {
		s.order.free()
	}
}
