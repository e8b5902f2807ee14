package distinct

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/datatype"
)

// appendText appends bytes that identify a value among those of its type. No
// text is a prefix of another, so the texts of children can simply be joined.
func appendText(text []byte, a arrow.Array, row int) []byte {
	switch a := a.(type) {
	case *array.Null:
		return text
	case array.ExtensionArray:
		return appendText(text, a.Storage(), row)
	case *array.RunEndEncoded:
		return appendText(text, a.Values(), a.GetPhysicalIndex(row))
	case *array.SparseUnion:
		return appendText(append(text, byte(a.TypeCode(row))), a.Field(a.ChildID(row)), row)
	case *array.DenseUnion:
		return appendText(append(text, byte(a.TypeCode(row))), a.Field(a.ChildID(row)), int(a.ValueOffset(row)))
	}
	if a.IsNull(row) {
		return append(text, 0)
	}
	return appendValid(append(text, 1), a, row)
}

func appendValid(text []byte, a arrow.Array, row int) []byte {
	switch a := a.(type) {
	case *array.Dictionary:
		return appendText(text, a.Dictionary(), a.GetValueIndex(row))
	case interface{ Value(int) string }:
		return appendSized(text, a.Value(row))
	case interface{ Value(int) []byte }:
		return appendSized(text, a.Value(row))
	case *array.Boolean:
		if a.Value(row) {
			return append(text, 1)
		}
		return append(text, 0)
	case *array.Struct:
		for i := range a.NumField() {
			text = appendText(text, a.Field(i), row)
		}
		return text
	case array.ListLike:
		start, end := a.ValueOffsets(row)
		text = binary.AppendUvarint(text, uint64(end-start))
		for i := start; i < end; i++ {
			text = appendText(text, a.ListValues(), int(i))
		}
		return text
	}
	data := a.Data()
	width := datatype.Width(a.DataType())
	return append(text, data.Buffers()[1].Bytes()[(data.Offset()+row)*width:][:width]...)
}

func appendSized[T string | []byte](text []byte, value T) []byte {
	return append(binary.AppendUvarint(text, uint64(len(value))), value...)
}
