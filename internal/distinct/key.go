package distinct

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// appendKey appends bytes that identify a value among those of its type. No
// key is a prefix of another, so the keys of children can simply be joined.
func appendKey(key []byte, a arrow.Array, row int) []byte {
	switch a := a.(type) {
	case *array.String: // by far the most common
		if a.IsValid(row) {
			return appendText(append(key, 1), a.Value(row))
		}
	case *array.Null:
		return key
	case array.ExtensionArray:
		return appendKey(key, a.Storage(), row)
	case *array.RunEndEncoded:
		return appendKey(key, a.Values(), a.GetPhysicalIndex(row))
	case *array.SparseUnion:
		return appendKey(append(key, byte(a.TypeCode(row))), a.Field(a.ChildID(row)), row)
	case *array.DenseUnion:
		return appendKey(append(key, byte(a.TypeCode(row))), a.Field(a.ChildID(row)), int(a.ValueOffset(row)))
	}
	if a.IsNull(row) {
		return append(key, 0)
	}
	return appendValid(append(key, 1), a, row)
}

func appendValid(key []byte, a arrow.Array, row int) []byte {
	switch a := a.(type) {
	case *array.Dictionary:
		return appendKey(key, a.Dictionary(), a.GetValueIndex(row))
	case interface{ Value(int) string }:
		return appendText(key, a.Value(row))
	case interface{ Value(int) []byte }:
		return appendText(key, a.Value(row))
	case *array.Boolean:
		if a.Value(row) {
			return append(key, 1)
		}
		return append(key, 0)
	case *array.Struct:
		for i := range a.NumField() {
			key = appendKey(key, a.Field(i), row)
		}
		return key
	case array.ListLike:
		start, end := a.ValueOffsets(row)
		key = binary.AppendUvarint(key, uint64(end-start))
		for i := start; i < end; i++ {
			key = appendKey(key, a.ListValues(), int(i))
		}
		return key
	}
	data := a.Data()
	width := a.DataType().(arrow.FixedWidthDataType).BitWidth() / 8
	return append(key, data.Buffers()[1].Bytes()[(data.Offset()+row)*width:][:width]...)
}

func appendText[T string | []byte](key []byte, text T) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}
