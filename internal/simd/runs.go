package simd

import "encoding/binary"

// The kernels in this file copy a short run as a whole step of fixed size, which
// saves a call and a branch on its length. They stop at a run that lies within
// a step of the end of a buffer; that one is copied exactly, and they resume.

// maxStep is the largest step, in bytes.
const maxStep = 256

// CopyRuns fills dst with the given runs of src, whose values are width bytes
// each. It needs [Slack].
func CopyRuns(dst, src []byte, width int, runs []Run) {
	if len(runs) <= 1 {
		for _, run := range runs {
			copy(dst, src[int(run.Start)*width:int(run.End)*width])
		}
		return
	}
	if len(src) < maxStep && len(runs) > 16 {
		// Every run of a repeated constant would be near the end.
		var padded [2 * maxStep]byte
		copy(padded[:], src)
		src = padded[:]
	}
	level, step := Active(), stepFor(len(dst)/len(runs))
	for dst = withSlack(dst); ; runs = runs[1:] {
		var done, written int
		switch level {
		case AVX512:
			done, written = copyRunsAVX512(dst, src, width, recast[byte](runs), step)
		case AVX2:
			done, written = copyRunsAVX2(dst, src, width, recast[byte](runs), step)
		default:
			done, written = copyRunsPortable(dst, src, width, runs)
		}
		if runs = runs[done:]; len(runs) == 0 {
			return
		}
		dst = dst[written:]
		dst = dst[copy(dst, src[int(runs[0].Start)*width:int(runs[0].End)*width]):]
	}
}

// stepFor returns a step that covers most runs of the given mean size.
func stepFor(meanSize int) int {
	step := 32
	for step < maxStep && step < 3*meanSize {
		step *= 2
	}
	return step
}

func copyRunsPortable(dst, src []byte, width int, runs []Run) (done, written int) {
	const step = 64
	for i, run := range runs {
		start, end := int(run.Start)*width, int(run.End)*width
		switch {
		case end-start > step:
			copy(dst[written:], src[start:end])
		case start+step > len(src):
			return i, written
		default:
			to, from := (*[step]byte)(dst[written:]), (*[step]byte)(src[start:])
			// The compiler copies these sizes inline, but calls memmove for more.
			*(*[16]byte)(to[0:]) = [16]byte(from[0:])
			*(*[16]byte)(to[16:]) = [16]byte(from[16:])
			*(*[16]byte)(to[32:]) = [16]byte(from[32:])
			*(*[16]byte)(to[48:]) = [16]byte(from[48:])
		}
		written += end - start
	}
	return len(runs), written
}

// CopyBitRuns fills dst with the given runs of the bits of src from offset. It
// clears the rest of the last byte, and needs [Slack].
func CopyBitRuns(dst, src []byte, offset int, runs []Run) {
	dst = withSlack(dst)
	if Active() == Portable {
		copyBitRunsPortable(dst, 0, src, offset, runs)
		return
	}
	for done, written := 0, 0; ; runs = runs[1:] {
		done, written = copyBitRunsBMI2(dst, written, src, offset, recast[byte](runs))
		if runs = runs[done:]; len(runs) == 0 {
			return
		}
		written = copyBitRunsPortable(dst, written, src, offset, runs[:1])
	}
}

// copyBitRunsPortable appends to the bits written so far, and returns their new
// number.
func copyBitRunsPortable(dst []byte, written int, src []byte, offset int, runs []Run) int {
	const step = 56 // the most bits that eight bytes cover at any bit offset
	pending := uint64(dst[written>>3]) & lowBits(written&7)
	for _, run := range runs {
		for at, end := offset+int(run.Start), offset+int(run.End); at < end; at += step {
			var word uint64
			if from := src[at>>3:]; len(from) >= 8 {
				word = binary.LittleEndian.Uint64(from)
			} else {
				word = loadShort(from)
			}
			n := min(end-at, step)
			pending |= word >> (at & 7) & lowBits(n) << (written & 7)
			binary.LittleEndian.PutUint64(dst[written>>3:], pending)
			pending >>= (written&7 + n) & 56
			written += n
		}
	}
	return written
}

// CopyOffsetRuns is like [GatherOffsets] for runs of rows, with one span for
// each run. It needs [Slack].
func CopyOffsetRuns[T Offset](dst []T, spans []Run, offsets []T, runs []Run, limit int64) int64 {
	c := offsetCopier[T]{dst: withSlack(dst), spans: spans, offsets: offsets, limit: limit}
	dst[0] = 0
	// A decrease inside a run survives the shift, so it shows in dst. That is
	// checked in blocks, while it is in the cache.
	const runsPerBlock = 256
	ascending := true
	for ; len(runs) > 0; runs = runs[min(len(runs), runsPerBlock):] {
		first := c.written
		c.copyAll(runs[:min(len(runs), runsPerBlock)])
		ascending = ascending && Ascending(dst[first:c.written+1])
	}
	if overflowed := int64(T(c.total)) != c.total; c.faults < 0 || !ascending && !overflowed {
		return -1
	}
	return c.total
}

type offsetCopier[T Offset] struct {
	dst, offsets []T
	spans        []Run // those still to fill
	limit, total int64
	written      int
	faults       int64 // negative after a bad span
}

func (c *offsetCopier[T]) copyAll(runs []Run) {
	level, width, src := Active(), widthOf[T](), recast[byte](c.offsets)
	if level == Portable {
		c.copyPortable(runs)
		return
	}
	for ; ; runs = runs[1:] {
		var done, written int
		var faults int64
		dst, spans := recast[byte](c.dst[c.written+1:]), recast[byte](c.spans[:len(runs)])
		if level == AVX512 {
			done, written, c.total, faults = copyOffsetRunsAVX512(dst, spans, src, width, recast[byte](runs), c.limit, c.total)
		} else {
			done, written, c.total, faults = copyOffsetRunsAVX2(dst, spans, src, width, recast[byte](runs), c.limit, c.total)
		}
		c.written, c.spans, c.faults = c.written+written/width, c.spans[done:], c.faults|faults
		if runs = runs[done:]; len(runs) == 0 {
			return
		}
		c.copyPortable(runs[:1])
	}
}

func (c *offsetCopier[T]) copyPortable(runs []Run) {
	const step = 8
	total, written := c.total, c.written
	for i, run := range runs {
		start, end := int64(c.offsets[run.Start]), int64(c.offsets[run.End])
		to, from, n := c.dst[written+1:], c.offsets[run.Start+1:], int(run.End-run.Start)
		shift, j := T(total-start), 0
		for ; j < n && j+step <= len(from); j += step {
			t, f := (*[step]T)(to[j:]), (*[step]T)(from[j:])
			t[0], t[1], t[2], t[3] = f[0]+shift, f[1]+shift, f[2]+shift, f[3]+shift
			t[4], t[5], t[6], t[7] = f[4]+shift, f[5]+shift, f[6]+shift, f[7]+shift
		}
		for ; j < n; j++ {
			to[j] = from[j] + shift
		}
		total, written = total+end-start, written+n
		c.faults |= start | end | (end - start) | (c.limit - end) | total
		c.spans[i] = Run{start, end}
	}
	c.total, c.written, c.spans = total, written, c.spans[len(runs):]
}
