package decode

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/selection"
)

// Rows are those of a batch that a read keeps: all of a window, or those of it
// that a mask picks.
type Rows struct {
	window   simd.Run
	count    int64
	runCount int
	// runs and predicate are made when a column first needs them.
	runs      func() []simd.Run
	predicate func() (*selection.Predicate, error) // nil for a range
	cleanUp   []func()
	mu        sync.Mutex
}

// RowRange returns the rows from one up to another.
func RowRange(from, to int64) *Rows {
	runs := []simd.Run{{Start: from, End: to}}
	return &Rows{window: runs[0], count: to - from, runCount: 1, runs: func() []simd.Run { return runs }}
}

// RowMask returns the rows at which mask, which starts at row from, is true. The
// caller must release them.
func RowMask(from int64, mask *array.Boolean, mem memory.Allocator) *Rows {
	data, n := mask.Data(), mask.Len()
	bits := pool.Get(nil, (n+63)/64*8)
	r := &Rows{window: simd.Run{Start: from, End: from + int64(n)}, cleanUp: []func(){bits.Free}}
	if n > 0 {
		values, valid := data.Buffers()[1].Bytes(), data.Buffers()[1].Bytes()
		if data.Buffers()[0] != nil && data.NullN() != 0 {
			valid = data.Buffers()[0].Bytes()
		}
		clear(bits.Bytes[n/8:])
		simd.AndBits(bits.Bytes, values, data.Offset(), valid, data.Offset(), n)
	}
	words := pool.As[uint64](bits.Bytes)
	count, runCount := simd.CountRuns(words)
	r.count, r.runCount = int64(count), runCount
	r.runs = sync.OnceValue(func() []simd.Run {
		runs, block := newRuns(runCount)
		simd.RunsOfMask(runs, words)
		for i := 0; from > 0 && i < len(runs); i++ {
			runs[i].Start += from
			runs[i].End += from
		}
		r.onRelease(block.Free)
		return runs
	})
	r.predicate = sync.OnceValues(func() (*selection.Predicate, error) {
		predicate, err := selection.NewPredicate(mask, selection.WithAllocator(mem))
		if err == nil {
			r.onRelease(predicate.Release)
		}
		return predicate, err
	})
	return r
}

func newRuns(n int) ([]simd.Run, pool.Block) {
	const runSize = 16
	block := pool.Get(nil, n*runSize)
	return pool.As[simd.Run](block.Bytes), block
}

func (r *Rows) onRelease(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanUp = append(r.cleanUp, f)
}

// Count returns the number of rows.
func (r *Rows) Count() int64 { return r.count }

// Release frees what was made of the mask.
func (r *Rows) Release() {
	for _, f := range r.cleanUp {
		f()
	}
}

func (r *Rows) windowSize() int64 { return r.window.End - r.window.Start }

// ofColumn returns the chosen rows of a whole column.
func (r *Rows) ofColumn(whole arrow.ArrayData) (arrow.Array, error) {
	if r.windowSize() == int64(whole.Len()) {
		return r.ofWindow(whole)
	}
	window := array.NewSliceData(whole, r.window.Start, r.window.End)
	defer window.Release()
	return r.ofWindow(window)
}

// ofWindow returns the chosen rows, given those of the window.
func (r *Rows) ofWindow(window arrow.ArrayData) (arrow.Array, error) {
	values := array.MakeFromData(window)
	if r.predicate == nil {
		return values, nil
	}
	defer values.Release()
	predicate, err := r.predicate()
	if err != nil {
		return nil, err
	}
	return predicate.Filter(values)
}
