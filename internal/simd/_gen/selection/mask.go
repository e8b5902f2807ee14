package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// countRuns also reads the word before mask.
func countRuns() {
	u := avx512
	u.kernel("countRuns", "func(mask []byte) (ones, runs int)")
	mask, ones, runs := base("mask"), u.zero(), u.zero()
	u.eachVector("mask", func(i GPVirtual) {
		words, starts := u.load(indexed(mask, i, 1)), u.vector()
		VPSHLDQ(U8(1), indexed(mask, i, 1).Offset(-8), words, starts)
		VPANDNQ(words, starts, starts)
		addOnes(words, ones)
		addOnes(starts, runs)
	})
	finish(sumLanes(ones), sumLanes(runs))
}

func addOnes(v, counts VecVirtual) {
	VPOPCNTQ(v, v)
	VPADDQ(v, counts, counts)
}

// sumLanes adds up the eight words of v.
func sumLanes(v VecVirtual) GPVirtual {
	other, sum := ZMM(), GP64()
	for distance := 4; distance > 0; distance /= 2 {
		VALIGNQ(U8(distance), v, v, other)
		VPADDQ(other, v, v)
	}
	VMOVQ(v.AsX(), sum)
	return sum
}

func maskOfValue(u unit) {
	u.kernel("maskOfValue", "func(dst []byte, values []int32, want int)")
	dst, values, want := base("dst"), base("values"), u.broadcast(4, argument("want"))
	repeat(length("dst"), 8, func(i GPVirtual, _, _ LabelRef) {
		for j := range 256 / u.size {
			if u == avx512 {
				equal := K()
				VPCMPEQD(at(values, j*u.size), want, equal)
				KMOVW(equal, indexed(dst, i, 1).Offset(2*j))
			} else {
				equal := u.vector()
				VPCMPEQD(at(values, j*u.size), want, equal)
				MOVB(u.signs(4, equal).As8(), indexed(dst, i, 1).Offset(j))
			}
		}
		ADDQ(U32(256), values)
	})
	finish()
}

// positionsOfMask stores a fixed number of positions for each word, whether or
// not it has that many, so that a sparse mask takes no unpredictable branch.
func positionsOfMask(u unit, tables shuffles) {
	u.kernel("positionsOfMask", "func(dst []uint32, mask []uint64)")
	dst, mask := base("dst"), base("mask")
	storeAll := pick(u, storeByCounting, storeByCompressing)(tables)
	repeat(length("mask"), 1, func(i GPVirtual, _, _ LabelRef) {
		word, count, to := copyOf(indexed(mask, i, 8)), GP64(), copyOf(dst)
		POPCNTQ(word, count)
		LEAQ(indexed(dst, count, 4), dst)
		storeAll(word, to, dst)
	})
	finish()
}

// A positionStore writes the positions in the next word from to up to end.
type positionStore func(word, to, end GPVirtual)

func storeByCounting(shuffles) positionStore {
	const batch = 4
	first := constant(0)
	return func(word, to, end GPVirtual) {
		doWhileBelow(to, 4*batch, end, func() {
			for j := range batch {
				position := GP64()
				TZCNTQ(word, position)
				BLSRQ(word, word)
				ADDQ(first, position)
				MOVL(position.As32(), at(to, 4*j))
			}
		})
		ADDQ(U8(64), first)
	}
}

func storeByCompressing(tables shuffles) positionStore {
	u := avx512
	counting, first, step := u.load(tables.counting), u.zero(), u.broadcast(4, constant(64))
	return func(word, to, end GPVirtual) {
		k, packed, positions := K(), u.vector(), u.vector()
		KMOVQ(word, k)
		u.move(counting, packed)
		VPCOMPRESSB(packed, k, packed)
		doWhileBelow(to, 64, end, func() {
			VPMOVZXBD(packed.AsX(), positions)
			VPADDD(first, positions, positions)
			u.move(positions, at(to, 0))
			VALIGND(U8(4), packed, packed, packed)
		})
		VPADDD(step, first, first)
	}
}

// doWhileBelow runs body, then adds step to i and repeats while i is below end.
func doWhileBelow(i GPVirtual, step int, end Op, body func()) {
	top := newLabel("more")
	Label(top)
	body()
	ADDQ(U32(step), i)
	CMPQ(i, end)
	JCS(LabelRef(top))
}
