package selection_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
	"github.com/broadhead-go/broadhead/internal/validate"
	"github.com/broadhead-go/broadhead/selection"
)

// dirtyAllocator hands out junk, as a recycling one would.
type dirtyAllocator struct{ memory.Allocator }

func (d dirtyAllocator) Allocate(size int) []byte {
	b := d.Allocator.Allocate(size)
	for i := range b {
		b[i] = 0xa5
	}
	return b
}

// A trial is one random type and size. What it makes is released when it ends.
type trial struct {
	*testing.T
	*rand.Rand
	typ   arrow.DataType
	n     int
	mem   memory.Allocator
	with  selection.Option
	owned *[]interface{ Release() }
}

// eachTrial covers every kind of type, then random trees, at every level.
func eachTrial(t *testing.T, trees int, test func(trial)) {
	simdtest.EachLevel(t, func(t *testing.T) {
		kinds := arrowtest.Types()
		for seed := range 2*len(kinds) + trees {
			c := trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 3)), owned: new([]interface{ Release() })}
			c.typ, c.n = arrowtest.Type(c.Rand, 1+seed%4), []int{0, 1, 9, 64, 130, 130, 300}[c.IntN(7)]
			if seed < 2*len(kinds) {
				c.typ, c.n = kinds[seed/2], []int{c.n, 1100}[seed%2]
			}
			checked := memory.NewCheckedAllocator(dirtyAllocator{memory.NewGoAllocator()})
			if c.mem, c.with = checked, selection.WithAllocator(checked); seed%3 == 0 {
				c.with = selection.WithAllocator(nil)
			}
			test(c)
			for _, owned := range *c.owned {
				owned.Release()
			}
			if checked.AssertSize(t, 0); t.Failed() {
				t.Fatalf("seed %d: %d rows of %s", seed, c.n, c.typ)
			}
		}
	})
}

func own[T interface{ Release() }](c trial, x T) T {
	*c.owned = append(*c.owned, x)
	return x
}

func (c trial) array(n int) arrow.Array { return own(c, arrowtest.Array(c.Rand, c.mem, c.typ, n)) }

// sticky returns a source of values that may come in long runs.
func (c trial) sticky(next func() int) func() int {
	stickiness, value := []float64{0, 0, 0.97}[c.IntN(3)], next()
	return func() int {
		if c.Float64() >= stickiness {
			value = next()
		}
		return value
	}
}

// mask returns a sliced mask with nulls, perhaps, over both values.
func (c trial) mask(n int) *array.Boolean {
	percent, nullPercent := []int{0, 1, 10, 50, 90, 100}[c.IntN(6)], []int{0, 0, 20}[c.IntN(3)]
	roll, skip := c.sticky(func() int { return c.IntN(100) }), c.IntN(11)
	values, valid := make([]bool, skip+n), make([]bool, skip+n)
	for i := range values {
		values[i], valid[i] = roll() < percent, c.IntN(100) >= nullPercent
	}
	b := own(c, array.NewBooleanBuilder(c.mem))
	b.AppendValues(values, valid)
	return own(c, array.NewSlice(own(c, b.NewArray()), int64(skip), int64(skip+n))).(*array.Boolean)
}

