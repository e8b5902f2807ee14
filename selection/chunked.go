package selection

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// FilterChunked is [Filter] for chunked arrays, whose chunks need not line up.
func FilterChunked(values, mask *arrow.Chunked, opts ...Option) (*arrow.Chunked, error) {
	if values == nil {
		return nil, invalid("the chunked array is nil")
	}
	f, err := newChunkFilter(mask, values.Len(), collect(opts))
	if err != nil {
		return nil, err
	}
	defer f.free()
	return f.apply(values)
}

// FilterTable is [FilterChunked] for every column of table.
func FilterTable(table arrow.Table, mask *arrow.Chunked, opts ...Option) (arrow.Table, error) {
	if table == nil {
		return nil, invalid("the table is nil")
	}
	f, err := newChunkFilter(mask, int(table.NumRows()), collect(opts))
	if err != nil {
		return nil, err
	}
	defer f.free()
	return applyToTable(table, f.apply, f.count())
}

// TakeChunked is [Take] for chunked arrays. The result has a chunk for each
// chunk of indices, so splitting those keeps its offsets from overflowing.
func TakeChunked(values, indices *arrow.Chunked, opts ...Option) (*arrow.Chunked, error) {
	if values == nil {
		return nil, invalid("the chunked array is nil")
	}
	t, err := newChunkTaker(indices, values.Len(), collect(opts))
	if err != nil {
		return nil, err
	}
	defer t.free()
	return t.apply(values)
}

// TakeTable is [TakeChunked] for every column of table.
func TakeTable(table arrow.Table, indices *arrow.Chunked, opts ...Option) (arrow.Table, error) {
	if table == nil {
		return nil, invalid("the table is nil")
	}
	t, err := newChunkTaker(indices, int(table.NumRows()), collect(opts))
	if err != nil {
		return nil, err
	}
	defer t.free()
	return applyToTable(table, t.apply, indices.Len())
}

func applyToTable(table arrow.Table, apply func(*arrow.Chunked) (*arrow.Chunked, error), length int) (arrow.Table, error) {
	schema := table.Schema()
	columns := make([]arrow.Column, 0, table.NumCols())
	defer func() {
		for i := range columns {
			columns[i].Release()
		}
	}()
	for i := range int(table.NumCols()) {
		picked, err := apply(table.Column(i).Data())
		if err != nil {
			return nil, inColumn(schema, i, err)
		}
		columns = append(columns, *arrow.NewColumn(schema.Field(i), picked))
		picked.Release()
	}
	return array.NewTable(schema, columns, int64(length)), nil
}

// A chunking is the rows at which the chunks of a column start, and the end of
// the last. Columns mostly share one, and with it the analysis of a selection.
type chunking []int

// update makes c the chunking of the first length rows of values, and reports
// whether that differs from what it was.
func (c *chunking) update(values *arrow.Chunked, length int) bool {
	starts := append(make(chunking, 0, len(values.Chunks())+1), 0)
	for i, chunk := range values.Chunks() {
		starts = append(starts, min(length, starts[i]+chunk.Len()))
	}
	changed := !slices.Equal(*c, starts)
	*c = starts
	return changed
}

func (c chunking) open(n *node, values *arrow.Chunked, i int) error {
	return n.open(values.Chunk(i).Data(), 0, c[i+1]-c[i])
}

// buildChunked joins the n arrays that chunk returns, leaving out empty ones.
func buildChunked(t arrow.DataType, n int, chunk func(i int) (*array.Data, error)) (*arrow.Chunked, error) {
	var chunks []arrow.Array
	defer func() { releaseAll(chunks) }()
	for i := range n {
		a, err := toArray(chunk(i))
		switch {
		case err != nil:
			return nil, err
		case a.Len() == 0:
			a.Release()
		default:
			chunks = append(chunks, a)
		}
	}
	return arrow.NewChunked(t, chunks), nil
}

// A chunkFilter cuts a mask to fit the chunks of the values.
type chunkFilter struct {
	options
	mask       arrow.Array
	starts     chunking
	predicates []Predicate
}

func newChunkFilter(mask *arrow.Chunked, length int, o options) (*chunkFilter, error) {
	switch {
	case mask == nil:
		return nil, invalid("the mask is nil")
	case mask.DataType().ID() != arrow.BOOL:
		return nil, fmt.Errorf("%w: the mask must be boolean, not %s", arrow.ErrType, mask.DataType())
	case mask.Len() != length:
		return nil, checkMaskLength(mask.Len(), length)
	}
	empty := emptyArray(mask.DataType())
	defer empty.Release()
	whole, err := Concat(append(slices.Clip(mask.Chunks()), empty), WithAllocator(o.mem))
	return &chunkFilter{options: o, mask: whole}, err
}

// count returns the number of rows in a result.
func (f *chunkFilter) count() int {
	f.cut(chunking{0, f.mask.Len()})
	f.starts = chunking{0, f.mask.Len()}
	return f.predicates[0].length
}

// cut analyses the piece of the mask for each chunk.
func (f *chunkFilter) cut(starts chunking) {
	f.freePredicates()
	f.predicates = make([]Predicate, len(starts)-1)
	for i := range f.predicates {
		var piece node
		_ = piece.open(f.mask.Data(), starts[i], starts[i+1]-starts[i]) // Concat has checked it.
		f.predicates[i].analyseNode(&piece, f.options)
	}
}

func (f *chunkFilter) apply(values *arrow.Chunked) (*arrow.Chunked, error) {
	if f.starts.update(values, f.mask.Len()) {
		f.cut(f.starts)
	}
	return buildChunked(values.DataType(), len(f.predicates), func(i int) (*array.Data, error) {
		var n node
		if err := f.starts.open(&n, values, i); err != nil {
			return nil, err
		}
		return f.predicates[i].apply(&n)
	})
}

func (f *chunkFilter) freePredicates() {
	for i := range f.predicates {
		f.predicates[i].free()
	}
}

func (f *chunkFilter) free() {
	f.freePredicates()
	f.mask.Release()
}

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
