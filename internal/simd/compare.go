package simd

// Equal sets the bit of each row where a equals b. As in SQL, NaN equals
// itself. See [Lane] for the operands.
func Equal[T Lane](dst []uint64, a, b []T, n int) {
	dst = dst[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	for start := vectorize(&equalKernels, nil, dst, a, b, n); start < n; start += 64 {
		var word uint64
		for i := start; i < min(start+64, n); i++ {
			x, y := a[i&ma], b[i&mb]
			word |= (bitOf(x == y) | bitOf(isNaN(x))&bitOf(isNaN(y))) << (i & 63)
		}
		dst[start/64] = word
	}
}

// Less sets the bit of each row where a is less than b. As in SQL, NaN is
// greater than every other value, so the order is total and the remaining
// comparisons are swaps and negations. See [Lane] for the operands.
func Less[T Lane](dst []uint64, a, b []T, n int) {
	dst = dst[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	for start := vectorize(&lessKernels, nil, dst, a, b, n); start < n; start += 64 {
		var word uint64
		for i := start; i < min(start+64, n); i++ {
			x, y := a[i&ma], b[i&mb]
			word |= (bitOf(!(x >= y)) &^ bitOf(isNaN(x))) << (i & 63)
		}
		dst[start/64] = word
	}
}

func isNaN[T Lane](x T) bool { return x != x } //nolint:staticcheck // only NaN differs from itself
