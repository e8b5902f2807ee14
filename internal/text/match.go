package text

import (
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A Matcher is a test of strings. It is safe for concurrent use.
type Matcher interface {
	// Match sets the bits of dst for the rows of c that pass, and clears the others.
	Match(dst []uint64, c Column)
}

// fill sets the first n bits of dst, which has no word to spare, and clears the rest.
func fill(dst []uint64, n int) {
	for w := range dst {
		dst[w] = 1<<min(n-64*w, 64) - 1
	}
}

// negate flips the first n bits of dst, which has no word to spare.
func negate(dst []uint64, n int) {
	for w := range dst {
		dst[w] ^= 1<<min(n-64*w, 64) - 1
	}
}

// decide sets the bits of dst for the given rows to the result of test. Rows may be dst.
func decide(dst, rows []uint64, test func(row int) bool) {
	for w, todo := range rows {
		word := dst[w] &^ todo
		for ; todo != 0; todo &= todo - 1 {
			if test(64*w + bits.TrailingZeros64(todo)) {
				word |= todo & -todo
			}
		}
		dst[w] = word
	}
}

// decideAll is decide for all n rows.
func decideAll(dst []uint64, n int, test func(row int) bool) {
	fill(dst, n)
	decide(dst, dst, test)
}

// mark returns a bitmap of the positions in a flat block at which all probes
// hold, or nil if there is none.
func (b *block) mark(probes []simd.Probe) []byte {
	words := (b.size + 63) / 64
	b.marks = slices.Grow(b.marks[:0], words+2)[:words+2]
	if !simd.FindProbes(b.marks[:words], b.bytes, probes) {
		return nil
	}
	return pool.Bytes(b.marks)
}

// blockBits is a bitmap over the rows of a block.
type blockBits [blockRows / 64]uint64

// beyondASCII returns the rows of a flat block that are not all ASCII, in
// storage, or nil if there is none.
func (b *block) beyondASCII(storage *blockBits) []uint64 {
	marks := b.mark([]simd.Probe{simd.NewProbe(0, utf8.RuneSelf, utf8.RuneSelf)})
	if marks == nil {
		return nil
	}
	rows := storage[:(b.rows+63)/64]
	fill(rows, b.rows)
	simd.KeepMarked(rows, b.cursors[:], b.starts, b.ends, marks, 0, 1)
	return rows
}
