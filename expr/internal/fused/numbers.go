package fused

import (
	"math"

	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// lanes is what integers and floats have in common.
type lanes[T simd.Lane] struct{}

func (lanes[T]) equal(dst []uint64, x, y []byte, n int) {
	simd.Equal(dst, pool.As[T](x), pool.As[T](y), n)
}

func (lanes[T]) less(dst []uint64, x, y []byte, n int) {
	simd.Less(dst, pool.As[T](x), pool.As[T](y), n)
}

func (lanes[T]) convert(dst, src []byte, from Kind, n int) {
	out := first[T](dst, n)
	switch from {
	case Int8:
		cast.Numbers(out, first[int8](src, n))
	case Int16:
		cast.Numbers(out, first[int16](src, n))
	case Int32:
		cast.Numbers(out, first[int32](src, n))
	case Int64:
		cast.Numbers(out, first[int64](src, n))
	case Uint8:
		cast.Numbers(out, first[uint8](src, n))
	case Uint16:
		cast.Numbers(out, first[uint16](src, n))
	case Uint32:
		cast.Numbers(out, first[uint32](src, n))
	case Uint64:
		cast.Numbers(out, first[uint64](src, n))
	case Float32:
		cast.Numbers(out, first[float32](src, n))
	case Float64:
		cast.Numbers(out, first[float64](src, n))
	}
}

type integers[T simd.Whole] struct{ lanes[T] }

func (integers[T]) blend(dst []byte, mask []uint64, x, y []byte, n int) {
	simd.Blend(first[T](dst, n), mask, pool.As[T](x), pool.As[T](y))
}

func (integers[T]) keys(dst []uint64, src []byte) { cast.Numbers(dst, first[T](src, len(dst))) }

func (integers[T]) binary(op Operator, dst []byte, failed []uint64, x, y []byte, n int) bool {
	out, a, b := first[T](dst, n), pool.As[T](x), pool.As[T](y)
	switch op {
	case Add:
		simd.Add(out, failed, a, b)
	case Subtract:
		simd.Subtract(out, failed, a, b)
	case Multiply:
		simd.Multiply(out, failed, a, b)
	case Remainder:
		simd.Remainder(out, failed, a, b)
	default:
		simd.Divide(out, failed, a, b)
	}
	return true
}

func (integers[T]) unary(op Operator, dst []byte, flags *Vector, x []byte, n int) bool {
	out, a := first[T](dst, n), first[T](x, n)
	simd.Subtract(out, flags.Bits, zero[T](), a)
	if op == Abs {
		negative := flags.Valid
		simd.Less(negative, a, zero[T](), n)
		simd.Blend(out, negative, out, a)
		flags.Bits.Keep(negative)
	}
	return true
}

// floats are blended as Bits, the integers of their width.
type floats[T simd.Float, Bits simd.Whole] struct{ lanes[T] }

func (floats[T, Bits]) blend(dst []byte, mask []uint64, x, y []byte, n int) {
	integers[Bits]{}.blend(dst, mask, x, y, n)
}

// keys gives equal numbers the same bits: the two zeros, and every NaN.
func (floats[T, _]) keys(dst []uint64, src []byte) {
	for i, v := range first[T](src, len(dst)) {
		wide := float64(v)
		if math.IsNaN(wide) {
			wide = math.NaN()
		} else if wide == 0 {
			wide = 0
		}
		dst[i] = math.Float64bits(wide)
	}
}

func (floats[T, _]) binary(op Operator, dst []byte, failed []uint64, x, y []byte, n int) bool {
	out, a, b := first[T](dst, n), pool.As[T](x), pool.As[T](y)
	switch op {
	case Add:
		simd.AddFloats(out, a, b)
	case Subtract:
		simd.SubtractFloats(out, a, b)
	case Multiply:
		simd.MultiplyFloats(out, a, b)
	case Remainder:
		for i := range out {
			out[i] = T(math.Mod(float64(a[min(i, len(a)-1)]), float64(b[min(i, len(b)-1)])))
		}
	default:
		simd.DivideFloats(out, a, b)
	}
	if op == Quotient {
		simd.Equal(failed, b, zero[T](), n)
	}
	return op == Quotient
}

func (floats[T, _]) unary(op Operator, dst []byte, _ *Vector, x []byte, n int) bool {
	out := first[T](dst, n)
	for i, v := range first[T](x, n) {
		if op == Abs {
			out[i] = T(math.Abs(float64(v)))
		} else {
			out[i] = -v
		}
	}
	return false
}

// zero returns a lone zero.
func zero[T simd.Lane]() []T { return first[T](pool.Bytes(noBits[:]), 1) }
