package simd

import (
	"encoding/binary"
	"math/bits"
)

// The kernels in this file test many short strings at once. String i is the
// bytes from starts[i] to ends[i], and bit i of live says whether it is still in
// the running.

// A Probe tests the byte at Offset from some position: the bits of it that are
// in Mask must equal Value.
type Probe struct {
	Offset      int32
	Mask, Value byte
}

// FindProbes sets bit p of dst if all probes hold at position p of data, and
// reports whether it set any. There must be a probe, and data must reach
// 64*len(dst) bytes past the greatest offset.
func FindProbes(dst []uint64, data []byte, probes []Probe) bool {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	var anyFound uint64
	for w := range dst {
		found := ^uint64(0)
		for i := 0; i < len(probes) && found != 0; i++ {
			mask, value := uint64(probes[i].Mask)*ones, uint64(probes[i].Value)*ones
			window := data[64*w+int(probes[i].Offset):][:64]
			var equal uint64
			for k := 0; k < 64; k += 8 {
				x := binary.LittleEndian.Uint64(window[k:])&mask ^ value
				zero := ^(x&low7 + low7 | x | low7)
				// The product gathers the top bit of each byte in the top byte.
				equal = equal>>8 | zero*0x0002040810204081&(0xff<<56)
			}
			found &= equal
		}
		dst[w] = found
		anyFound |= found
	}
	return anyFound != 0
}

// SpansSized sets bit i of live if string i has from least to most bytes, and
// clears the other bits of the words that it touches.
func SpansSized(live []uint64, starts, ends []int32, least, most int32) {
	for w := 0; 64*w < len(starts); w++ {
		group := starts[64*w : min(64*w+64, len(starts))]
		groupEnds := ends[64*w:][:len(group)]
		var outside uint64
		for i := len(group) - 1; i >= 0; i-- {
			excess := uint64(uint32(most-least)) - uint64(uint32(groupEnds[i]-group[i]-least))
			outside = outside<<1 | excess>>63
		}
		live[w] = ^outside & (1<<len(group) - 1)
	}
}

// KeepWords keeps the live strings for which the 8 bytes at at[i]+shift, under
// mask, equal value. For a live string those bytes must lie in data.
func KeepWords(live []uint64, data []byte, at []int32, shift int32, mask, value uint64) {
	for w, rows := range live {
		var differ uint64
		for ; rows != 0; rows &= rows - 1 {
			if binary.LittleEndian.Uint64(data[at[64*w+bits.TrailingZeros64(rows)]+shift:])&mask != value {
				differ |= rows & -rows
			}
		}
		live[w] &^= differ
	}
}

// KeepMarked keeps the live strings for which marks has a bit set at a position
// from from[i]+skip to ends[i]-room, and stores the first such position in
// found[i]. Marks must reach 8 bytes past the bit for any end. Found may be from.
func KeepMarked(live []uint64, found, from, ends []int32, marks []byte, skip, room int32) {
	for w, rows := range live {
		var missed uint64
		for ; rows != 0; rows &= rows - 1 {
			i := 64*w + bits.TrailingZeros64(rows)
			at, last := from[i]+skip, ends[i]-room
			for step := int32(markStep); step == markStep && at <= last; at += step {
				step = int32(bits.TrailingZeros64(binary.LittleEndian.Uint64(marks[at>>3:])>>(at&7) | 1<<markStep))
			}
			if found[i] = at; at > last {
				missed |= rows & -rows
			}
		}
		live[w] &^= missed
	}
}

// markStep is how many bits an 8-byte load is sure to hold from any bit on.
const markStep = 56
