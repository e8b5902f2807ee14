package ipcfile_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
)

// hideMiddle makes the second of three rows null, as a kernel would: by a
// bitmap alone.
func hideMiddle(t *testing.T, a arrow.Array) arrow.Array {
	data := a.Data().(*array.Data)
	buffers := append([]*memory.Buffer{memory.NewBufferBytes([]byte{0b101})}, data.Buffers()[1:]...)
	hidden := array.NewData(a.DataType(), 3, buffers, data.Children(), 1, 0)
	defer hidden.Release()
	hidden.SetDictionary(data.Dictionary())
	out := array.MakeFromData(hidden)
	t.Cleanup(out.Release)
	return out
}

// The output must not depend on a value that is under a null of its own, or of
// a parent of any kind.
func TestWriteLeavesOutValuesUnderNulls(t *testing.T) {
	text, numbers := arrow.BinaryTypes.String, arrow.PrimitiveTypes
	const shown, secret, other = `"a value that is shown"`, `"the secret under the null"`, `"another one, and a longer one"`
	type leaf struct {
		typ                  arrow.DataType
		shown, secret, other string
	}
	leaves := []leaf{
		{arrow.FixedWidthTypes.Boolean, "true", "true", "false"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 3}, `"AQID"`, `"BAUG"`, `"BwgJ"`},
		{&arrow.Decimal128Type{Precision: 9}, `"1"`, `"2"`, `"3"`},
		{&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: text}, "", `"a"`, `"b"`},
	}
	for _, typ := range []arrow.DataType{numbers.Int8, numbers.Int16, numbers.Float32, numbers.Int64} {
		leaves = append(leaves, leaf{typ, "1", "2", "3"})
	}
	for _, typ := range []arrow.DataType{text, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView} {
		leaves = append(leaves, leaf{typ, shown, secret, other}, leaf{typ, shown, `"short"`, `"tiny"`})
	}
	for _, l := range leaves {
		first, last := l.shown, l.shown
		if l.shown == "" { // both must be in the dictionary, in one order
			first, last = l.secret, l.other
		}
		for _, n := range nestings(l.typ) {
			var outputs [2][]byte
			for i, middle := range []string{l.secret, l.other} {
				rows := fmt.Sprintf("["+n.row+","+n.row+","+n.row+"]", first, middle, last)
				d := datasetOf(t, hideMiddle(t, arrowtest.FromJSON(t, n.typ, rows)))
				outputs[i] = d.write(t)
				readDataset(t, openEncoded(t, outputs[i])).mustEqual(t, d, "hidden")
			}
			if !bytes.Equal(outputs[0], outputs[1]) || bytes.Contains(outputs[0], []byte("secret")) {
				t.Errorf("%s: the value under a null reaches the output", n.typ)
			}
		}
	}
}

type nesting struct {
	typ arrow.DataType
	row string // formats one value as a row in JSON
}

func nestings(t arrow.DataType) []nesting {
	member := func(t arrow.DataType) []arrow.Field { return []arrow.Field{{Name: "a", Type: t}} }
	inStruct := func(t arrow.DataType) arrow.DataType { return arrow.StructOf(member(t)...) }
	all := []nesting{
		{t, "%s"},
		{inStruct(t), `{"a": %s}`},
		{inStruct(arrow.ListOf(t)), `{"a": [%s]}`},
		{inStruct(arrow.ListViewOf(t)), `{"a": [%s]}`},
		{inStruct(arrow.SparseUnionOf(member(t), []int8{3})), `{"a": [3, %s]}`},
		{inStruct(arrow.DenseUnionOf(member(t), []int8{3})), `{"a": [3, %s]}`},
		{arrow.LargeListOf(t), "[%s]"},
		{arrow.LargeListViewOf(t), "[%s]"},
		{arrow.FixedSizeListOf(1, inStruct(t)), `[{"a": %s}]`},
		{arrow.MapOf(arrow.BinaryTypes.String, t), `[{"key": "k", "value": %s}]`},
	}
	if t.ID() == arrow.STRING { // where the middle row is a run of its own
		all = append(all, nesting{inStruct(arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, t)), `{"a": %s}`})
	}
	return all
}
