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
func (u unit) bitLoader(slice, shift, inversion string) func(i GPVirtual) VecVirtual {
	src, rest := base(slice), constant(8)
	SUBQ(argument(shift), rest)
	right, left, invert := u.broadcast(8, argument(shift)), u.broadcast(8, rest), u.broadcast(8, argument(inversion))
	return func(i GPVirtual) VecVirtual {
		v := u.loadShifted(indexed(src, i, 1), right, left)
		u.xor(invert, v, v)
		return v
	}
}

// loadShifted loads from right bits past a byte; left is 8 less that. Two loads
// a byte apart agree where they overlap, so OR joins them.
func (u unit) loadShifted(from Mem, right, left VecVirtual) VecVirtual {
	low, high := u.load(from), u.load(from.Offset(1))
	VPSRLVQ(right, low, low)
	VPSLLVQ(left, high, high)
	u.or(high, low, low)
	return low
}

func countBytes(u unit) {
	u.kernel("countBytes", "func(b []byte) int")
	b := base("b")
	if u == avx512 {
		counts := u.zero()
		u.eachVector("b", func(i GPVirtual) { addOnes(u.load(indexed(b, i, 1)), counts) })
		finish(u.sumWords(counts))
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

// copyBitRuns appends to the first bits of dst. It stops at the first run that ends too near the end of src.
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
	offset := argument("offset")
	SUBQ(offset, limit)
	// appendBits uses up both of its arguments.
	appendBits := func(bit, n GPVirtual) {
		word := copyOf(bit)
		SHRQ(U8(3), word)
		ANDL(U8(7), bit.As32())
		SHRXQ(bit, indexed(src, word, 1), word)
		BZHIQ(n, word, word)
		SHLXQ(filled, word, word)
		ORQ(word, pending)
		MOVQ(pending, at(dst, 0))
		ADDQ(n, filled)
		MOVQ(filled, n)
		ANDL(U8(7), filled.As32())
		ANDL(U8(56), n.As32())
		SHRXQ(n, pending, pending)
		SHRL(U8(3), n.As32())
		ADDQ(n, dst)
	}
	done := repeat(inMemory(Param("runs").Len()), runSize, func(i GPVirtual, _, done LabelRef) {
		bit, end := copyOf(indexed(runs, i, 1)), copyOf(indexed(runs, i, 1).Offset(8))
		CMPQ(end, limit)
		JGT(done)
		SUBQ(bit, end)
		ADDQ(offset, bit)
		long, last := newLabel("long"), newLabel("last")
		Label(long)
		CMPQ(end, U8(bitsPerStep))
		JLE(LabelRef(last))
		appendBits(copyOf(bit), constant(bitsPerStep))
		ADDQ(U8(bitsPerStep), bit)
		SUBQ(U8(bitsPerStep), end)
		JMP(LabelRef(long))
		Label(last)
		appendBits(bit, end)
	})
	SHRQ(U8(4), done)
	SUBQ(base("dst"), dst)
	LEAQ(indexed(filled, dst, 8), dst)
	finish(done, dst)
}

// copyLongBitRuns is like copyBitRuns, a vector at a time, and leaves junk after
// the last bit. It also stops at a run too near the start of src.
func copyLongBitRuns(u unit) {
	u.kernel("copyLongBitRuns", "func(dst []byte, first int, src []byte, offset int, runs []byte) (done, written int)")
	dst, written, src, runs, limit := base("dst"), argument("first"), base("src"), base("runs"), length("src")
	SUBQ(U8(u.size+2), limit)
	SHLQ(U8(3), limit)
	SUBQ(argument("offset"), limit)
	eight := u.broadcast(8, constant(8))
	done := repeat(inMemory(Param("runs").Len()), runSize, func(i GPVirtual, _, done LabelRef) {
		Comment("Start early in src, by the bits that dst has in its last byte.")
		to, filled := splitBit(written)
		from, size := copyOf(indexed(runs, i, 1)), copyOf(indexed(runs, i, 1).Offset(8))
		CMPQ(size, limit)
		JGT(done)
		SUBQ(from, size)
		ADDQ(inMemory(Param("offset")), from)
		SUBQ(filled, from)
		JLT(done)
		ADDQ(size, written)
		LEAQ(indexed(size, filled, 1).Offset(7), size)
		SHRQ(U8(3), size)
		ADDQ(dst, to)

		shift := copyOf(from)
		ANDL(U8(7), shift.As32())
		SHRQ(U8(3), from)
		ADDQ(src, from)
		right, left, head := u.broadcast(8, shift), u.vector(), GP64()
		VPSUBQ(right, eight, left)
		SHRXQ(shift, at(from, 0), shift)
		MOVBQZX(at(to, 0), head)
		XORQ(shift, head)
		BZHIQ(filled, head, head)
		XORQ(shift, head)
		inSteps(u.size, size, func(address func(GPVirtual, int) Mem) {
			u.move(u.loadShifted(address(from, 1), right, left), address(to, 1))
		})
		MOVB(head.As8(), at(to, 0))
	})
	SHRQ(U8(4), done)
	finish(done, written)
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
