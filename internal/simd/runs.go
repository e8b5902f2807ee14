package simd

import "encoding/binary"

// CopyRuns fills dst with the given runs of src, whose values are width bytes
// each. It needs [Slack].
func CopyRuns(dst, src []byte, width int, runs []Run) {
	for _, run := range runs {
		dst = dst[copy(dst, src[int(run.Start)*width:int(run.End)*width]):]
	}
}

// bitsPerStep is the most bits that an eight-byte load or store covers at any
// bit offset.
const bitsPerStep = 56

// CopyBitRuns fills dst with the given runs of the bits of src from offset. It
// clears the rest of the last byte, and needs [Slack].
func CopyBitRuns(dst, src []byte, offset int, runs []Run) {
	dst = withSlack(dst)
	var pending uint64 // the start of the next byte of dst
	filled := 0
	for _, run := range runs {
		for at, end := offset+int(run.Start), offset+int(run.End); at < end; at += bitsPerStep {
			n := min(end-at, bitsPerStep)
			pending |= loadBits(src, at) & lowBits(n) << (filled & 7)
			binary.LittleEndian.PutUint64(dst, pending)
			filled += n
			dst, pending, filled = dst[filled>>3:], pending>>(filled&56), filled&7
		}
	}
}

// CopyOffsetRuns is like [GatherOffsets] for runs of rows, with one span for
// each run. It needs [Slack].
func CopyOffsetRuns[T Offset](dst []T, spans []Run, offsets []T, runs []Run, limit int64) int64 {
	dst[0] = 0
	var total, signs int64
	rest := dst[1:]
	for i, run := range runs {
		start, end := int64(offsets[run.Start]), int64(offsets[run.End])
		shift := T(total - start)
		for j, offset := range offsets[run.Start+1 : run.End+1] {
			rest[j] = offset + shift
		}
		rest = rest[run.End-run.Start:]
		total += end - start
		signs |= start | end | (end - start) | (limit - end) | total
		spans[i] = Run{start, end}
	}
	// A decrease inside a run survives the shift, unless the sum overflowed.
	if int64(T(total)) == total && !Ascending(dst) {
		return -1
	}
	return total | signs>>63
}
