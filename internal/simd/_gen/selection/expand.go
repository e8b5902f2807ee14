package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// expand touches only the values that it moves.
func expand() {
	u := avx512
	u.kernel("expand", "func(dst, src []byte, width int, mask []uint64)")
	specialise("width", laneWidths, func(width int) {
		dst, src, mask, zero := base("dst"), base("src"), base("mask"), u.zero()
		repeat(length("mask"), 1, func(i GPVirtual, _, _ LabelRef) {
			word, skip := copyOf(indexed(mask, i, 8)), newLabel("skip")
			TESTQ(word, word)
			JZ(LabelRef(skip))
			for j := range width {
				selected := takeBits(word, 64/width)
				k, v := laneMask(selected, width), u.vector()
				u.move(zero, v)
				byWidth(min(width, 8), VPEXPANDB, VPEXPANDW, VPEXPANDD, VPEXPANDQ)(at(src, 0), k, v)
				byWidth(min(width, 8), VMOVDQU8, VMOVDQU16, VMOVDQU32, VMOVDQU64)(v, k, at(dst, 64*j))
				advance(src, selected, width)
			}
			Label(skip)
			ADDQ(U32(64*width), dst)
		})
		finish()
	})
}

// overlay rewrites whole vectors of dst, with src in the lanes that mask selects.
func overlay(u unit) {
	u.kernel("overlay", "func(dst, src []byte, width int, mask []uint64)")
	specialise("width", laneWidths[:4], func(width int) {
		dst, src, mask, lanes := base("dst"), base("src"), base("mask"), u.size/width
		blend := pick(u, blendByBytes, blendByMask)(width)
		repeat(length("mask"), 1, func(i GPVirtual, _, _ LabelRef) {
			word := copyOf(indexed(mask, i, 8))
			for j := 0; j < 64*width; j += u.size {
				v := u.load(at(dst, j))
				blend(takeBits(word, lanes), at(src, j), v)
				u.move(v, at(dst, j))
			}
			ADDQ(U32(64*width), dst)
			ADDQ(U32(64*width), src)
		})
		finish()
	})
}

// A blender loads into v the lanes that have a bit in selected.
type blender func(selected GPVirtual, from Mem, v VecVirtual)

func blendByMask(width int) blender {
	return func(selected GPVirtual, from Mem, v VecVirtual) {
		byWidth(width, VPBLENDMB, VPBLENDMW, VPBLENDMD, VPBLENDMQ)(from, v, laneMask(selected, width), v)
	}
}

// blendByBytes gives every byte of a vector the byte of selected that has its
// lane's bit, and then tests that bit.
func blendByBytes(width int) blender {
	var bytes, bits []byte
	for i := range avx2.size {
		bytes, bits = append(bytes, byte(i/width/8)), append(bits, 1<<(i/width%8))
	}
	whichByte, whichBit := avx2.load(table(newLabel("laneBytes"), bytes)), avx2.load(table(newLabel("laneBits"), bits))
	return func(selected GPVirtual, from Mem, v VecVirtual) {
		chosen := avx2.broadcast(4, selected)
		VPSHUFB(whichByte, chosen, chosen)
		VPAND(whichBit, chosen, chosen)
		VPCMPEQB(whichBit, chosen, chosen)
		VPBLENDVB(chosen, from, v, v)
	}
}
