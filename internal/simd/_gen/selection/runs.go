package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	runSize = 16

	// runsAhead is how many runs early a run's memory is asked for.
	runsAhead = 16
)

// copyBytes copies a fixed number of bytes, a power of two from 16.
func copyBytes(u unit, from, to Mem, size int) {
	for done := 0; done < size; done += u.size {
		v := u.vector()
		switch min(size, u.size) {
		case 16:
			VMOVDQU(from, v.AsX())
			VMOVDQU(v.AsX(), to)
		case 32:
			VMOVDQU(from.Offset(done), v.AsY())
			VMOVDQU(v.AsY(), to.Offset(done))
		default:
			VMOVDQU64(from.Offset(done), v)
			VMOVDQU64(v, to.Offset(done))
		}
	}
}

// laterStart returns the start of the run that is runsAhead after the one at
// byte i, or of that one itself near the end.
func laterStart(runs, i GPVirtual) GPVirtual {
	later := GP64()
	LEAQ(at(i, runsAhead*runSize), later)
	CMPQ(later, inMemory(Param("runs").Len()))
	CMOVQGE(i, later)
	MOVQ(indexed(runs, later, 1), later)
	return later
}

// copyRuns copies each run in whole steps, so that a short one takes no branch.
// It stops at the first run whose last step could leave src or dst.
func copyRuns(u unit) {
	u.kernel("copyRuns", "func(dst, src []byte, width int, runs []byte, step int) (done, written int)")
	specialise("step", []int{32, 64, 128, 256}, func(step int) {
		dst, src, width, runs := base("dst"), base("src"), argument("width"), base("runs")
		srcLimit, dstLimit := length("src"), length("dst")
		SUBQ(U32(step), srcLimit)
		LEAQ(indexed(dst, dstLimit, 1).Offset(-step), dstLimit)
		done := repeat(inMemory(Param("runs").Len()), runSize, func(i GPVirtual, _, done LabelRef) {
			from, size, after := copyOf(indexed(runs, i, 1)), copyOf(indexed(runs, i, 1).Offset(8)), GP64()
			IMULQ(width, from)
			IMULQ(width, size)
			CMPQ(size, srcLimit)
			JGT(done)
			SUBQ(from, size)
			LEAQ(indexed(dst, size, 1), after)
			CMPQ(after, dstLimit)
			JGT(done)
			ADDQ(src, from)

			later := laterStart(runs, i)
			IMULQ(width, later)
			ADDQ(src, later)
			k := constant(0)
			doWhileBelow(k, step, size, func() {
				for line := 0; line < step; line += 64 {
					PREFETCHT0(indexed(later, k, 1).Offset(line))
				}
				copyBytes(u, indexed(from, k, 1), indexed(dst, k, 1), step)
			})
			PREFETCHT0(indexed(later, k, 1).Offset(-1))
			MOVQ(after, dst)
		})
		SHRQ(U8(4), done)
		SUBQ(base("dst"), dst)
		finish(done, dst)
	})
}

// copyOffsetRuns copies the offsets that end each row of each run, shifted to
// follow on from total, and notes what each run spans. It stops at the first
// run whose last step could leave src. The sign of faults is set if a span is
// not within [0, limit], or the total overflows.
func copyOffsetRuns(u unit) {
	const step = 64
	u.kernel("copyOffsetRuns", "func(dst, spans, src []byte, width int, runs []byte, limit, total int64) (done, written int, newTotal, faults int64)")
	specialise("width", offsetWidths, func(width int) {
		dst, spans, src, runs, total, faults := base("dst"), base("spans"), base("src"), base("runs"), argument("total"), constant(0)
		loadOffset := byWidth(width, nil, nil, MOVLQSX, MOVQ)
		done := repeat(inMemory(Param("runs").Len()), runSize, func(i GPVirtual, _, done LabelRef) {
			from, size, start, end := copyOf(indexed(runs, i, 1)), copyOf(indexed(runs, i, 1).Offset(8)), GP64(), GP64()
			IMUL3Q(U8(width), size, end)
			ADDQ(U8(step+width), end)
			CMPQ(end, inMemory(Param("src").Len()))
			JGT(done)
			loadOffset(indexed(src, from, width), start)
			loadOffset(indexed(src, size, width), end)
			MOVQ(start, indexed(spans, i, 1))
			MOVQ(end, indexed(spans, i, 1).Offset(8))
			SUBQ(from, size)
			LEAQ(indexed(src, from, width), from)

			scratch := argument("limit")
			SUBQ(end, scratch)
			ORQ(start, scratch)
			ORQ(end, scratch)
			SUBQ(start, end)
			ORQ(end, scratch)
			NEGQ(start)
			ADDQ(total, start)
			shift := u.broadcast(width, start)
			ADDQ(end, total)
			ORQ(total, scratch)
			ORQ(scratch, faults)

			later := laterStart(runs, i)
			LEAQ(indexed(src, later, width), later)
			k := constant(0)
			doWhileBelow(k, step/width, size, func() {
				PREFETCHT0(indexed(later, k, width))
				for j := 0; j < step; j += u.size {
					v := u.vector()
					add(width)(indexed(from, k, width).Offset(width+j), shift, v)
					u.move(v, indexed(dst, k, width).Offset(j))
				}
			})
			PREFETCHT0(indexed(later, k, width))
			LEAQ(indexed(dst, size, width), dst)
		})
		SHRQ(U8(4), done)
		SUBQ(base("dst"), dst)
		finish(done, dst, total, faults)
	})
}

// expandRuns touches only the bytes that it moves. It stops at the first run
// that would leave src or dst.
func expandRuns() {
	u := avx512
	u.kernel("expandRuns", "func(dst, src []byte, width int, runs []byte) (done, read int)")
	dst, src, width, runs, srcEnd, ones := base("dst"), base("src"), argument("width"), base("runs"), length("src"), constant(-1)
	ADDQ(src, srcEnd)
	done := repeat(length("runs"), runSize, func(i GPVirtual, _, done LabelRef) {
		to, size, after := copyOf(indexed(runs, i, 1)), copyOf(indexed(runs, i, 1).Offset(8)), GP64()
		IMULQ(width, to)
		IMULQ(width, size)
		CMPQ(size, inMemory(Param("dst").Len()))
		JHI(done)
		SUBQ(to, size)
		LEAQ(indexed(src, size, 1), after)
		CMPQ(after, srcEnd)
		JHI(done)
		ADDQ(dst, to)

		whole, rest := newLabel("whole"), newLabel("rest")
		Label(whole)
		CMPQ(size, U8(64))
		JLE(LabelRef(rest))
		copyBytes(u, at(src, 0), at(to, 0), 64)
		ADDQ(U8(64), src)
		ADDQ(U8(64), to)
		SUBQ(U8(64), size)
		JMP(LabelRef(whole))

		Label(rest)
		k, v := K(), u.vector()
		BZHIQ(size, ones, size)
		KMOVQ(size, k)
		VMOVDQU8_Z(at(src, 0), k, v)
		VMOVDQU8(v, k, at(to, 0))
		MOVQ(after, src)
	})
	SHRQ(U8(4), done)
	SUBQ(base("src"), src)
	finish(done, src)
}
