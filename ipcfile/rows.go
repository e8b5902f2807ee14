package ipcfile

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/selection"
)

// A rowChoice is the rows of a batch that a read keeps: all those of a window, or
// those of it that a mask picks.
type rowChoice struct {
	window   simd.Run
	count    int64
	runCount int
	// runs and predicate are made when a column first needs them.
	runs      func() []simd.Run
	predicate func() (*selection.Predicate, error) // nil for a range
	cleanUp   []func()
	mu        sync.Mutex
}

func rangeOfRows(from, to int64) *rowChoice {
	runs := []simd.Run{{Start: from, End: to}}
	return &rowChoice{window: runs[0], count: to - from, runCount: 1, runs: func() []simd.Run { return runs }}
}

func maskOfRows(from int64, mask *array.Boolean, mem memory.Allocator) *rowChoice {
	data, n := mask.Data(), mask.Len()
	bits := pool.Get(nil, (n+63)/64*8)
	c := &rowChoice{window: simd.Run{Start: from, End: from + int64(n)}, cleanUp: []func(){bits.Free}}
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
	c.count, c.runCount = int64(count), runCount
	c.runs = sync.OnceValue(func() []simd.Run {
		runs, block := newRuns(runCount)
		simd.RunsOfMask(runs, words)
		for i := 0; from > 0 && i < len(runs); i++ {
			runs[i].Start += from
			runs[i].End += from
		}
		c.onRelease(block.Free)
		return runs
	})
	c.predicate = sync.OnceValues(func() (*selection.Predicate, error) {
		predicate, err := selection.NewPredicate(mask, selection.WithAllocator(mem))
		if err == nil {
			c.onRelease(predicate.Release)
		}
		return predicate, err
	})
	return c
}

func newRuns(n int) ([]simd.Run, pool.Block) {
	const runSize = 16
	block := pool.Get(nil, n*runSize)
	return pool.As[simd.Run](block.Bytes), block
}

func (c *rowChoice) onRelease(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanUp = append(c.cleanUp, f)
}

func (c *rowChoice) release() {
	for _, f := range c.cleanUp {
		f()
	}
}

func (c *rowChoice) windowSize() int64 { return c.window.End - c.window.Start }

// ofColumn returns the chosen rows of a whole column.
func (c *rowChoice) ofColumn(whole arrow.ArrayData) (arrow.Array, error) {
	if c.windowSize() == int64(whole.Len()) {
		return c.ofWindow(whole)
	}
	window := array.NewSliceData(whole, c.window.Start, c.window.End)
	defer window.Release()
	return c.ofWindow(window)
}

// ofWindow returns the chosen rows, given those of the window.
func (c *rowChoice) ofWindow(window arrow.ArrayData) (arrow.Array, error) {
	values := array.MakeFromData(window)
	if c.predicate == nil {
		return values, nil
	}
	defer values.Release()
	predicate, err := c.predicate()
	if err != nil {
		return nil, err
	}
	return predicate.Filter(values)
}
