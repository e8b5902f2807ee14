package simd

// Equal sets the bit of each row where a equals b. As in SQL, NaN equals
// itself. See [Lane] for the operands.
func Equal[T Lane](dst []uint64, a, b []T, n int) {
	j := laneJob[T]{bits: dst[:wordsFor(n)], a: a, b: b, n: n}
	j.run(&equalKernels, func(_ *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range a {
			x, y := a[i], b[i]
			word = pushBit(word, bitOf(x == y)|bitOf(isNaN(x))&bitOf(isNaN(y)))
		}
		return word
	})
}

// Less sets the bit of each row where a is less than b. As in SQL, NaN is
// greater than every other value, so the order is total and the remaining
// comparisons are swaps and negations. See [Lane] for the operands.
func Less[T Lane](dst []uint64, a, b []T, n int) {
	j := laneJob[T]{bits: dst[:wordsFor(n)], a: a, b: b, n: n}
	j.run(&lessKernels, func(_ *[64]T, word uint64, a, b *[64]T) uint64 {
		for i := range a {
			x, y := a[i], b[i]
			word = pushBit(word, bitOf(x < y)|bitOf(isNaN(y))&^bitOf(isNaN(x)))
		}
		return word
	})
}

func isNaN[T Lane](x T) bool { return x != x }