// indices returns sliced indices below limit, and the same with -1 for null.
func (c trial) indices(limit int) (arrow.Array, []int) {
	rows := make([]int, c.IntN(2*limit+3))
	nullPercent := []int{0, 0, 20}[c.IntN(3)]
	for i := range rows {
		if rows[i] = -1; limit > 0 && c.IntN(100) >= nullPercent {
			rows[i] = c.IntN(limit)
		}
	}
	if c.IntN(3) == 0 {
		slices.Sort(rows)
	}
	ints := arrow.PrimitiveTypes
	types := []arrow.DataType{ints.Int16, ints.Uint16, ints.Int32, ints.Uint32, ints.Int64, ints.Uint64, ints.Int8, ints.Uint8}
	if limit > 128 {
		types = types[:6]
	}
	typ, skip := types[c.IntN(len(types))], c.IntN(11)
	width := typ.(arrow.FixedWidthDataType).Bytes()
	values, validity := bytes.Repeat([]byte{0xfe}, (skip+len(rows))*width), make([]byte, (skip+len(rows)+7)/8)
	for i, row := range rows {
		for j := 0; j < width && row >= 0; j++ {
			values[(skip+i)*width+j] = byte(row >> (8 * j))
			validity[(skip+i)/8] |= 1 << ((skip + i) % 8)
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(values)}
	if !slices.Contains(rows, -1) {
		buffers[0] = nil
	}
	nulls := 0
	if buffers[0] != nil {
		nulls = array.UnknownNullCount
	}
	return array.MakeFromData(array.NewData(typ, len(rows), buffers, nil, nulls, skip)), rows
}

func keptRows(mask *array.Boolean, emitNulls bool) (rows []int) {
	for i := range mask.Len() {
		if mask.IsNull(i) && emitNulls {
			rows = append(rows, -1)
		} else if mask.IsValid(i) && mask.Value(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// at is the reference for Filter and Take.
func at(values []any, rows []int) []any {
	out := make([]any, len(rows))
	for i, row := range rows {
		if row >= 0 {
			out[i] = values[row]
		}
	}
	return out
}

// expect returns a function that checks a result against want.
func (c trial) expect(name string, want []any) func(arrow.Array, error) {
	return func(got arrow.Array, err error) {
		c.Helper()
		if err != nil {
			c.Errorf("%s: %v", name, err)
			return
		}
		c.expectChunks(name, want, own(c, got))
	}
}

func (c trial) expectChunks(name string, want []any, chunks ...arrow.Array) {
	c.Helper()
	var got []any
	for _, chunk := range chunks {
		if err := validate.Full(chunk.Data()); err != nil || !arrow.TypeEqual(chunk.DataType(), c.typ) {
			c.Errorf("%s gives an invalid %s: %v", name, chunk.DataType(), err)
			return
		}
		got = append(got, arrowtest.Values(chunk)...)
	}
	if len(got) != len(want) {
		c.Errorf("%s gives %d rows, want %d", name, len(got), len(want))
		return
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			c.Errorf("%s: row %d is %v, want %v", name, i, got[i], want[i])
			return
		}
	}
}

func TestFilter(t *testing.T) {
	eachTrial(t, 200, func(c trial) {
		values := c.array(c.n)
		all := arrowtest.Values(values)
		for range 3 {
			mask := c.mask(c.n)
			c.expect("Filter", at(all, keptRows(mask, false)))(selection.Filter(values, mask, c.with))
			if mask.NullN() > 0 {
				c.expect("EmitNulls", at(all, keptRows(mask, true)))(selection.Filter(values, mask, c.with, selection.EmitNulls()))
			}
		}
	})
}

func TestTake(t *testing.T) {
	eachTrial(t, 200, func(c trial) {
		values := c.array(c.n)
		indices, rows := c.indices(c.n)
		c.expect("Take", at(arrowtest.Values(values), rows))(selection.Take(values, indices, c.with))
	})
}

func (c trial) choice(sources int) []int32 {
	lowest := -c.IntN(2)
	next, choice := c.sticky(func() int { return lowest + c.IntN(sources-lowest) }), make([]int32, c.n)
	for i := range choice {
		choice[i] = int32(next())
	}
	return choice
}

// sourceCount is low wherever a dictionary with small indices could overflow.
func (c trial) sourceCount() int {
	if bytes.Contains([]byte(c.typ.String()), []byte("indices=int8")) {
		return 2
	}
	return []int{1, 2, 2, 3, 20}[c.IntN(5)]
}

func TestMerge(t *testing.T) {
	eachTrial(t, 200, func(c trial) {
		sources := make([]arrow.Array, c.sourceCount())
		choice, want := c.choice(len(sources)), make([]any, c.n)
		for s := range sources {
			var places []int
			for i, chosen := range choice {
				if int(chosen) == s {
					places = append(places, i)
				}
			}
			sources[s] = c.array(len(places) + c.IntN(2))
			for i, value := range arrowtest.Values(sources[s])[:len(places)] {
				want[places[i]] = value
			}
		}
		c.expect("Merge", want)(selection.Merge(sources, choice, c.with))
	})
}

func TestChoose(t *testing.T) {
	eachTrial(t, 100, func(c trial) {
		sources := make([]arrow.Array, min(3, c.sourceCount()))
		choice, want := c.choice(len(sources)), make([]any, c.n)
		for s := range sources {
			sources[s] = c.array([]int{c.n, c.n, 1}[c.IntN(3)])
			values := arrowtest.Values(sources[s])
			for i, chosen := range choice {
				if int(chosen) == s {
					want[i] = values[i%len(values)]
				}
			}
		}
		c.expect("Choose", want)(selection.Choose(sources, choice, c.with))
	})
}

// chunks returns n rows in random pieces, and their values.
func (c trial) chunks(n int) (chunks []arrow.Array, values []any) {
	for left := c.sourceCount(); left > 0; left-- {
		size := n
		if left > 1 {
			size = c.IntN(n/2 + 1)
		}
		chunk := c.array(size)
		chunks, values, n = append(chunks, chunk), append(values, arrowtest.Values(chunk)...), n-size
	}
	return chunks, values
}

func TestConcat(t *testing.T) {
	eachTrial(t, 100, func(c trial) {
		chunks, want := c.chunks(c.n)
		c.expect("Concat", want)(selection.Concat(chunks, c.with))
	})
}

func TestCompact(t *testing.T) {
	eachTrial(t, 100, func(c trial) {
		values := c.array(c.n)
		indices, rows := c.indices(c.n)
		taken, err := selection.Take(values, indices, c.with)
		if err != nil {
			c.Fatal(err)
		}
		for want, input := range map[*[]any]arrow.Array{new(arrowtest.Values(values)): values, new(at(arrowtest.Values(values), rows)): own(c, taken)} {
			got, err := selection.Compact(input, c.with)
			if c.expect("Compact", *want)(got, err); err == nil {
				c.expectFresh(got.Data())
			}
		}
	})
}

// expectFresh checks that no level has an offset, or anything but zeros in its
// padding.
func (c trial) expectFresh(data arrow.ArrayData) {
	if data.Offset() != 0 {
		c.Errorf("a %s has offset %d", data.DataType(), data.Offset())
	}
	for slot, buffer := range data.Buffers() {
		if buffer == nil {
			continue
		}
		b := buffer.Bytes()
		isBitmap := slot == 0 || data.DataType().ID() == arrow.BOOL
		if isBitmap && data.Len()%8 != 0 && b[len(b)-1]>>(data.Len()%8) != 0 || len(bytes.Trim(b[len(b):cap(b)], "\x00")) > 0 {
			c.Errorf("buffer %d of a %s has junk in its padding", slot, data.DataType())
		}
	}
	for _, child := range data.Children() {
		c.expectFresh(child)
	}
}

func TestSelectedPaddingIsZero(t *testing.T) {
	list := arrow.ListOf(arrow.StructOf(
		arrow.Field{Name: "b", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		arrow.Field{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true},
	))
	eachTrial(t, 0, func(c trial) {
		c.typ = list
		values, mask := c.array(min(c.n, 200)), c.mask(min(c.n, 200))
		indices, _ := c.indices(values.Len())
		filtered, err1 := selection.Filter(values, mask, c.with, selection.EmitNulls())
		taken, err2 := selection.Take(values, indices, c.with)
		if err1 != nil || err2 != nil {
			c.Fatal(err1, err2)
		}
		if own(c, filtered).Data() != values.Data() && len(keptRows(mask, false)) < values.Len() {
			c.expectFresh(filtered.Data())
		}
		c.expectFresh(own(c, taken).Data())
	})
}

func (c trial) inPieces(a arrow.Array) *arrow.Chunked {
	cut := int64(c.IntN(a.Len() + 1))
	pieces := []arrow.Array{own(c, array.NewSlice(a, 0, cut)), own(c, array.NewSlice(a, cut, int64(a.Len())))}
	return own(c, arrow.NewChunked(a.DataType(), pieces))
}

func TestTables(t *testing.T) {
	eachTrial(t, 20, func(c trial) {
		c.n = min(c.n, 300)
		var fields []arrow.Field
		var columns []arrow.Column
		var all [][]any
		for _, name := range []string{"a", "b"} {
			chunks, values := c.chunks(c.n)
			field := arrow.Field{Name: name, Type: c.typ, Nullable: true}
			column := own(c, arrow.NewColumn(field, own(c, arrow.NewChunked(c.typ, chunks))))
			fields, columns, all = append(fields, field), append(columns, *column), append(all, values)
		}
		table := own(c, array.NewTable(arrow.NewSchema(fields, nil), columns, int64(c.n)))
		mask := c.mask(c.n)
		indices, taken := c.indices(c.n)
		kept := keptRows(mask, true)

		check := func(name string, rows []int, whole arrow.Table, first *arrow.Chunked, errs ...error) {
			if errs[0] != nil || errs[1] != nil {
				c.Fatal(name, errs)
			}
			if own(c, whole).NumRows() != int64(len(rows)) {
				c.Errorf("%sTable gives %d rows, want %d", name, whole.NumRows(), len(rows))
			}
			for i, values := range all {
				c.expectChunks(name+"Table", at(values, rows), whole.Column(i).Data().Chunks()...)
			}
			c.expectChunks(name+"Chunked", at(all[0], rows), own(c, first).Chunks()...)
		}
		whole, err1 := selection.FilterTable(table, c.inPieces(mask), c.with, selection.EmitNulls())
		first, err2 := selection.FilterChunked(columns[0].Data(), c.inPieces(mask), c.with, selection.EmitNulls())
		check("Filter", kept, whole, first, err1, err2)
		whole, err1 = selection.TakeTable(table, c.inPieces(indices), c.with)
		first, err2 = selection.TakeChunked(columns[0].Data(), c.inPieces(indices), c.with)
		check("Take", taken, whole, first, err1, err2)
	})
}

func TestBatches(t *testing.T) {
	eachTrial(t, 0, func(c trial) {
		// The column is longer than the batch, as arrow-go allows.
		c.n = min(c.n, 300)
		values := c.array(c.n + 2)
		schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: c.typ, Nullable: true}}, nil)
		metadata := arrow.NewMetadata([]string{"k"}, []string{"v"})
		batch := own(c, array.NewRecordBatchWithMetadata(schema, []arrow.Array{values}, int64(c.n), metadata))
		check := func(name string, rows []int, got arrow.RecordBatch, err error) {
			if err != nil {
				c.Fatal(name, err)
			}
			c.expectChunks(name, at(arrowtest.Values(values), rows), own(c, got).Column(0))
			if got.NumRows() != int64(len(rows)) || !got.(arrow.RecordBatchWithMetadata).Metadata().Equal(metadata) {
				c.Errorf("%s loses the row count or the metadata", name)
			}
		}
		mask := c.mask(c.n)
		got, err := selection.FilterBatch(batch, mask, c.with)
		check("FilterBatch", keptRows(mask, false), got, err)
		indices, rows := c.indices(c.n)
		got, err = selection.TakeBatch(batch, indices, c.with)
		check("TakeBatch", rows, got, err)
	})
}
