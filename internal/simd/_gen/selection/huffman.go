package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Package simd has the same constants.
const (
	huffmanLanes    = 8
	huffmanLaneSize = 32<<10 + 320
	huffmanRound    = 5
)

// decodeHuffman fills dst, a multiple of a round, and as much of each later lane.
//
// Each lane has a word of bits, the next on top. Its lowest set bit is a marker,
// which rises as bits are used and so counts them.
func decodeHuffman() {
	avx2.kernel("decodeHuffman", "func(dst, src []byte, table []uint16, shift int, positions []int)")
	// AH can be stored only through the first eight registers.
	entry, dst := RAX, RBX
	Load(Param("dst").Base(), dst)
	locals := AllocLocal(8 * (huffmanLanes + 1))
	end, source := locals, func(lane int) Mem { return locals.Offset(8 * (1 + lane)) }
	last := length("dst")
	ADDQ(dst, last)
	MOVQ(last, end)

	var words [huffmanLanes]GPVirtual
	for lane := range words {
		words[lane] = startLane(at(base("positions"), 8*lane), source(lane))
	}
	table, shift := base("table"), argument("shift")
	Label("round")
	for lane, word := range words {
		refill(word, source(lane))
	}
	for i := range huffmanRound {
		for lane, word := range words {
			SHRXQ(shift, word, entry)
			MOVWLZX(indexed(table, entry, 2), entry.As32())
			SHLXQ(entry, word, word)
			MOVB(AH, at(dst, lane*huffmanLaneSize+i))
		}
	}
	ADDQ(U8(huffmanRound), dst)
	CMPQ(dst, end)
	JCS(LabelRef("round"))

	for lane, word := range words {
		position := copyOf(source(lane))
		SUBQ(base("src"), position)
		LEAQ(Mem{Index: position, Scale: 8, Disp: 64, Base: constant(0)}, position)
		TZCNTQ(word, word)
		SUBQ(word, position)
		MOVQ(position, at(base("positions"), 8*lane))
	}
	RET()
}

// startLane points source at the eight bytes that end with the bit before a
// position, and returns a word that has used the later bits among those.
func startLane(position, source Mem) GPVirtual {
	bytes, word := copyOf(position), constant(1)
	ADDQ(U8(7), bytes)
	SHRQ(U8(3), bytes)
	ADDQ(inMemory(Param("src").Base()), bytes)
	SUBQ(U8(8), bytes)
	MOVQ(bytes, source)
	used := copyOf(position)
	NEGQ(used)
	ANDL(U8(7), used.As32())
	SHLXQ(used, word, word)
	return word
}

// refill moves source back by the whole bytes that word has used, and reloads it.
func refill(word GPVirtual, source Mem) {
	used, from := GP64(), copyOf(source)
	TZCNTQ(word, word)
	MOVL(word.As32(), used.As32())
	SHRL(U8(3), word.As32())
	ANDL(U8(7), used.As32())
	SUBQ(word, from)
	MOVQ(from, source)
	MOVQ(at(from, 0), word)
	ORQ(U8(1), word)
	SHLXQ(used, word, word)
}
