package simd

import (
	"math/bits"
	"unsafe"
)

// Add sets dst to a + b, wrapping around, and sets the bit in overflow of each
// row where it wrapped. It covers len(dst) rows; see [Lane] for the operands.
func Add[T Whole](dst []T, overflow []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: overflow[:wordsFor(len(dst))], a: a, b: b, n: len(dst)}
	j.run(&addKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			x, y := a[i], b[i]
			out[i], word = x+y, pushBit(word, bitOf(x+y < x)^bitOf(y < 0))
		}
		return word
	})
}

// Subtract is like [Add], for a - b.
func Subtract[T Whole](dst []T, overflow []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: overflow[:wordsFor(len(dst))], a: a, b: b, n: len(dst)}
	j.run(&subtractKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			x, y := a[i], b[i]
			out[i], word = x-y, pushBit(word, bitOf(x-y > x)^bitOf(y < 0))
		}
		return word
	})
}

// Multiply is like [Add], for a * b, except that dst must not be an operand.
func Multiply[T Whole](dst []T, overflow []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: overflow[:wordsFor(len(dst))], a: a, b: b, n: len(dst), doubts: true}
	j.run(&multiplyKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			x, y := a[i], b[i]
			out[i], word = x*y, pushBit(word, bitOf(productWraps(x, y)))
		}
		return word
	})
}

func productWraps[T Whole](x, y T) bool {
	if unsafe.Sizeof(x) < 8 {
		return int64(x)*int64(y) != int64(x*y)
	}
	high, low := bits.Mul64(uint64(x), uint64(y))
	if ^T(0) < 0 {
		// Make the upper half signed; it should then only extend the lower.
		high -= uint64(int64(x)>>63&int64(y)+int64(y)>>63&int64(x)) - low>>63
	}
	return high != 0
}

// Divide is like [Multiply], for a / b rounded toward zero. It also flags the
// rows where b is zero.
func Divide[T Whole](dst []T, failed []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: failed[:wordsFor(len(dst))], a: a, b: b, n: len(dst), doubts: true}
	j.run(&quotientKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			x, y := a[i], b[i]
			isZero := bitOf(y == 0)
			q := x / (y | T(isZero))
			// Only the least value, divided by -1, is negative with both its operands.
			out[i], word = q, pushBit(word, isZero|bitOf(x&y&q < 0))
		}
		return word
	})
}

// Remainder is like [Divide], for a % b, which has the sign of a and cannot overflow.
func Remainder[T Whole](dst []T, failed []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: failed[:wordsFor(len(dst))], a: a, b: b, n: len(dst), doubts: true}
	j.run(&remainderKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			x, y := a[i], b[i]
			isZero := bitOf(y == 0)
			out[i], word = x%(y|T(isZero)), pushBit(word, isZero)
		}
		return word
	})
}

// AddFloats sets dst to a + b. It covers len(dst) rows; see [Lane] for the operands.
func AddFloats[T Float](dst, a, b []T) {
	j := laneJob[T]{out: dst, a: a, b: b, n: len(dst)}
	j.run(&addKernels, func(out *[64]T, _ uint64, a, b *[64]T) uint64 {
		for i := range out {
			out[i] = a[i] + b[i]
		}
		return 0
	})
}

// SubtractFloats is like [AddFloats], for a - b.
func SubtractFloats[T Float](dst, a, b []T) {
	j := laneJob[T]{out: dst, a: a, b: b, n: len(dst)}
	j.run(&subtractKernels, func(out *[64]T, _ uint64, a, b *[64]T) uint64 {
		for i := range out {
			out[i] = a[i] - b[i]
		}
		return 0
	})
}

// MultiplyFloats is like [AddFloats], for a * b.
func MultiplyFloats[T Float](dst, a, b []T) {
	j := laneJob[T]{out: dst, a: a, b: b, n: len(dst)}
	j.run(&multiplyKernels, func(out *[64]T, _ uint64, a, b *[64]T) uint64 {
		for i := range out {
			out[i] = a[i] * b[i]
		}
		return 0
	})
}

// DivideFloats is like [AddFloats], for a / b.
func DivideFloats[T Float](dst, a, b []T) {
	j := laneJob[T]{out: dst, a: a, b: b, n: len(dst)}
	j.run(&divideKernels, func(out *[64]T, _ uint64, a, b *[64]T) uint64 {
		for i := range out {
			out[i] = a[i] / b[i]
		}
		return 0
	})
}
