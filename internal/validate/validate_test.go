package validate_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/validate"
)

var (
	i8, i32    = arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int32
	text, view = arrow.BinaryTypes.String, arrow.BinaryTypes.StringView
	oneField   = []arrow.Field{{Name: "a", Type: i32}}
)

func ints(values ...int32) []byte { return pool.Bytes(values) }

// build makes unchecked data from buffers ([]byte, string or nil) and children.
func build(t arrow.DataType, length, nulls int, parts ...any) *array.Data {
	var buffers []*memory.Buffer
	var children []arrow.ArrayData
	for _, part := range parts {
		switch part := part.(type) {
		case nil:
			buffers = append(buffers, nil)
		case []byte:
			buffers = append(buffers, memory.NewBufferBytes(part))
		case string:
			buffers = append(buffers, memory.NewBufferBytes([]byte(part)))
		case *array.Data:
			children = append(children, part)
		}
	}
	return array.NewData(t, length, buffers, children, nulls, 0)
}

func column(values ...int32) *array.Data { return build(i32, len(values), 0, nil, ints(values...)) }

func encoded(nulls int, validity any, indices string) *array.Data {
	d := build(&arrow.DictionaryType{IndexType: i8, ValueType: i32}, len(indices), nulls, validity, indices)
	d.SetDictionary(column(7, 8))
	return d
}

type fault struct {
	data *array.Data
	want string // in the error; "" for sound data
}

func check(t *testing.T, f func(arrow.ArrayData) error, faults []fault) {
	t.Helper()
	for i, c := range faults {
		err := f(c.data)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d (%s): got %v, want %q", i, c.data.DataType(), err, c.want)
		}
	}
}

func TestNode(t *testing.T) {
	long := "thirteen byte"
	sparse, dense := arrow.SparseUnionOf(oneField, []int8{5}), arrow.DenseUnionOf(oneField, []int8{5})
	runs, pairs := arrow.RunEndEncodedOf(i32, i32), arrow.MapOf(i32, i32)
	check(t, validate.Node, []fault{
		{build(i32, -1, 0, nil, nil), "impossible length"},
		{build(i32, 1, 2, "\x00", ints(1)), "2 nulls in 1 rows"},
		{build(i32, 1, 1, nil, ints(1)), "validity buffer has 0 bytes"},
		{build(i32, 2, 0, nil, make([]byte, 4, 64)), "values buffer has 4 bytes"},
		{build(i32, math.MaxInt/2+1, 0, nil, ints(1)), "values buffer"},
		{build(i32, 1, 0, nil), "1 buffers"},
		{build(arrow.FixedWidthTypes.Boolean, 9, 0, nil, "\xff"), "values buffer"},
		{build(text, 0, 0, nil, nil, nil), ""},
		{build(text, 1, 0, nil, ints(0), ""), "offsets buffer"},
		{build(text, 2, 0, nil, ints(0, 9, 1), "a"), "decrease from 9 to 1 at row 1"},
		{build(text, 1, 0, nil, ints(-1, 1), "a"), "from -1 to 1"},
		{build(text, 1, 0, nil, ints(0, 2), "a"), "there are 1 bytes"},
		{build(view, 1, 0, nil, ints(12, -1, -1, -1)), ""},
		{build(view, 1, 0, nil, ints(13, 0, 0, 0), long), ""},
		{build(view, 1, 0, nil, ints(13, 0, 0, 1), long), "at offset 1"},
		{build(view, 1, 0, nil, ints(13, 0, 0, -1), long), "at offset -1"},
		{build(view, 1, 0, nil, ints(13, 0, 1, 0), long), "buffer 1"},
		{build(view, 1, 0, nil, ints(13, 0, -1, 0), long), "buffer -1"},
		{build(view, 1, 0, nil, ints(-1, 0, 0, 0), long), "-1 bytes"},
		{build(view, 1, 1, "\x00", ints(99, 9, 9, 9)), ""},
		{encoded(0, nil, "\x00\x02"), "row 1 has index 2"},
		{encoded(0, nil, "\xff"), "index -1"},
		{encoded(1, "\x01", "\x00\x63"), ""},
		{build(&arrow.DictionaryType{IndexType: i8, ValueType: i32}, 1, 0, nil, "\x00"), "dictionary is missing"},
		{build(arrow.ListOf(i32), 1, 0, nil, ints(0, 2), column(1)), "there are 1 elements"},
		{build(arrow.ListOf(i32), 1, 0, nil, ints(0, 0)), "0 children"},
		{build(arrow.ListViewOf(i32), 1, 1, "\x00", ints(1), ints(1), column(1)), "1 elements from offset 1"},
		{build(arrow.ListViewOf(i32), 1, 0, nil, ints(1), ints(-1), column(1)), "-1 elements"},
		{build(arrow.FixedSizeListOf(4, i32), 1<<62, 0, nil, column(1)), "too few"},
		{build(arrow.StructOf(oneField...), 2, 0, nil, column(1)), "child 0 has 1 rows"},
		{build(pairs, 1, 0, nil, ints(0, 1), build(pairs.Elem(), 1, 0, nil, build(i32, 1, 1, "\x00", ints(0)), column(1))), "null keys"},
		{build(sparse, 1, 0, nil, "\x80", column(1)), "type code -128"},
		{build(sparse, 2, 0, nil, "\x05\x05", column(1)), "child 0"},
		{build(sparse, 1, 1, nil, "\x05", column(1)), "nulls of its own"},
		{build(dense, 1, 0, nil, "\x05", ints(1), column(1)), "offset 1 into a child of 1"},
		{build(runs, 3, 0, column(2, 2), column(1, 2)), "run 1 starts at 2 and ends at 2"},
		{build(runs, 3, 0, column(2), column(1)), "cover 2 rows of 3"},
		{build(runs, 3, 0, column(2, 3), column(1)), "only 1 values"},
	})
}

func TestFull(t *testing.T) {
	check(t, validate.Full, []fault{
		{build(i32, 2, 1, "\x03", ints(1, 2)), "null count is 1"},
		{build(text, 2, 0, nil, ints(0, 1, 2), "é"), "row 0 is not valid UTF-8"},
		{build(text, 2, 1, "\x01", ints(0, 1, 2), "a\xff"), ""},
		{build(view, 1, 0, nil, ints(1, 0xff, 0, 0)), "UTF-8"},
		{build(view, 1, 0, nil, ints(1, 'a', 0, 1)), "padded"},
		{build(view, 1, 0, nil, ints(13, 0, 0, 0), "thirteen byte"), "prefix"},
		{build(arrow.DenseUnionOf(oneField, []int8{0}), 2, 0, nil, "\x00\x00", ints(1, 0), column(1, 2)), "decrease"},
		{build(arrow.StructOf(oneField...), 1, 0, nil, build(i32, 1, 0, nil, nil)), `field "a": the values buffer`},
	})
}

func TestSoundArraysPassWithoutAllocating(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		a := arrowtest.Array(r, memory.DefaultAllocator, arrowtest.Type(r, 3), r.IntN(70))
		if err := validate.Full(a.Data()); err != nil {
			t.Fatalf("%s: %v", a.DataType(), err)
		}
		// The mean is rounded down, so what the runtime allocates meanwhile is lost in it.
		if n := testing.AllocsPerRun(50, func() { _ = validate.Node(a.Data()) }); n > 0 {
			t.Fatalf("%s: %v allocations", a.DataType(), n)
		}
	}
}
