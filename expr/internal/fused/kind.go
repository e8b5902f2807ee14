package fused

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/pool"
)

// A Kind is how a value is held: as a bit, or as a machine number.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
)

// KindOf returns the kind in which values of type t are held and ordered.
func KindOf(t arrow.DataType) (Kind, bool) {
	switch t.ID() {
	case arrow.BOOL:
		return Bool, true
	case arrow.INT8:
		return Int8, true
	case arrow.INT16:
		return Int16, true
	case arrow.INT32, arrow.DATE32, arrow.TIME32, arrow.DECIMAL32, arrow.INTERVAL_MONTHS:
		return Int32, true
	case arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.DECIMAL64, arrow.TIMESTAMP, arrow.DURATION:
		return Int64, true
	case arrow.UINT8:
		return Uint8, true
	case arrow.UINT16:
		return Uint16, true
	case arrow.UINT32:
		return Uint32, true
	case arrow.UINT64:
		return Uint64, true
	case arrow.FLOAT32:
		return Float32, true
	case arrow.FLOAT64:
		return Float64, true
	}
	return 0, false
}

// Width returns the bytes of Data that a value takes, which is none for Bool.
func (k Kind) Width() int { return widths[k] }

var widths = [...]int{Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8, Float32: 4, Float64: 8}

// numbers is what is done differently for each kind of number.
type numbers interface {
	equal(dst []uint64, x, y []byte, n int)
	less(dst []uint64, x, y []byte, n int)
	blend(dst []byte, mask []uint64, x, y []byte, n int)
	convert(dst, src []byte, from Kind, n int)
	keys(dst []uint64, src []byte)

	// These two report whether they can fail, and then flag the rows that did.
	// For unary the flags are the Bits of a register's room, all of which it may use.
	binary(op Operator, dst []byte, failed []uint64, x, y []byte, n int) bool
	unary(op Operator, dst []byte, flags *Vector, x []byte, n int) bool
}

var numbersOf = [...]numbers{
	Int8: integers[int8]{}, Int16: integers[int16]{}, Int32: integers[int32]{}, Int64: integers[int64]{},
	Uint8: integers[uint8]{}, Uint16: integers[uint16]{}, Uint32: integers[uint32]{}, Uint64: integers[uint64]{},
	Float32: floats[float32, int32]{}, Float64: floats[float64, int64]{},
}

// first returns the first n values of a register.
func first[T any](data []byte, n int) []T { return pool.As[T](data)[:n] }
