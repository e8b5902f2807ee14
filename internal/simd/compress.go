package simd

import (
	"encoding/binary"
	"math/bits"
)

// MaxLane is the widest value, in bytes, that [Compress], [Expand] and [Gather]
// move. They take every power of two up to it.
const MaxLane = 32

// IsLane reports whether values of the given width are moved as one piece.
func IsLane(width int) bool { return 0 < width && width <= MaxLane && width&(width-1) == 0 }

// The wide lanes are structs because the compiler keeps those in registers.
type (
	lane16 struct{ a, b uint64 }
	lane32 struct{ a, b, c, d uint64 }
)

// Compress fills dst with the values of src that mask selects. It needs
// [Slack].
func Compress(dst, src []byte, width int, mask []uint64) {
	switch width {
	case 1:
		compressLanes[uint8](dst, src, mask)
	case 2:
		compressLanes[uint16](dst, src, mask)
	case 4:
		compressLanes[uint32](dst, src, mask)
	case 8:
		compressLanes[uint64](dst, src, mask)
	case 16:
		compressLanes[lane16](dst, src, mask)
	default:
		compressLanes[lane32](dst, src, mask)
	}
}

func compressLanes[T any](dstBytes, srcBytes []byte, mask []uint64) {
	dst, src, k := recast[T](dstBytes), recast[T](srcBytes), 0
	for i, word := range mask {
		block := src[min(i*64, len(src)):]
		if word == allBits {
			k += copy(dst[k:], block[:64])
			continue
		}
		for ; word != 0; word &= word - 1 {
			dst[k] = block[bits.TrailingZeros64(word)]
			k++
		}
	}
}

// CompressBits fills dst with the bits of src, from offset, that mask selects.
// It clears the rest of the last byte, and needs [Slack].
func CompressBits(dst, src []byte, offset int, mask []uint64) {
	dst = withSlack(dst)
	var pending uint64 // the start of the next word of dst
	filled := 0
	for i, word := range mask {
		if word == 0 {
			continue
		}
		kept := extractBits(loadBits(src, offset+i*64), word)
		pending |= kept << (filled & 63)
		if total := filled + bits.OnesCount64(word); total < 64 {
			filled = total
		} else {
			binary.LittleEndian.PutUint64(dst, pending)
			dst, pending, filled = dst[8:], kept>>1>>(63-filled&63), total-64
		}
	}
	binary.LittleEndian.PutUint64(dst, pending)
}

// extractBits packs the bits of word that mask selects, like x86's PEXT. It
// visits only the rarer value, which in a validity bitmap is rare indeed.
func extractBits(word, mask uint64) uint64 {
	if mask == allBits {
		return word
	}
	var packed uint64
	rare := word & mask
	if n := bits.OnesCount64(mask); 2*bits.OnesCount64(rare) > n {
		packed, rare = lowBits(n), rare^mask
	}
	for ; rare != 0; rare &= rare - 1 {
		packed ^= 1 << (bits.OnesCount64(mask&(rare-1)&^rare) & 63)
	}
	return packed
}

// CompressOffsets fills dst with the offsets, from zero, of the rows that mask
// selects. It reports whether the old ones ascend from zero or more, and needs
// [Slack].
func CompressOffsets[T Offset](dst, offsets []T, mask []uint64) bool {
	dst[0] = 0
	var sum T
	k := 1
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			row := i*64 + bits.TrailingZeros64(word)
			sum += offsets[row+1] - offsets[row]
			dst[k] = sum
			k++
		}
	}
	return offsets[0] >= 0 && Ascending(offsets)
}

// CompressEdges fills dst with the stretches of set bits in mask, mapped
// through offsets, and returns how many there are. It needs [Slack].
func CompressEdges[T Offset](dst []Run, offsets []T, mask []uint64) int {
	edges, k := recast[int64](dst), 0
	var carry uint64
	for i, word := range mask {
		for changes := word ^ (word<<1 | carry); changes != 0; changes &= changes - 1 {
			edges[k] = int64(offsets[i*64+bits.TrailingZeros64(changes)])
			k++
		}
		carry = word >> 63
	}
	if carry != 0 {
		edges[k] = int64(offsets[len(mask)*64])
	}
	return (k + 1) / 2
}
