package selection_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/selection"
)

func chunkedOf(chunks ...arrow.Array) *arrow.Chunked {
	return arrow.NewChunked(chunks[0].DataType(), chunks)
}

// With many more chunks than indices, each row is taken from its own chunk.
func TestFewRowsOfManyChunks(t *testing.T) {
	eachTrial(t, 30, func(c trial) {
		whole := c.array(400)
		var chunks []arrow.Array
		for start, end := 0, 0; start < whole.Len(); start = end {
			end = min(whole.Len(), start+c.IntN(7))
			chunks = append(chunks, own(c, array.NewSlice(whole, int64(start), int64(end))))
		}
		values, all := own(c, chunkedOf(chunks...)), arrowtest.Values(whole)
		indices, rows := c.indices(whole.Len())
		few := min(len(rows), []int{1, 5, 60}[c.IntN(3)])
		taken, err := selection.TakeChunked(values, own(c, chunkedOf(own(c, array.NewSlice(indices, 0, int64(few))))), c.with)
		if err != nil {
			c.Fatal(err)
		}
		c.expectChunks("TakeChunked", at(all, rows[:few]), own(c, taken).Chunks()...)

		mask := c.mask(whole.Len())
		filtered, err := selection.FilterChunked(values, c.inPieces(mask), c.with)
		if err != nil {
			c.Fatal(err)
		}
		c.expectChunks("FilterChunked", at(all, keptRows(mask, false)), own(c, filtered).Chunks()...)
	})
}

func TestSmallChunksAreJoined(t *testing.T) {
	values := chunkedOf(slices.Repeat([]arrow.Array{counting(4)}, 50)...)
	got, err := selection.FilterChunked(values, chunkedOf(maskOf(strings.Repeat("TF", 100))))
	if err != nil {
		t.Fatal(err)
	}
	defer got.Release()
	if len(got.Chunks()) != 1 || got.Len() != 100 {
		t.Errorf("got %d rows in %d chunks", got.Len(), len(got.Chunks()))
	}
}

// Joining chunks only saves time, so it must not make a result overflow.
func TestChunksThatOverflowTogether(t *testing.T) {
	const chunks, rows = 60, 1000
	ends := arrowtest.FromJSON(t, arrow.PrimitiveTypes.Int16, "[1000]")
	run := array.NewRunEndEncodedArray(ends, numbers(7), rows, 0)
	values, with := chunkedOf(slices.Repeat([]arrow.Array{run}, chunks)...), selection.WithAllocator(arrowtest.Allocator(t))

	filtered, err := selection.FilterChunked(values, chunkedOf(maskOf(strings.Repeat("TTTF", chunks*rows/4))), with)
	if err != nil || filtered.Len() != chunks*rows*3/4 {
		t.Fatalf("FilterChunked: %v", err)
	}
	filtered.Release()
	taken, err := selection.TakeChunked(values, chunkedOf(counting(30_000)), with)
	if err != nil || taken.Len() != 30_000 {
		t.Fatalf("TakeChunked: %v", err)
	}
	taken.Release()
}
