package selection

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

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
