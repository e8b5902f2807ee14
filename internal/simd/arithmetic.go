package simd

import (
	"iter"
	"math/bits"
	"unsafe"
)

// Add sets dst to a + b, wrapping around, and sets the bit in overflow of each
// row where it wrapped. It covers len(dst) rows; see [Lane] for the operands.
func Add[T Whole](dst []T, overflow []uint64, a, b []T) {
	n := len(dst)
	overflow = overflow[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	for start := vectorize(&addKernels, dst, overflow, a, b, n); start < n; start += 64 {
		var word uint64
		for i := start; i < min(start+64, n); i++ {
			x, y := a[i&ma], b[i&mb]
			dst[i] = x + y
			word |= (bitOf(x+y < x) ^ bitOf(y < 0)) << (i & 63)
		}
		overflow[start/64] = word
	}
}

// Subtract is like [Add], for a - b.
func Subtract[T Whole](dst []T, overflow []uint64, a, b []T) {
	n := len(dst)
	overflow = overflow[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	for start := vectorize(&subtractKernels, dst, overflow, a, b, n); start < n; start += 64 {
		var word uint64
		for i := start; i < min(start+64, n); i++ {
			x, y := a[i&ma], b[i&mb]
			dst[i] = x - y
			word |= (bitOf(x-y > x) ^ bitOf(y < 0)) << (i & 63)
		}
		overflow[start/64] = word
	}
}

// Multiply is like [Add], for a * b, except that dst must not be an operand.
func Multiply[T Whole](dst []T, overflow []uint64, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := range doubtfulRows(&multiplyKernels, dst, overflow, a, b) {
		x, y := a[i&ma], b[i&mb]
		dst[i] = x * y
		overflow[i>>6] |= bitOf(productWraps(x, y)) << (i & 63)
	}
}

// Divide is like [Multiply], for a / b rounded toward zero. It also flags the
// rows where b is zero.
func Divide[T Whole](dst []T, failed []uint64, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := range doubtfulRows(&quotientKernels, dst, failed, a, b) {
		x, y := a[i&ma], b[i&mb]
		if isLeastByMinusOne := y < 0 && y+1 == 0 && x < 0 && -x < 0; y == 0 || isLeastByMinusOne {
			failed[i>>6] |= 1 << (i & 63)
			y = 1
		}
		dst[i] = x / y
	}
}

// Remainder is like [Divide], for a % b, which has the sign of a and cannot overflow.
func Remainder[T Whole](dst []T, failed []uint64, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := range doubtfulRows(&remainderKernels, dst, failed, a, b) {
		x, y := a[i&ma], b[i&mb]
		if y == 0 {
			failed[i>>6] |= 1 << (i & 63)
			y = 1
		}
		dst[i] = x % y
	}
}

// doubtfulRows runs kernels that flag every row they cannot vouch for. It yields
// those rows, with their flags cleared, and the rows that no kernel reached.
func doubtfulRows[T Whole](kernels *laneKernels, dst []T, flags []uint64, a, b []T) iter.Seq[int] {
	return func(yield func(int) bool) {
		flags := flags[:wordsFor(len(dst))]
		done := vectorize(kernels, dst, flags, a, b, len(dst))
		for w, doubtful := range flags {
			if w >= done/64 {
				doubtful = ^uint64(0) >> max(0, 64*(w+1)-len(dst))
			}
			for flags[w] = 0; doubtful != 0; doubtful &= doubtful - 1 {
				if !yield(64*w + bits.TrailingZeros64(doubtful)) {
					return
				}
			}
		}
	}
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

// AddFloats sets dst to a + b. It covers len(dst) rows; see [Lane] for the operands.
func AddFloats[T Float](dst, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := vectorize(&addKernels, dst, nil, a, b, len(dst)); i < len(dst); i++ {
		dst[i] = a[i&ma] + b[i&mb]
	}
}

// SubtractFloats is like [AddFloats], for a - b.
func SubtractFloats[T Float](dst, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := vectorize(&subtractKernels, dst, nil, a, b, len(dst)); i < len(dst); i++ {
		dst[i] = a[i&ma] - b[i&mb]
	}
}

// MultiplyFloats is like [AddFloats], for a * b.
func MultiplyFloats[T Float](dst, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := vectorize(&multiplyKernels, dst, nil, a, b, len(dst)); i < len(dst); i++ {
		dst[i] = a[i&ma] * b[i&mb]
	}
}

// DivideFloats is like [AddFloats], for a / b.
func DivideFloats[T Float](dst, a, b []T) {
	ma, mb := rowMask(a), rowMask(b)
	for i := vectorize(&divideKernels, dst, nil, a, b, len(dst)); i < len(dst); i++ {
		dst[i] = a[i&ma] / b[i&mb]
	}
}
