package selection_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/selection"
)

// The tests in this file are about what a call allocates, copies and shares.

func orderType() arrow.DataType {
	item := arrow.StructOf(arrow.Field{Name: "x", Type: i64}, arrow.Field{Name: "y", Type: utf8, Nullable: true})
	return arrow.StructOf(arrow.Field{Name: "a", Type: i64, Nullable: true}, arrow.Field{Name: "items", Type: arrow.ListOf(item), Nullable: true})
}

func TestAllocationsFollowTheType(t *testing.T) {
	values := arrowtest.Array(rand.New(rand.NewPCG(1, 1)), nil, orderType(), 1<<15)
	fewest := func(rows int) (least float64) {
		some, mask, indices := array.NewSlice(values, 0, int64(rows)), maskOf(strings.Repeat("TF", rows/2)), counting(rows)
		// Under the race detector, the pool drops a share of its blocks.
		least = 1e9
		for range 5 {
			least = min(least, testing.AllocsPerRun(5, func() {
				filtered, _ := selection.Filter(some, mask)
				taken, _ := selection.Take(some, indices)
				filtered.Release()
				taken.Release()
			}))
		}
		return least
	}
	if few, many := fewest(1<<8), fewest(1<<15); many > few {
		t.Errorf("%v allocations for few rows, but %v for many", few, many)
	}
}

func TestWholeArraysAreShared(t *testing.T) {
	values := listOf(counting(6), 0, 1, 6)
	filtered, err1 := selection.Filter(values, maskOf("TT"))
	merged, err2 := selection.Merge([]arrow.Array{listOf(counting(0), 0), values}, []int32{1, 1})
	chosen, err3 := selection.Choose([]arrow.Array{listOf(counting(1), 0, 1), values}, []int32{1, 1})
	if err1 != nil || err2 != nil || err3 != nil {
		t.Fatal(err1, err2, err3)
	}
	for _, got := range []arrow.Array{filtered, merged, chosen} {
		if got.Data() != values.Data() {
			t.Errorf("%v is a copy", got)
		}
		got.Release()
	}
}

func TestCompactHoldsOnlyWhatIsReached(t *testing.T) {
	var long, lists []string
	for i := range 1000 {
		long, lists = append(long, fmt.Sprintf(`"%020d"`, i)), append(lists, fmt.Sprintf("[%d, 0, 0, 0, 0]", i))
	}
	// Each row is 20 bytes. The one that is taken twice is held once.
	for typ, rows := range map[arrow.DataType][]string{arrow.BinaryTypes.StringView: long, arrow.ListViewOf(i32): lists} {
		taken, err := choose(t, arrowtest.FromJSON(t, typ, "["+strings.Join(rows, ",")+"]"), numbers(700, 3, 700))
		if err != nil {
			t.Fatal(err)
		}
		got, err := selection.Compact(taken)
		if err != nil {
			t.Fatal(err)
		}
		own := got.Data().Buffers()[1].Len()
		if typ.ID() == arrow.LIST_VIEW {
			own *= 2
		}
		if held := int(got.Data().SizeInBytes()) - own; held != 40 || !reflect.DeepEqual(arrowtest.Values(got), arrowtest.Values(taken)) {
			t.Errorf("%s: got %v in %d bytes, want 40", typ, got, held)
		}
		got.Release()
	}
}

func TestSlicesOfViewsListTheirBuffersOnce(t *testing.T) {
	whole := arrowtest.FromJSON(t, arrow.BinaryTypes.StringView, `["the first long string", "the second long string"]`)
	other := arrowtest.FromJSON(t, arrow.BinaryTypes.StringView, `["a long string from elsewhere"]`)
	got, err := selection.Concat([]arrow.Array{other, array.NewSlice(whole, 1, 2), other, array.NewSlice(whole, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer got.Release()
	const want = `["a long string from elsewhere" "the second long string" "a long string from elsewhere" "the first long string"]`
	if buffers := len(got.Data().Buffers()) - 2; buffers != 2 || got.String() != want {
		t.Errorf("got %v in %d data buffers", got, buffers)
	}
}

func TestPredicateIsSafeForConcurrentUse(t *testing.T) {
	values := arrowtest.Array(rand.New(rand.NewPCG(2, 2)), nil, orderType(), 4000)
	mask := maskOf(strings.Repeat("T"+strings.Repeat("F", 99), 40))
	want := at(arrowtest.Values(values), keptRows(mask, false))
	p, err := selection.NewPredicate(mask, selection.WithAllocator(arrowtest.Allocator(t)))
	if err != nil {
		t.Fatal(err)
	}
	defer p.Release()
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			got, err := p.Filter(values)
			if err != nil {
				t.Error(err)
				return
			}
			defer got.Release()
			if got.Len() != p.Count() || !reflect.DeepEqual(arrowtest.Values(got), want) {
				t.Errorf("got %v", got)
			}
		})
	}
	group.Wait()
}

// BenchmarkWide shows that the time per field does not grow with their number.
func BenchmarkWide(b *testing.B) {
	for _, width := range []int{1000, 1000000} {
		fields := make([]arrow.Array, width)
		for i := range fields {
			fields[i] = counting(8)
		}
		values := structOf(8, fields...).(*array.Struct)
		batch := array.RecordFromStructArray(values, nil)
		for name, run := range map[string]func() (interface{ Release() }, error){
			"Take":      func() (interface{ Release() }, error) { return selection.Take(values, numbers(5, 1)) },
			"TakeBatch": func() (interface{ Release() }, error) { return selection.TakeBatch(batch, numbers(5, 1)) },
			"Concat":    func() (interface{ Release() }, error) { return selection.Concat([]arrow.Array{values, values}) },
		} {
			b.Run(fmt.Sprint(name, "/", width), func(b *testing.B) {
				repeat(b, run)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*width), "ns/field")
			})
		}
	}
}

func repeat[T interface{ Release() }](b *testing.B, run func() (T, error)) {
	b.ReportAllocs()
	for b.Loop() {
		got, err := run()
		if err != nil {
			b.Fatal(err)
		}
		got.Release()
	}
}

// BenchmarkMerge picks one of two sources at random for each row.
func BenchmarkMerge(b *testing.B) {
	const rows = 1 << 16
	random := rand.New(rand.NewPCG(1, 1))
	choice := make([]int32, rows)
	for i := range choice {
		choice[i] = random.Int32N(2)
	}
	for name, typ := range map[string]arrow.DataType{"int64": i64, "utf8": utf8, "view": arrow.BinaryTypes.StringView, "order": orderType()} {
		one, other := arrowtest.Array(random, nil, typ, rows), arrowtest.Array(random, nil, typ, rows)
		constants := []arrow.Array{array.NewSlice(one, 1, 2), array.NewSlice(other, 1, 2)}
		for verb, run := range map[string]func() (arrow.Array, error){
			"Merge":          func() (arrow.Array, error) { return selection.Merge([]arrow.Array{one, other}, choice) },
			"Choose":         func() (arrow.Array, error) { return selection.Choose([]arrow.Array{one, other}, choice) },
			"ChooseConstant": func() (arrow.Array, error) { return selection.Choose(constants, choice) },
			"Concat":         func() (arrow.Array, error) { return selection.Concat([]arrow.Array{one, other}) },
			"Compact":        func() (arrow.Array, error) { return selection.Compact(one) },
		} {
			b.Run(name+"/"+verb, func(b *testing.B) {
				repeat(b, run)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
