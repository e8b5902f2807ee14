package selection_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/selection"
)

func parse(t arrow.DataType, json string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(json))
	if err != nil {
		log.Fatal(err)
	}
	return a
}

func ExampleFilter() {
	lists := parse(arrow.ListOf(arrow.PrimitiveTypes.Int32), `[[1, 2], [], null, [3]]`)
	mask := parse(arrow.FixedWidthTypes.Boolean, `[true, true, false, null]`).(*array.Boolean)

	kept, err := selection.Filter(lists, mask)
	if err != nil {
		log.Fatal(err)
	}
	defer kept.Release()
	fmt.Println(kept)
	// Output: [[1 2] []]
}

func ExampleTake() {
	words := parse(arrow.BinaryTypes.String, `["a", "b", "c"]`)

	taken, err := selection.Take(words, parse(arrow.PrimitiveTypes.Int64, `[2, null, 2, 0]`))
	if err != nil {
		log.Fatal(err)
	}
	defer taken.Release()
	fmt.Println(taken)
	// Output: ["c" (null) "c" "a"]
}

func ExamplePredicate() {
	p, err := selection.NewPredicate(parse(arrow.FixedWidthTypes.Boolean, `[true, false, true]`).(*array.Boolean))
	if err != nil {
		log.Fatal(err)
	}
	defer p.Release()

	for _, column := range []arrow.Array{
		parse(arrow.PrimitiveTypes.Int32, `[1, 2, 3]`),
		parse(arrow.BinaryTypes.String, `["a", "b", "c"]`),
	} {
		kept, err := p.Filter(column)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(kept)
		kept.Release()
	}
	// Output:
	// [1 3]
	// ["a" "c"]
}

func ExampleMerge() {
	small := parse(arrow.PrimitiveTypes.Int32, `[1, 2]`)
	large := parse(arrow.PrimitiveTypes.Int32, `[100, 200]`)

	merged, err := selection.Merge([]arrow.Array{small, large}, []int32{1, 0, -1, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	defer merged.Release()
	fmt.Println(merged)
	// Output: [100 1 (null) 2 200]
}
