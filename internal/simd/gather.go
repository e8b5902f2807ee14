package simd

// Gather fills dst with the values of src at positions.
func Gather(dst, src []byte, width int, positions []uint32) {
	switch width {
	case 1:
		gatherLanes[uint8](dst, src, positions)
	case 2:
		gatherLanes[uint16](dst, src, positions)
	case 4:
		gatherLanes[uint32](dst, src, positions)
	case 8:
		gatherLanes[uint64](dst, src, positions)
	case 16:
		gatherLanes[lane16](dst, src, positions)
	default:
		gatherLanes[lane32](dst, src, positions)
	}
}

func gatherLanes[T any](dstBytes, srcBytes []byte, positions []uint32) {
	dst, src := recast[T](dstBytes)[:len(positions)], recast[T](srcBytes)
	for i, p := range positions {
		dst[i] = src[p]
	}
}

// GatherBits fills dst with the bits of src at offset plus positions, and
// clears the rest of the last byte.
func GatherBits(dst, src []byte, offset int, positions []uint32) {
	done := 0
	if Active() >= AVX2 {
		done = gatherBitsBMI2(dst[:len(positions)/8], src, offset, positions)
	}
	for i := done; i < len(dst); i++ {
		var packed byte
		for j, p := range positions[i*8 : min(i*8+8, len(positions))] {
			at := uint(offset) + uint(p)
			packed |= src[at>>3] >> (at & 7) & 1 << (j & 7)
		}
		dst[i] = packed
	}
}

// GatherOffsets fills dst with the offsets, from zero, of the rows at
// positions, and spans with what each of them spanned. It returns their total
// length, which may not fit in T, or a negative number if a span is not within
// [0, limit].
func GatherOffsets[T Offset](dst []T, spans []Run, offsets []T, positions []uint32, limit int64) int64 {
	dst[0] = 0
	dst, spans = dst[1:][:len(positions)], spans[:len(positions)]
	var total, signs int64
	for i, p := range positions {
		start, end := int64(offsets[p]), int64(offsets[int(p)+1])
		total += end - start
		signs |= start | end | (end - start) | (limit - end) | total
		dst[i], spans[i] = T(total), Run{start, end}
	}
	return total | signs>>63
}
