package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// descents compares each element of s with the next, so it reads one past s.
func descents(u unit) {
	u.kernel("descents", "func(s []byte, width int) int")
	specialise("width", offsetWidths, func(width int) {
		s, found, foundMask := base("s"), u.zero(), K()
		greater := byWidth(width, nil, nil, VPCMPGTD, VPCMPGTQ)
		if u == avx512 {
			KXORW(foundMask, foundMask, foundMask)
		}
		u.eachVector("s", func(i GPVirtual) {
			v, next := u.load(indexed(s, i, 1)), indexed(s, i, 1).Offset(width)
			if u == avx512 {
				k := K()
				greater(next, v, k)
				KORW(k, foundMask, foundMask)
			} else {
				greater(next, v, v)
				VPOR(v, found, found)
			}
		})
		if u == avx512 {
			VPMOVM2D(foundMask, found)
		}
		finish(u.signs(4, found))
	})
}

// straySpans returns zero only if every span lies within [0, limit].
func straySpans(u unit) {
	u.kernel("straySpans", "func(starts, sizes []byte, width int, limit int64) int")
	specialise("width", offsetWidths, func(width int) {
		starts, sizes, limit, signs := base("starts"), base("sizes"), u.broadcast(width, argument("limit")), u.zero()
		u.eachVector("starts", func(i GPVirtual) {
			start, size, room := u.load(indexed(starts, i, 1)), u.load(indexed(sizes, i, 1)), u.vector()
			subtract(width)(start, limit, room)
			u.or(room, start, start)
			subtract(width)(size, room, room)
			u.or(size, start, start)
			u.or(room, start, start)
			u.or(start, signs, signs)
		})
		finish(u.signs(width, signs))
	})
}

// minMax leaves a vector of minima and one of maxima in bounds. XOR with bias makes
// unsigned values compare as signed ones.
func minMax(u unit) {
	u.kernel("minMax", "func(bounds, s []byte, width int, bias uint64)")
	specialise("width", []int{4, 8, 2, 1}, func(width int) {
		s, bias := base("s"), u.broadcast(width, argument("bias"))
		// Two pairs of bounds hide the latency of the comparison.
		var low, high [2]VecVirtual
		for j := range low {
			low[j], high[j] = u.vector(), u.vector()
			u.xor(at(s, 0), bias, low[j])
			u.move(low[j], high[j])
		}
		repeat(length("s"), 2*u.size, func(i GPVirtual, _, _ LabelRef) {
			for j := range low {
				v := u.vector()
				u.xor(indexed(s, i, 1).Offset(j*u.size), bias, v)
				u.widen(width, low[j], high[j], v, v)
			}
		})
		u.widen(width, low[0], high[0], low[1], high[1])
		u.xor(bias, low[0], low[0])
		u.xor(bias, high[0], high[0])
		u.move(low[0], at(base("bounds"), 0))
		u.move(high[0], at(base("bounds"), u.size))
		finish()
	})
}

// widen lowers low to newLow and raises high to newHigh, lane by lane.
func (u unit) widen(width int, low, high, newLow, newHigh VecVirtual) {
	if u == avx512 || width < 8 {
		byWidth(width, VPMINSB, VPMINSW, VPMINSD, VPMINSQ)(newLow, low, low)
		byWidth(width, VPMAXSB, VPMAXSW, VPMAXSD, VPMAXSQ)(newHigh, high, high)
		return
	}
	beyond := u.vector()
	VPCMPGTQ(newLow, low, beyond)
	VBLENDVPD(beyond, newLow, low, low)
	VPCMPGTQ(high, newHigh, beyond)
	VBLENDVPD(beyond, newHigh, high, high)
}

func offsetLengths(u unit) {
	u.kernel("offsetLengths", "func(dst, offsets []byte, width int)")
	specialise("width", offsetWidths, func(width int) {
		dst, offsets := base("dst"), base("offsets")
		u.eachVector("dst", func(i GPVirtual) {
			v := u.load(indexed(offsets, i, 1).Offset(width))
			subtract(width)(indexed(offsets, i, 1), v, v)
			u.move(v, indexed(dst, i, 1))
		})
		finish()
	})
}

func shiftOffsets(u unit) {
	u.kernel("shiftOffsets", "func(dst, src []byte, width int, amount int64)")
	specialise("width", offsetWidths, func(width int) {
		dst, src, amount := base("dst"), base("src"), u.broadcast(width, argument("amount"))
		u.eachVector("dst", func(i GPVirtual) {
			v := u.vector()
			add(width)(indexed(src, i, 1), amount, v)
			u.move(v, indexed(dst, i, 1))
		})
		finish()
	})
}

func runningSum(u unit) {
	u.kernel("runningSum", "func(s []byte, width int)")
	specialise("width", offsetWidths, func(width int) {
		s, carried, zero := base("s"), u.zero(), u.zero()
		// lastLane is the permutation that repeats the last lane.
		top := int64(u.size/4 - 1)
		lastLane := u.broadcast(8, constant(top<<32|(top+1-int64(width/4))))
		u.eachVector("s", func(i GPVirtual) {
			v, total := u.load(indexed(s, i, 1)), u.vector()
			u.sumWithin(width, v, zero)
			VPERMD(v, lastLane, total)
			add(width)(carried, v, v)
			add(width)(total, carried, carried)
			u.move(v, indexed(s, i, 1))
		})
		finish()
	})
}

// sumWithin adds to each lane of v all those before it.
func (u unit) sumWithin(width int, v, zero VecVirtual) {
	shifted := u.vector()
	for distance := width; distance < u.size; distance *= 2 {
		switch {
		case u == avx512:
			VALIGND(U8(16-distance/4), zero, v, shifted)
		case distance < 16:
			VPSLLDQ(U8(distance), v, shifted)
		default: // The low half's total goes to every lane of the high half.
			VPSHUFD(byWidth[U8](width, 0, 0, 0xff, 0xee), v, shifted)
			VPERM2I128(U8(0x08), shifted, shifted, shifted)
		}
		add(width)(shifted, v, v)
	}
}

// narrow keeps the low half of each 8-byte value.
func narrow(u unit) {
	u.kernel("narrow", "func(dst, src []byte)")
	dst, src := base("dst"), base("src")
	u.eachVector("dst", func(i GPVirtual) {
		v, next := u.load(indexed(src, i, 2)), u.load(indexed(src, i, 2).Offset(u.size))
		if u == avx512 {
			VPMOVQD(v, v.AsY())
			VPMOVQD(next, next.AsY())
			VINSERTI64X4(U8(1), next.AsY(), v, v)
		} else {
			VSHUFPS(U8(0x88), next, v, v)
			VPERMQ(U8(0xd8), v, v)
		}
		u.move(v, indexed(dst, i, 1))
	})
	finish()
}
