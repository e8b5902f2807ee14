package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/broadhead-go/broadhead/internal/simd/_gen/family"
)

// flipCase stops before the first vector that is not all ASCII.
func flipCase() {
	family.Kernel("flipCaseAVX2", "func(text []byte, first int32) int")
	splat := func(value reg.Register) Op {
		v := YMM()
		VMOVD(value, v.AsX())
		VPBROADCASTB(v.AsX(), v)
		return v
	}
	splatConstant := func(c uint32) Op {
		r := GP32()
		MOVL(U32(c), r)
		return splat(r)
	}
	text, first, lastLetter, caseBit := base("text"), splat(Load(Param("first"), GP32())), splatConstant(25), splatConstant(0x20)
	done := eachStep("text", 32, func(i reg.Register) {
		bytes, letter, flip, high := YMM(), YMM(), YMM(), GP32()
		VMOVDQU(text.Idx(i, 1), bytes)
		VPMOVMSKB(bytes, high)
		TESTL(high, high)
		JNZ(LabelRef("done"))
		VPSUBB(first, bytes, letter)
		VPMINUB(lastLetter, letter, flip)
		VPCMPEQB(letter, flip, flip)
		VPAND(caseBit, flip, flip)
		VPXOR(flip, bytes, bytes)
		VMOVDQU(bytes, text.Idx(i, 1))
	})
	Store(done, ReturnIndex(0))
	RET()
}
