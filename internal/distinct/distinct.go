// Package distinct numbers the distinct values of Arrow arrays of any type,
// which is what unifying dictionaries comes down to.
package distinct

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Set gives values of one type positions, counting from 0. Two values are the
// same if their bits are, so NaN equals itself and -0 differs from 0. The zero
// Set is empty.
type Set struct {
	positions map[string]int64
	size      int64
}

// Len returns the number of positions given out.
func (s *Set) Len() int64 { return s.size }

// Append gives every row of values a new position, repeats included. It starts
// a Set from a dictionary whose indices must stay as they are.
func (s *Set) Append(values arrow.Array) {
	s.reserve(values.Len())
	var key []byte
	for row := range values.Len() {
		key = appendKey(key[:0], values, row)
		if _, known := s.positions[string(key)]; !known {
			s.positions[string(key)] = s.size
		}
		s.size++
	}
}

// Add returns the position of every row of values, and the rows that brought a
// new value, in the order of their positions.
func (s *Set) Add(values arrow.Array) (positions, added []int64) {
	s.reserve(values.Len())
	positions = make([]int64, values.Len())
	var key []byte
	for row := range positions {
		key = appendKey(key[:0], values, row)
		position, known := s.positions[string(key)]
		if !known {
			position = s.size
			s.positions[string(key)] = position
			s.size++
			added = append(added, int64(row))
		}
		positions[row] = position
	}
	return positions, added
}

func (s *Set) reserve(n int) {
	if s.positions == nil {
		s.positions = make(map[string]int64, n)
	}
}

// appendKey appends bytes that identify a value among those of its type. No
// key is a prefix of another, so the keys of children can simply be joined.
func appendKey(key []byte, a arrow.Array, row int) []byte {
	switch a := a.(type) {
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
