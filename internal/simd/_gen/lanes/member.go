package main

import (
	"github.com/broadhead-go/broadhead/internal/simd/_gen/family"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// members probes a table for 64 keys to each word of dst. It is scalar, because
// two gathers take longer than the loads that they replace.
func members() {
	family.Kernel("membersBMI2", "func(dst []uint64, keys, slots *uint64, first, second, shift uint64)")
	dst, words := Load(Param("dst").Base(), GP64()), Load(Param("dst").Len(), GP64())
	keys, slots := Load(Param("keys"), GP64()), Load(Param("slots"), GP64())
	first, second, shift := Load(Param("first"), GP64()), Load(Param("second"), GP64()), Load(Param("shift"), GP64())
	SHLQ(U8(3), words) // each turn makes one byte

	Label("loop")
	found := GP32()
	XORL(found, found)
	PREFETCHT0(Mem{Base: keys, Disp: 2048})
	for i := 7; i >= 0; i-- {
		key, a, b := GP64(), GP64(), GP64()
		MOVQ(Mem{Base: keys, Disp: 8 * i}, key)
		MOVQ(key, a)
		IMULQ(first, a)
		SHRXQ(shift, a, a)
		MOVQ(key, b)
		IMULQ(second, b)
		SHRXQ(shift, b, b)
		MOVQ(Mem{Base: slots, Index: a, Scale: 8}, a)
		CMPQ(a, key)
		CMOVQNE(Mem{Base: slots, Index: b, Scale: 8}, a)
		XORQ(key, a)
		CMPQ(a, U8(1)) // carries only for zero
		ADCL(found, found)
	}
	MOVB(found.As8(), Mem{Base: dst})
	ADDQ(U8(64), keys)
	INCQ(dst)
	DECQ(words)
	JNZ(LabelRef("loop"))
	RET()
}
