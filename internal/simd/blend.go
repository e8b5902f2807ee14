package simd

// Blend sets dst to a in the rows whose bit of mask is set, and to b in the
// others. It covers len(dst) rows; see [Lane] for the operands.
func Blend[T Lane](dst []T, mask []uint64, a, b []T) {
	j := laneJob[T]{out: dst, bits: mask[:wordsFor(len(dst))], a: a, b: b, n: len(dst), readsBits: true}
	j.run(&blendKernels, func(out *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range out {
			// For integers this compiles without a branch.
			x, y := a[i], b[i]
			if word&1 != 0 {
				y = x
			}
			out[i], word = y, word>>1
		}
		return 0
	})
}
