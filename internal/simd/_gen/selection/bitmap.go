package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/broadhead-go/broadhead/internal/simd/_gen/family"
)

// combineBits reads one byte more of a and b than it writes to dst.
func combineBits(u unit) {
	u.kernel("combineBits", "func(dst, a, b []byte, aShift, bShift int, invertA, invertB, invertResult uint64)")
	dst, invert := base("dst"), u.broadcast(8, argument("invertResult"))
	loadA, loadB := u.bitLoader("a", "aShift", "invertA"), u.bitLoader("b", "bShift", "invertB")
	u.eachVector("dst", func(i GPVirtual) {
		v := loadA(i)
		u.and(loadB(i), v, v)
		u.xor(invert, v, v)
		u.move(v, indexed(dst, i, 1))
	})
	finish()
}

// bitLoader returns a function that loads a vector from a few bits past byte i.
// Two loads a byte apart agree where they overlap, so OR joins them.
func (u unit) bitLoader(slice, shift, inversion string) func(i GPVirtual) VecVirtual {
	src, rest := base(slice), constant(8)
	SUBQ(argument(shift), rest)
	right, left, invert := u.broadcast(8, argument(shift)), u.broadcast(8, rest), u.broadcast(8, argument(inversion))
	return func(i GPVirtual) VecVirtual {
		low, high := u.load(indexed(src, i, 1)), u.load(indexed(src, i, 1).Offset(1))
		VPSRLVQ(right, low, low)
		VPSLLVQ(left, high, high)
		u.or(high, low, low)
		u.xor(invert, low, low)
		return low
	}
}

func countBytes(u unit) {
	u.kernel("countBytes", "func(b []byte) int")
	b := base("b")
	if u == avx512 {
		counts := u.zero()
		u.eachVector("b", func(i GPVirtual) { addOnes(u.load(indexed(b, i, 1)), counts) })
		finish(sumLanes(counts))
		return
	}
	total := constant(0)
	u.eachVector("b", func(i GPVirtual) {
		var counts [4]GPVirtual
		for j := range counts {
			counts[j] = copyOf(indexed(b, i, 1).Offset(8 * j))
			POPCNTQ(counts[j], counts[j])
		}
		ADDQ(counts[1], counts[0])
		ADDQ(counts[3], counts[2])
		ADDQ(counts[2], counts[0])
		ADDQ(counts[0], total)
	})
	finish(total)
}

// loadWord returns the 64 bits from shift bits, below 8, past a byte. It reads
// nine bytes.
func loadWord(from Mem, shift GPVirtual) GPVirtual {
	word, high, rest := GP64(), GP64(), constant(8)
	SUBQ(shift, rest)
	SHRXQ(shift, from, word)
	SHLXQ(rest, from.Offset(1), high)
	ORQ(high, word)
	return word
}

// compressBits returns how many bits it wrote. The rest of their last word is
// clear.
func compressBits() {
	family.Kernel("compressBitsBMI2", "func(dst, src []byte, shift int, mask []uint64) int")
	dst, src, shift, mask := base("dst"), base("src"), argument("shift"), base("mask")
	written, pending := constant(0), constant(0)
	store := func() {
		index := copyOf(written)
		SHRQ(U8(6), index)
		MOVQ(pending, indexed(dst, index, 8))
	}
	repeat(length("mask"), 1, func(i GPVirtual, _, _ LabelRef) {
		kept, selected, low := loadWord(indexed(src, i, 8), shift), copyOf(indexed(mask, i, 8)), GP64()
		PEXTQ(selected, kept, kept)
		SHLXQ(written, kept, low)
		ORQ(low, pending)
		store()

		Comment("What did not fit starts the next word, if this one is full.")
		before := copyOf(written)
		NOTQ(before)
		SHRQ(U8(1), kept)
		SHRXQ(before, kept, kept)
		POPCNTQ(selected, selected)
		ADDQ(selected, written)
		XORQ(written, before)
		TESTB(U8(64), before.As8())
		CMOVQEQ(kept, pending)
	})
	store()
	finish(written)
}

