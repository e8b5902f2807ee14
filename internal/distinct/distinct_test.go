package distinct_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/internal/distinct"
)

func TestAppendKeepsRepeats(t *testing.T) {
	var s distinct.Set
	s.Append(arrowtest.FromJSON(t, arrow.BinaryTypes.String, `["a", "a", null]`))
	positions, added := s.Add(nil, arrowtest.FromJSON(t, arrow.BinaryTypes.String, `[null, "", "a", ""]`))
	if !slices.Equal(positions, []int64{2, 3, 0, 3}) || !slices.Equal(added, []int64{1}) || s.Len() != 4 {
		t.Errorf("got positions %v, added %v, size %d", positions, added, s.Len())
	}
}

func TestFloatsAreComparedByTheirBits(t *testing.T) {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues([]float64{0, math.Copysign(0, -1), math.NaN(), math.NaN()}, nil)
	if positions, _ := new(distinct.Set).Add(nil, b.NewArray()); !slices.Equal(positions, []int64{0, 1, 2, 2}) {
		t.Errorf("got %v", positions)
	}
}

func TestPositionsLeadBackToTheValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		typ := arrowtest.Type(r, 3)
		var s distinct.Set
		var kept []any
		for range 3 {
			a := arrowtest.Array(r, memory.DefaultAllocator, typ, r.IntN(30))
			values := arrowtest.Values(a)
			positions, added := s.Add(nil, a)
			for _, row := range added {
				kept = append(kept, values[row])
			}
			for row, position := range positions {
				if !reflect.DeepEqual(kept[position], values[row]) {
					t.Fatalf("%s: %v shares a position with %v", typ, values[row], kept[position])
				}
			}
			if again, added := s.Add(nil, a); len(added) > 0 || !slices.Equal(again, positions) {
				t.Fatalf("%s: the same values were numbered differently", typ)
			}
		}
	}
}

// Texts that differ only in their length or last byte, around the size at which
// they stop fitting in a key.
func TestTextsOfEveryLength(t *testing.T) {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.AppendNull()
	for size := range 40 {
		zeros := strings.Repeat("\x00", size)
		b.AppendValues([]string{zeros, zeros + "a"}, nil)
	}
	values := b.NewArray()
	var s distinct.Set
	for pass := range 2 {
		positions, _ := s.Add(nil, values)
		if !slices.IsSorted(positions) || len(slices.Compact(positions)) != values.Len() || s.Len() != int64(values.Len()) {
			t.Errorf("pass %d gives %v", pass, positions)
		}
	}
}
