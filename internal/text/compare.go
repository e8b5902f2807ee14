package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Op is a comparison. Strings are ordered by their bytes.
type Op uint8

// The comparisons.
const (
	Eq Op = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

// Compare returns a test for strings that stand in the relation op to s.
func Compare(op Op, s string) Matcher {
	switch op {
	case Eq:
		return newPattern(false, literal(s))
	case Ne:
		return negation{Compare(Eq, s)}
	}
	return ordering{op: op, bound: Repeat(s, 0)}
}

type negation struct{ Matcher }

func (n negation) Match(dst []uint64, c Column) {
	n.Matcher.Match(dst, c)
	negate(dst[:(c.rows+63)/64], c.rows)
}

type ordering struct {
	op    Op
	bound Column
}

func (o ordering) Match(dst []uint64, c Column) {
	CompareColumns(dst, o.op, c, o.bound.Slice(0, c.rows))
}

// CompareColumns sets the bits of dst for the rows in which x stands in the
// relation op to y, and clears the others. The columns have the same length.
func CompareColumns(dst []uint64, op Op, x, y Column) {
	if op == Gt || op == Le {
		x, y = y, x
	}
	b := newBlock()
	defer b.free()
	for a := range x.blocks() {
		b.load(y, a.first)
		words := a.words(dst)
		switch {
		case op == Eq || op == Ne:
			equalBlocks(words, a, b)
		default:
			lessBlocks(words, a, b)
		}
		if op == Ne || op == Le || op == Ge {
			negate(words, a.rows)
		}
	}
}

func equalBlocks(dst []uint64, a, b *block) {
	var less, tied blockBits
	compareHeads(&less, &tied, a, b)
	clear(dst)
	decide(dst, tied[:len(dst)], func(row int) bool { return bytes.Equal(a.value(row), b.value(row)) })
}

func lessBlocks(dst []uint64, a, b *block) {
	var less, tied blockBits
	compareHeads(&less, &tied, a, b)
	copy(dst, less[:])
	decide(dst, tied[:len(dst)], func(row int) bool { return bytes.Compare(a.value(row), b.value(row)) < 0 })
}

// compareHeads settles the rows that differ in their first 8 bytes.
func compareHeads(less, tied *blockBits, a, b *block) {
	if !a.flat || !b.flat {
		fill(tied[:(a.rows+63)/64], a.rows)
		return
	}
	var x, y [64]uint64
	for first := 0; first < a.rows; first += 64 {
		n := min(64, a.rows-first)
		a.heads(x[:n], first)
		b.heads(y[:n], first)
		var below, above uint64
		for i := n - 1; i >= 0; i-- {
			_, borrow := bits.Sub64(x[i&63], y[i&63], 0)
			below, _ = bits.Add64(below, below, borrow)
			_, borrow = bits.Sub64(y[i&63], x[i&63], 0)
			above, _ = bits.Add64(above, above, borrow)
		}
		less[first/64], tied[first/64] = below, ^(below|above)&(1<<n-1)
	}
}

// heads gives the first 8 bytes of rows of a flat block, padded with zeros, as
// numbers that sort as the bytes do.
func (b *block) heads(dst []uint64, first int) {
	data, starts, ends := b.bytes, b.starts[first:][:len(dst)], b.ends[first:][:len(dst)]
	for i, start := range starts {
		dst[i] = bits.ReverseBytes64(binary.LittleEndian.Uint64(data[start:]) & lowBytes[min(uint32(ends[i]-start), 8)])
	}
}

// lowBytes[n] masks the first n bytes of a little-endian word.
var lowBytes = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}
