package simd

// Divide sets dst to a / b, rounded toward zero, and sets the bit in failed of
// each row where b is zero or the quotient overflows. It covers len(dst) rows;
// see [Lane] for the operands.
func Divide[T Whole](dst []T, failed []uint64, a, b []T) {
	failed = failed[:wordsFor(len(dst))]
	clear(failed)
	ma, mb := rowMask(a), rowMask(b)
	for i := range dst {
		x, y := a[i&ma], b[i&mb]
		if y == 0 || y < 0 && y+1 == 0 && x < 0 && -x < 0 {
			failed[i/64] |= 1 << (i % 64)
			y = 1
		}
		dst[i] = x / y
	}
}

// Remainder is like [Divide], for a % b, which has the sign of a and cannot overflow.
func Remainder[T Whole](dst []T, failed []uint64, a, b []T) {
	failed = failed[:wordsFor(len(dst))]
	clear(failed)
	ma, mb := rowMask(a), rowMask(b)
	for i := range dst {
		x, y := a[i&ma], b[i&mb]
		if y == 0 {
			failed[i/64] |= 1 << (i % 64)
			y = 1
		}
		dst[i] = x % y
	}
}
