package broadhead

import (
	"errors"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/expr"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

type releaser interface{ Release() }

func release[T releaser](all []T) {
	for _, r := range all {
		r.Release()
	}
}

// slice returns some rows of a batch, and releases the batch.
func slice(batch arrow.RecordBatch, from, to int64) arrow.RecordBatch {
	if to-from == batch.NumRows() {
		return batch
	}
	defer batch.Release()
	return batch.NewSlice(from, to)
}

// sliceArray returns some rows of an array, for the caller to release.
func sliceArray(a arrow.Array, from, to int64) arrow.Array {
	if to-from == int64(a.Len()) {
		a.Retain()
		return a
	}
	return array.NewSlice(a, from, to)
}

// minPartRows is the fewest rows that are worth a thread of their own: even the
// cheapest expression then takes longer than waking one.
const minPartRows = 1 << 17

// inParts divides rows among threads, and returns what evaluate makes of each
// part. Of several errors it returns the first, with its row counted from 0.
func inParts[T releaser](rows int64, threads int, evaluate func(from, to int64) (T, error)) ([]T, error) {
	n := max(min(int64(threads), rows/minPartRows), 1)
	parts, failures := make([]T, n), make([]error, n)
	run := func(i int64) {
		from, to := rows/n*i, rows/n*(i+1)
		if i == n-1 {
			to = rows
		}
		parts[i], failures[i] = evaluate(from, to)
		if failure, ok := errors.AsType[*expr.RowError](failures[i]); ok {
			failures[i] = &expr.RowError{Row: from + failure.Row, Err: failure.Err}
		}
	}
	var others sync.WaitGroup
	for i := int64(1); i < n; i++ {
		others.Go(func() { run(i) })
	}
	run(0)
	others.Wait()

	var first error
	done := parts[:0]
	for i, err := range failures {
		if err == nil {
			done = append(done, parts[i])
		} else if first == nil {
			first = err
		}
	}
	if first != nil {
		release(done)
		return nil, first
	}
	return done, nil
}

// keepFirst returns a mask without nulls that keeps the first most of the rows
// which mask keeps, and their number. It releases mask.
func keepFirst(mask *array.Boolean, most int64, mem memory.Allocator) (*array.Boolean, int64) {
	if mask.NullN() > 0 {
		mask = rewrite(mask, mem, func(dst, values []byte) {
			simd.AndBits(dst, values, mask.Offset(), mask.NullBitmapBytes(), mask.Offset(), mask.Len())
		})
	}
	kept := countKept(mask, mask.Len())
	if kept <= most {
		return mask, kept
	}
	return rewrite(mask, mem, func(dst, values []byte) {
		clear(dst)
		simd.CopyBits(dst, 0, values, mask.Offset(), nthKept(mask, most))
	}), most
}

// rewrite returns the mask whose bits fill writes, and releases the old one.
func rewrite(mask *array.Boolean, mem memory.Allocator, fill func(dst, values []byte)) *array.Boolean {
	defer mask.Release()
	block := pool.Get(mem, (mask.Len()+63)/64*8)
	fill(block.Bytes, bitsOf(mask))
	bits := block.Buffer()
	defer bits.Release()
	return array.NewBoolean(mask.Len(), bits, nil, 0)
}

func bitsOf(mask *array.Boolean) []byte { return mask.Data().Buffers()[1].Bytes() }

// countKept counts the true values among the first n of a mask without nulls.
func countKept(mask *array.Boolean, n int) int64 {
	return int64(simd.CountBits(bitsOf(mask), mask.Offset(), n))
}

// nthKept returns the row of true value number n, from 0, in a mask without nulls.
func nthKept(mask *array.Boolean, n int64) int {
	return sort.Search(mask.Len(), func(row int) bool { return countKept(mask, row+1) > n })
}
