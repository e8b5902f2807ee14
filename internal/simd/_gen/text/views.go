package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/broadhead-go/broadhead/internal/simd/_gen/family"
)

const viewSize = 16

// table returns a vector of 16 constants.
func table(name string, value func(i int) int) Op {
	m := GLOBL(name, RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(value(i)))
	}
	v := ZMM()
	VMOVDQU32(m, v)
	return v
}

// pick returns the 32-bit lanes of a and then b that indices name.
func pick(indices, a, b Op) Op {
	v := ZMM()
	VMOVDQU32(a, v)
	VPERMT2D(b, indices, v)
	return v
}

func alternateLanes(user string) (evens, odds Op) {
	return table("evenLanes"+user, func(i int) int { return 2 * i }), table("oddLanes"+user, func(i int) int { return 2*i + 1 })
}

// fieldsOf takes 16 views apart. Each is a size, a prefix, a buffer and an offset.
func fieldsOf(views Mem, evens, odds Op) (size, buffer, offset Op) {
	even0, even1 := pick(evens, views, views.Offset(64)), pick(evens, views.Offset(128), views.Offset(192))
	odd0, odd1 := pick(odds, views, views.Offset(64)), pick(odds, views.Offset(128), views.Offset(192))
	return pick(evens, even0, even1), pick(odds, even0, even1), pick(odds, odd0, odd1)
}

func viewsFit() {
	family.Kernel("viewsFitAVX512", "func(views []byte, sizes []int32, count int32) int")
	views, sizes, count := base("views"), base("sizes"), splat32("count", ZMM())
	evens, odds := alternateLanes("Fit")
	maxInline := constant(12)
	done := eachStep("views", 16*viewSize, func(i reg.Register) {
		for line := 0; line < 16*viewSize; line += 64 {
			PREFETCHT0(views.Idx(i, 1).Offset(prefetchDistance + line))
		}
		size, buffer, offset := fieldsOf(views.Idx(i, 1), evens, odds)
		long, inside, pending, room := K(), K(), K(), ZMM()
		VPCMPUD(U8(greater), maxInline, size, long)
		KORTESTW(long, long)
		JZ(LabelRef("fits"))
		VPCMPUD(U8(greater), buffer, count, long, inside)
		KMOVW(inside, pending)
		VPXORD(room, room, room)
		VPGATHERDD(sizes.Idx(buffer.(reg.Register), 4), pending, room)
		VPCMPUD(U8(lessOrEqual), room, offset, inside, inside)
		VPSUBD(offset, room, room)
		VPCMPUD(U8(lessOrEqual), room, size, inside, inside)
		KXORW(long, inside, inside)
		KORTESTW(inside, inside)
		JNZ(LabelRef("done"))
		Label("fits")
	})
	Store(done, ReturnIndex(0))
	RET()
}

func viewSpans() {
	family.Kernel("viewSpansAVX512", "func(starts, ends []int32, views []byte, low, high, shift []uint32, first uint32) bool")
	starts, ends, views := base("starts"), base("ends"), base("views")
	low, high, shift, first := base("low"), base("high"), base("shift"), splat32("first", ZMM())
	evens, odds := alternateLanes("Spans")
	inline := table("inlineStarts", func(i int) int { return viewSize*i + 4 })
	maxInline, lastWindow, stride := constant(12), constant(15), constant(16*viewSize)
	ok := GP8()
	MOVB(U8(1), ok)
	eachStep("starts", 16, func(i reg.Register) {
		size, window, offset := fieldsOf(views, evens, odds)
		VPSUBD(first, window, window)

		long, inside, bound := K(), K(), ZMM()
		VPCMPUD(U8(greater), maxInline, size, long)
		VPCMPUD(U8(lessOrEqual), lastWindow, window, long, inside)
		VPERMD(low, window, bound)
		VPCMPUD(U8(lessOrEqual), offset, bound, inside, inside)
		VPERMD(high, window, bound)
		VPCMPUD(U8(lessOrEqual), bound, offset, inside, inside)
		VPSUBD(offset, bound, bound)
		VPCMPUD(U8(lessOrEqual), bound, size, inside, inside)
		KXORW(long, inside, inside)
		KORTESTW(inside, inside)
		SETEQ(ok)
		JNZ(LabelRef("done"))

		start := ZMM()
		VPERMD(shift, window, bound)
		VMOVDQA32(inline, start)
		VPADDD(offset, bound, long, start)
		VMOVDQU32(start, starts.Idx(i, 4))
		VPADDD(size, start, start)
		VMOVDQU32(start, ends.Idx(i, 4))
		VPADDD(stride, inline, inline)
		ADDQ(U32(16*viewSize), views.Base)
	})
	Store(ok, ReturnIndex(0))
	RET()
}

func viewsEqual() {
	family.Kernel("viewsEqualAVX512", "func(dst []uint64, views []byte, mask0, mask1, value0, value1 uint64)")
	views := base("views")
	halves := []struct{ lanes, mask, value Op }{
		{table("firstWords", func(i int) int { return i/2*4 + i%2 }), splat64("mask0"), splat64("value0")},
		{table("secondWords", func(i int) int { return i/2*4 + i%2 + 2 }), splat64("mask1"), splat64("value1")},
	}
	eachWord("dst", 64*viewSize, []Mem{views}, func(word Mem) {
		for i := range 8 {
			var differ []Op
			for _, half := range halves {
				v := pick(half.lanes, views.Offset(128*i), views.Offset(128*i+64))
				VPTERNLOGD(U8(andThenXor), half.value, half.mask, v)
				differ = append(differ, v)
			}
			k := K()
			VPORD(differ[0], differ[1], differ[0])
			VPTESTNMQ(differ[0], differ[0], k)
			KMOVB(k, word.Offset(i))
		}
	})
	RET()
}
