package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func batchOfColumn(name string, column arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{nullable(name, column.DataType())}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{column}, int64(column.Len()))
}

func TestBatchMustMatchTheSchema(t *testing.T) {
	numbers := counting(2).Column(0)
	structOf := func(name string, child arrow.Array) arrow.Array {
		s, err := array.NewStructArray([]arrow.Array{child}, []string{name})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	p, err := Compile("s.a + 1", batchOfColumn("s", structOf("a", numbers)).Schema())
	if err != nil {
		t.Fatal(err)
	}
	for want, batch := range map[string]arrow.RecordBatch{
		`no column "s" at position 0`:                    batchOfColumn("t", structOf("a", numbers)),
		`found type int64 where the schema has a struct`: batchOfColumn("s", numbers),
		`found no field "a"`:                             batchOfColumn("s", structOf("b", numbers)),
		`found type null where the schema has int64`:     batchOfColumn("s", structOf("a", array.NewNull(2))),
		`the batch is nil`:                               nil,
	} {
		if _, err := p.Eval(batch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInvalidArraysGiveErrors(t *testing.T) {
	offsets := func(values ...int32) *memory.Buffer {
		return memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(values))
	}
	build := func(t arrow.DataType, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
		return array.NewData(t, 2, append([]*memory.Buffer{nil}, buffers...), children, 0, 0)
	}
	numbers := counting(2).Column(0).Data()
	words := build(arrow.BinaryTypes.String, nil, offsets(0, 900, 1), memory.NewBufferBytes([]byte("a")))
	coded := build(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: numbers.DataType()}, nil, offsets(0, 7))
	coded.SetDictionary(numbers)
	list := build(arrow.ListOf(numbers.DataType()), []arrow.ArrayData{numbers}, offsets(0, 9, 2))
	listOfWords := build(arrow.ListOf(words.DataType()), []arrow.ArrayData{words}, offsets(0, 1, 2))
	short := build(arrow.StructOf(nullable("a", numbers.DataType())), []arrow.ArrayData{counting(1).Column(0).Data()})
	for sql, column := range map[string]arrow.ArrayData{
		"c LIKE '%a%'":                    words,
		"c + 1":                           coded,
		"c[1]":                            list,
		"list_filter(c, lambda e: e > 0)": list,
		"list_contains(c, 'a')":           listOfWords,
		"c = c":                           listOfWords,
		"c.a":                             short,
	} {
		if got := evalText(t, sql, batchOfColumn("c", array.MakeFromData(column))); !strings.Contains(got, "invalid array") {
			t.Errorf("%s: got %s", sql, got)
		}
	}
}

// A meter adds up what is allocated.
type meter struct {
	memory.Allocator
	total int
}

func (m *meter) Allocate(size int) []byte {
	m.total += size
	return m.Allocator.Allocate(size)
}

func TestSiblingsAreNeverCopied(t *testing.T) {
	const ballast = 1 << 20
	item := fmt.Sprintf(`{"x": 1, "y": %q}`, strings.Repeat("y", ballast))
	order := `{"a": 1, "items": [` + item + `, {"x": 2}]}`
	schema := sample(t).Schema()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		fmt.Sprintf(`[{"n": 1, "s": %[1]s, "t": %[1]s}, {"n": 0, "t": %[1]s}]`, order)))
	if err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{
		"(CASE WHEN n = 1 THEN s ELSE t END).a",
		"len(coalesce(s, t).items)",
		"coalesce(s, t) IS NULL",
		"t.items[1].x",
		"list_filter(t.items, lambda e: e.y IS NOT NULL)[1].x",
		"list_transform(list_filter(coalesce(s.items, t.items), lambda e: e.x = 1), lambda e: e.x + n)",
		"list_transform(t.items, lambda e: coalesce(s, t).items[1].x)",
		"[s, t][n + 1].a",
		"len(t.items || t.items)",
	} {
		p, err := Compile(sql, schema)
		if err != nil {
			t.Fatal(err)
		}
		mem := &meter{Allocator: memory.DefaultAllocator}
		if _, err := p.Eval(batch, WithAllocator(mem)); err != nil || mem.total >= ballast {
			t.Errorf("%s allocated %d bytes: %v", sql, mem.total, err)
		}
	}
}

func TestWidthCostsNothing(t *testing.T) {
	allocations := func(width int) float64 {
		fields := make([]arrow.Field, width)
		for i := range fields {
			fields[i] = nullable(fmt.Sprint("f", i), arrow.PrimitiveTypes.Int32)
		}
		schema := arrow.NewSchema(append(fields, nullable("s", arrow.StructOf(fields...))), nil)
		return testing.AllocsPerRun(5, func() {
			if _, err := Compile("(CASE WHEN f7 > 0 THEN s END).f3 + coalesce(s, s).f1", schema); err != nil {
				t.Fatal(err)
			}
		})
	}
	if narrow, wide := allocations(10), allocations(50_000); wide > narrow+10 {
		t.Errorf("%v allocations for a wide schema, %v for a narrow one", wide, narrow)
	}
}