// expandBits stops at the first word whose bits lie too near the end of src.
func expandBits() {
	family.Kernel("expandBitsBMI2", "func(dst []uint64, src []byte, offset int, mask []uint64) (words, next int)")
	dst, src, offset, mask, limit := base("dst"), base("src"), argument("offset"), base("mask"), length("src")
	SUBQ(U8(9), limit)
	words := repeat(length("mask"), 1, func(i GPVirtual, _, done LabelRef) {
		index, shift := splitBit(offset)
		CMPQ(index, limit)
		JGT(done)
		spread, selected := loadWord(indexed(src, index, 1), shift), copyOf(indexed(mask, i, 8))
		PDEPQ(selected, spread, spread)
		ORQ(spread, indexed(dst, i, 8))
		POPCNTQ(selected, selected)
		ADDQ(selected, offset)
	})
	finish(words, offset)
}

// splitBit returns the byte that a bit is in, and its place there.
func splitBit(bit GPVirtual) (index, shift GPVirtual) {
	index, shift = copyOf(bit), copyOf(bit)
	SHRQ(U8(3), index)
	ANDL(U8(7), shift.As32())
	return index, shift
}

// copyBitRuns appends to the first bits of dst, whose last byte is otherwise
// clear. It stops at the first run that ends too near the end of src.
func copyBitRuns() {
	const bitsPerStep = 56
	family.Kernel("copyBitRunsBMI2", "func(dst []byte, first int, src []byte, offset int, runs []byte) (done, written int)")
	dst, filled := splitBit(argument("first"))
	ADDQ(base("dst"), dst)
	src, runs, pending, limit := base("src"), base("runs"), GP64(), length("src")
	MOVBQZX(at(dst, 0), pending)
	BZHIQ(filled, pending, pending)
	SUBQ(U8(8), limit)
	SHLQ(U8(3), limit)
	done := repeat(inMemory(Param("runs").Len()), runSize, func(i GPVirtual, _, done LabelRef) {
		bit, end := argument("offset"), argument("offset")
		ADDQ(indexed(runs, i, 1), bit)
		ADDQ(indexed(runs, i, 1).Offset(8), end)
		CMPQ(end, limit)
		JGT(done)
		doWhileBelow(bit, bitsPerStep, end, func() {
			n, most := copyOf(end), constant(bitsPerStep)
			SUBQ(bit, n)
			CMPQ(n, most)
			CMOVQGT(most, n)
			word, shift := splitBit(bit)
			SHRXQ(shift, indexed(src, word, 1), word)
			BZHIQ(n, word, word)
			SHLXQ(filled, word, word)
			ORQ(word, pending)
			MOVQ(pending, at(dst, 0))

			Comment("Move on by the bytes that are now full.")
			ADDQ(filled, n)
			MOVQ(n, filled)
			ANDL(U8(7), filled.As32())
			ANDL(U8(56), n.As32())
			SHRXQ(n, pending, pending)
			SHRL(U8(3), n.As32())
			ADDQ(n, dst)
		})
	})
	SHRQ(U8(4), done)
	SUBQ(base("dst"), dst)
	LEAQ(indexed(filled, dst, 8), dst)
	finish(done, dst)
}

// gatherBits stops at the first byte that needs a bit outside src.
func gatherBits() {
	family.Kernel("gatherBitsBMI2", "func(dst, src []byte, offset int, positions []uint32) int")
	dst, src, offset, positions, limit := base("dst"), base("src"), argument("offset"), base("positions"), length("src")
	finish(repeat(length("dst"), 1, func(i GPVirtual, _, done LabelRef) {
		packed := constant(0)
		for j := 7; j >= 0; j-- {
			bit := GP64()
			MOVL(at(positions, 4*j), bit.As32())
			ADDQ(offset, bit)
			index := copyOf(bit)
			SHRQ(U8(3), index)
			ANDL(U8(7), bit.As32())
			CMPQ(index, limit)
			JCC(done)
			MOVBLZX(indexed(src, index, 1), index.As32())
			BTL(bit.As32(), index.As32())
			ADCL(packed.As32(), packed.As32())
		}
		MOVB(packed.As8(), indexed(dst, i, 1))
		ADDQ(U8(32), positions)
	}))
}

// cpuid returns the first two registers of a leaf.
func cpuid() {
	family.Kernel("cpuid", "func(leaf uint32) (a, b uint32)")
	Load(Param("leaf"), EAX)
	XORL(ECX, ECX)
	CPUID()
	Store(EAX, Return("a"))
	Store(EBX, Return("b"))
	RET()
}
