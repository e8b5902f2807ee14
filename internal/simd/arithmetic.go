package simd

import (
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
		for i := min(start+64, n) - 1; i >= start; i-- {
			x, y := a[i&ma], b[i&mb]
			dst[i] = x + y
			word = word<<1 | bitOf(x+y < x) ^ bitOf(y < 0)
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
		for i := min(start+64, n) - 1; i >= start; i-- {
			x, y := a[i&ma], b[i&mb]
			dst[i] = x - y
			word = word<<1 | bitOf(x-y > x) ^ bitOf(y < 0)
		}
		overflow[start/64] = word
	}
}

// Multiply is like [Add], for a * b, except that dst must not be an operand.
func Multiply[T Whole](dst []T, overflow []uint64, a, b []T) {
	n := len(dst)
	overflow = overflow[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	done := vectorize(&multiplyKernels, dst, overflow, a, b, n)
	// No vector instruction gives the upper half of a 64-bit product, so those
	// kernels flag every row that they cannot vouch for.
	for w := range overflow {
		doubtful := overflow[w]
		if w >= done/64 {
			doubtful = ^uint64(0) >> max(0, 64*(w+1)-n)
		}
		if doubtful == 0 {
			continue
		}
		var word uint64
		for ; doubtful != 0; doubtful &= doubtful - 1 {
			bit := bits.TrailingZeros64(doubtful) & 63
			i := 64*w + bit
			x, y := a[i&ma], b[i&mb]
			dst[i] = x * y
			word |= bitOf(productWraps(x, y)) << bit
		}
		overflow[w] = word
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
