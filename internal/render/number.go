package render

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// numbers reads an array in bulk.
type numbers struct {
	how simd.Spelling
	// load fills dst with the values from row on, as words.
	load func(dst []uint64, row int)
}

// bindNumbers returns an appender for an array of numbers, or nil for
// any other type. If bulk is not nil, it is set to read the array where it can.
func (b *binder) bindNumbers(typ arrow.DataType, data arrow.ArrayData, bulk *numbers) appender {
	switch typ.ID() {
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		return bindDecimal(typ.(arrow.DecimalType), data, bulk)
	case arrow.INT8:
		return bindSigned[int8](data, bulk)
	case arrow.INT16:
		return bindSigned[int16](data, bulk)
	case arrow.INT32:
		return bindSigned[int32](data, bulk)
	case arrow.INT64:
		return bindSigned[int64](data, bulk)
	case arrow.UINT8:
		return bindUnsigned[uint8](data, bulk)
	case arrow.UINT16:
		return bindUnsigned[uint16](data, bulk)
	case arrow.UINT32:
		return bindUnsigned[uint32](data, bulk)
	case arrow.UINT64:
		return bindUnsigned[uint64](data, bulk)
	case arrow.FLOAT16:
		values := arrow.GetValues[uint16](data, 1)
		return func(_ *output, dst []byte, row int) []byte {
			return b.appendFloat(dst, float64(widen(values[row])), 32)
		}
	case arrow.FLOAT32:
		offer[uint32](bulk, simd.Float32Number, data)
		values := arrow.GetValues[float32](data, 1)
		return func(_ *output, dst []byte, row int) []byte { return b.appendFloat(dst, float64(values[row]), 32) }
	case arrow.FLOAT64:
		offer[uint64](bulk, simd.Float64Number, data)
		values := arrow.GetValues[float64](data, 1)
		return func(_ *output, dst []byte, row int) []byte { return b.appendFloat(dst, values[row], 64) }
	}
	return nil
}

func bindSigned[T arrow.IntType](data arrow.ArrayData, bulk *numbers) appender {
	offer[T](bulk, simd.SignedNumber, data)
	values := arrow.GetValues[T](data, 1)
	return func(_ *output, dst []byte, row int) []byte { return simd.AppendInt(dst, int64(values[row])) }
}

func bindUnsigned[T arrow.UintType](data arrow.ArrayData, bulk *numbers) appender {
	offer[T](bulk, simd.UnsignedNumber, data)
	values := arrow.GetValues[T](data, 1)
	return func(_ *output, dst []byte, row int) []byte { return simd.AppendUint(dst, uint64(values[row])) }
}

// offer sets bulk, unless it is nil, to read the values of data.
func offer[T arrow.IntType | arrow.UintType](bulk *numbers, kind simd.NumberKind, data arrow.ArrayData) {
	if bulk == nil {
		return
	}
	values := arrow.GetValues[T](data, 1)
	bulk.how.Kind, bulk.load = kind, func(dst []uint64, row int) {
		for i, v := range values[row:][:len(dst)] {
			dst[i] = uint64(v)
		}
	}
}

// appendFloat writes any float. JSON has no NaN or infinities, so there they are
// the strings that JavaScript and Python convert to them.
func (d *dialect) appendFloat(dst []byte, v float64, size int) []byte {
	if v-v == 0 {
		return simd.AppendFloat(dst, v, size)
	}
	plain, json := "NaN", "NaN"
	if v > 0 {
		plain, json = "inf", "Infinity"
	} else if v < 0 {
		plain, json = "-inf", "-Infinity"
	}
	if d.syntax != jsonSyntax {
		return append(dst, plain...)
	}
	return appendShort(append(appendShort(dst, d.quote), json...), d.quote)
}

// widen converts a half-precision float exactly, subnormal values included.
func widen(half uint16) float32 {
	b := uint32(half)
	sign, magnitude := b>>15<<31, b&0x7fff<<13
	if b&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | magnitude)
	}
	return math.Float32frombits(sign|magnitude) * 0x1p112 // the difference of the biases
}
