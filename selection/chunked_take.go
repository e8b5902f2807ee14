package selection

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A chunkTaker takes from each chunk the rows that lie in it, and merges them.
// Unlike joining the chunks first, that costs only what is taken.
type chunkTaker struct {
	length int
	takers []taker // for each chunk of indices
	starts chunking
	splits []split // likewise
}

// A split is a list of rows, divided among the chunks that hold them.
type split struct {
	chunks   []int
	from, to []rows
}

func newChunkTaker(indices *arrow.Chunked, length int, o options) (*chunkTaker, error) {
	if indices == nil {
		return nil, invalid("the indices are nil")
	}
	t := &chunkTaker{length: length, takers: make([]taker, len(indices.Chunks()))}
	for i, chunk := range indices.Chunks() {
		if err := t.takers[i].analyse(chunk, length, o.mem); err != nil {
			t.free()
			return nil, err
		}
	}
	return t, nil
}

func (t *chunkTaker) apply(values *arrow.Chunked) (*arrow.Chunked, error) {
	if len(values.Chunks()) == 0 {
		empty := emptyArray(values.DataType())
		defer empty.Release()
		values = arrow.NewChunked(values.DataType(), []arrow.Array{empty})
		defer values.Release()
	}
	if t.starts.update(values, t.length) {
		t.freeSplits()
		for i := 0; i < len(t.takers) && len(t.starts) > 2; i++ {
			t.splits = append(t.splits, splitRows(&t.takers[i].picked, t.starts))
		}
	}
	return buildChunked(values.DataType(), len(t.takers), func(i int) (*array.Data, error) {
		if p := &t.takers[i].plan; len(t.splits) > 0 && p.picked.count > 0 {
			return p.withNulls(t.splits[i].apply(values, t.starts, p))
		}
		var n node
		if err := t.starts.open(&n, values, 0); err != nil {
			return nil, err
		}
		return t.takers[i].apply(&n)
	})
}

func splitRows(r *rows, starts chunking) (s split) {
	var from, to []runList
	slots := map[int]int{} // of the chunks in s.chunks
	chunk, slot, place := -1, 0, int64(0)
	for _, run := range r.runs() {
		for row := int(run.Start); row < int(run.End); row++ {
			if chunk < 0 || row < starts[chunk] || row >= starts[chunk+1] {
				chunk, _ = slices.BinarySearch(starts[1:], row+1)
				var known bool
				if slot, known = slots[chunk]; !known {
					slot, slots[chunk] = len(s.chunks), len(s.chunks)
					s.chunks, from, to = append(s.chunks, chunk), append(from, runList{mem: r.mem}), append(to, runList{mem: r.mem})
				}
			}
			from[slot].add(int64(row-starts[chunk]), int64(row-starts[chunk])+1)
			to[slot].add(place, place+1)
			place++
		}
	}
	s.from, s.to = make([]rows, len(from)), make([]rows, len(to))
	for i := range from {
		from[i].moveTo(&s.from[i])
		to[i].moveTo(&s.to[i])
	}
	return s
}

func (s *split) apply(values *arrow.Chunked, starts chunking, p *plan) (*array.Data, error) {
	parts := make([]part, len(s.chunks))
	defer releaseParts(parts)
	for i, chunk := range s.chunks {
		var n node
		if err := starts.open(&n, values, chunk); err != nil {
			return nil, err
		}
		if err := parts[i].adopt(picker{mem: p.mem}.pick(&n, &s.from[i])); err != nil {
			return nil, err
		}
		parts[i].to = &s.to[i]
	}
	return merger{p.mem}.merge(parts, p.picked.count)
}

func (t *chunkTaker) freeSplits() {
	for _, s := range t.splits {
		freeRows(s.from)
		freeRows(s.to)
	}
	t.splits = nil
}

func (t *chunkTaker) free() {
	t.freeSplits()
	for i := range t.takers {
		t.takers[i].free()
	}
}
