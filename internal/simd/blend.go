package simd

// Blend sets dst to a in the rows whose bit of mask is set, and to b in the
// others. It covers len(dst) rows; see [Lane] for the operands.
func Blend[T Lane](dst []T, mask []uint64, a, b []T) {
	n := len(dst)
	mask = mask[:wordsFor(n)]
	ma, mb := rowMask(a), rowMask(b)
	for i := vectorize(&blendKernels, dst, mask, a, b, n); i < n; i++ {
		// Indexing keeps the choice free of branches.
		pair := [2]T{b[i&mb], a[i&ma]}
		dst[i] = pair[mask[uint(i)/64]>>(uint(i)%64)&1]
	}
}
