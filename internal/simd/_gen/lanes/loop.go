package main

import (
	"github.com/broadhead-go/broadhead/internal/simd/_gen/family"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A step is one pair of vectors. A turn of the loop covers a whole number of
// bytes of the bitmap, which takes two steps when a vector has four lanes.
type step struct {
	a, b  reg.VecVirtual
	bits  Mem // this turn's part of the bitmap
	index int // within the turn
}

// A body returns the values and the flags to store for a step. Either may be nil.
type body func(s step) (values, flags reg.Register)

// kernel emits the loop that all operations share. See laneKernel in package
// simd for its contract.
func kernel(name string, m machine, op operation) {
	family.Kernel(name, "func(out *byte, bits *uint64, a, b *byte, repeated, rows int)")
	out, bits := Load(Param("out"), GP64()), Load(Param("bits"), GP64())
	rows, repeated := Load(Param("rows"), GP64()), Load(Param("repeated"), GP64())

	// Room for one aligned vector per operand.
	spare := GP64()
	LEAQ(AllocLocal(3*m.vectorBytes).Offset(m.vectorBytes-1), spare)
	ANDQ(I8(-m.vectorBytes), spare)
	a := newOperand(m, "a", repeated, 1, Mem{Base: spare})
	b := newOperand(m, "b", repeated, 2, Mem{Base: spare, Disp: m.vectorBytes})

	work := op.prepare(m)
	Label("loop")
	var flags []reg.Register
	for i := range m.rowsPerTurn() / m.lanes() {
		values, stepFlags := work(step{a.next(m), b.next(m), Mem{Base: bits}, i})
		if values != nil {
			m.move(values, Mem{Base: out})
			ADDQ(U8(m.vectorBytes), out)
		}
		if stepFlags != nil {
			flags = append(flags, stepFlags)
		}
	}
	if flags != nil {
		m.storeFlags(flags, Mem{Base: bits})
	}
	ADDQ(U8(m.rowsPerTurn()/8), bits)
	SUBQ(U8(m.rowsPerTurn()), rows)
	JG(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// An operand is read a vector at a time. A repeated one is spread over a vector
// on the stack and has a stride of zero, so one loop serves all four pairings.
type operand struct{ pointer, stride, ahead reg.Register }

// readAhead is how far ahead an operand is prefetched: a page, since the
// processor's own prefetching stops at the end of each. It takes 5 to 10% off the CASE
// benchmark, and half as far takes nothing.
const readAhead = 4096

func newOperand(m machine, name string, repeated reg.Register, bit uint32, spare Mem) operand {
	o := operand{Load(Param(name), GP64()), GP64(), GP64()}
	MOVQ(U32(m.vectorBytes), o.stride)
	MOVQ(U32(readAhead), o.ahead)
	TESTQ(U32(bit), repeated)
	JZ(LabelRef(name + "Ready"))
	m.move(m.broadcast(Mem{Base: o.pointer}), spare)
	LEAQ(spare, o.pointer)
	XORQ(o.stride, o.stride)
	XORQ(o.ahead, o.ahead)
	Label(name + "Ready")
	return o
}

func (o operand) next(m machine) reg.VecVirtual {
	v := m.vector()
	m.move(Mem{Base: o.pointer}, v)
	PREFETCHT0(Mem{Base: o.pointer, Index: o.ahead, Scale: 1})
	ADDQ(o.stride, o.pointer)
	return v
}
