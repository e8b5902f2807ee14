// Package fused evaluates trees of operations on booleans and machine numbers.
//
// A tree runs from top to bottom on one piece of the rows at a time, so that
// what it computes on the way stays in the cache and only its inputs
// and its result touch memory. Every operation works on all the rows of a piece.
// It is also told which rows matter, and may fail only for those: that is what
// lets a CASE compute its branches in full and blend them.
package fused

import (
	"sync"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
)

// pieceRows makes a register of 64-bit values 64 KiB. With an eighth of that,
// which would suit the first-level cache, the CASE benchmark takes 1.4 times as
// long: memory delivers far less in short bursts.
const (
	pieceRows  = 8192
	pieceWords = pieceRows / 64
)

// A Vector holds a value for each row.
type Vector struct {
	Data  []byte     // numbers; within a tree, a lone one stands for every row
	Bits  bitset.Set // booleans
	Valid bitset.Set // nil if no row is null
}

// An Expr is a tree of operations. It is safe for concurrent use.
type Expr interface {
	// eval gives dst the value of the current piece. It is arbitrary outside rows,
	// and so are its bits past the piece's end.
	eval(m *machine, rows bitset.Set, dst *register)
}

// A Failure is an operation that has no result in some row.
type Failure struct {
	Row int
	Err error
}

// A machine is the state of one run.
type machine struct {
	inputs              []Vector
	start, count, words int // the current piece: its first row, its rows, and their words
	failure             *Failure

	registers []*register // a stack, of which depth are in use
	depth     int
	spare     [][]byte // room for numbers that no register has
	output    register // its room is the result's
}

// A register holds a value, which lies in its own room or in an input.
type register struct {
	Vector
	room Vector // has Data only once numbers are written
}

var machines = sync.Pool{New: func() any { return new(machine) }}

// Run evaluates e, whose result is of the given kind, over n rows of inputs. It
// fills either out.Data or out.Bits, and fills out.Valid or makes it nil. Only the
// active rows, or all if that is nil, can fail; the values of the others are arbitrary.
func Run(e Expr, kind Kind, inputs []Vector, n int, active bitset.Set, out *Vector) *Failure {
	m := machines.Get().(*machine)
	m.inputs = inputs
	hasNulls := false
	for m.start = 0; m.start < n && m.failure == nil; m.start += pieceRows {
		m.count = min(pieceRows, n-m.start)
		m.words = bitset.Words(m.count)
		m.piece(&m.output.room, out, kind)
		m.runPiece(e, kind, m.pieceOfSet(active))
		hasNulls = hasNulls || m.output.Valid != nil
	}
	if !hasNulls {
		out.Valid = nil
	}
	failure := m.failure
	m.release()
	return failure
}

// release puts m back in its pool, where it must not keep any array alive.
func (m *machine) release() {
	m.inputs, m.failure, m.output = nil, nil, register{}
	for _, r := range m.registers {
		r.Vector = Vector{}
	}
	machines.Put(m)
}

func (m *machine) runPiece(e Expr, kind Kind, active bitset.Set) {
	rows, result, out := m.push().room.Bits, &m.output, &m.output.room
	rows.Fill(m.count)
	rows.Keep(active)
	e.eval(m, rows, result)
	m.pop(1)

	if kind == Bool {
		copy(out.Bits, result.Bits)
		out.Bits.Trim(m.count)
	} else if &result.Data[0] != &out.Data[0] {
		m.settle(result, kind)
	}
	if result.Valid == nil {
		out.Valid.Fill(m.count)
	} else {
		copy(out.Valid, result.Valid)
		out.Valid.Trim(m.count)
	}
}

// settle copies the numbers of r into its room, repeating a lone one.
func (m *machine) settle(r *register, kind Kind) {
	data := m.roomFor(r, kind)
	for done := copy(data, r.Data); done < len(data); {
		done += copy(data[done:], data[:done])
	}
	r.Data = data
}

// piece points dst at the part of v that covers the current piece.
func (m *machine) piece(dst, v *Vector, kind Kind) {
	width := kind.Width()
	dst.Data = v.Data[m.start*width:][:m.count*width]
	dst.Bits, dst.Valid = m.pieceOfSet(v.Bits), m.pieceOfSet(v.Valid)
}

func (m *machine) pieceOfSet(s bitset.Set) bitset.Set {
	if s == nil {
		return nil
	}
	return s[m.start/64:][:m.words]
}

// push returns an unused register.
func (m *machine) push() *register {
	if m.depth == len(m.registers) {
		m.grow()
	}
	r := m.registers[m.depth]
	r.room.Bits, r.room.Valid = r.room.Bits[:m.words], r.room.Valid[:m.words]
	m.depth++
	return r
}

func (m *machine) grow() {
	m.registers = append(m.registers, &register{room: Vector{Bits: make(bitset.Set, pieceWords), Valid: make(bitset.Set, pieceWords)}})
}

func (m *machine) pop(n int) {
	for _, r := range m.registers[m.depth-n : m.depth] {
		if r.room.Data != nil {
			m.spare, r.room.Data = append(m.spare, r.room.Data), nil
		}
	}
	m.depth -= n
}

// roomFor returns where r keeps numbers. Handing that out late and taking it back
// early lets a chain of any length work in the same few blocks.
func (m *machine) roomFor(r *register, kind Kind) []byte {
	if last := len(m.spare) - 1; r.room.Data == nil && last >= 0 {
		r.room.Data, m.spare = m.spare[last], m.spare[:last]
	} else if r.room.Data == nil {
		r.room.Data = make([]byte, 8*pieceRows)
	}
	return r.room.Data[:m.count*kind.Width()]
}

// operand pushes a register and evaluates e into it.
func (m *machine) operand(e Expr, rows bitset.Set) *register {
	r := m.push()
	e.eval(m, rows, r)
	return r
}

// fullOperand is like operand, but never gives a lone value.
func (m *machine) fullOperand(e Expr, kind Kind, rows bitset.Set) *register {
	r := m.operand(e, rows)
	if len(r.Data) < m.count*kind.Width() {
		m.settle(r, kind)
	}
	return r
}

// takeNumbers prepares r for numbers that are null where either operand is.
func (m *machine) takeNumbers(r *register, kind Kind, xValid, yValid bitset.Set) {
	r.Data, r.Valid = m.roomFor(r, kind), r.room.Valid.Both(xValid, yValid)
}

// takeBits is like takeNumbers, for booleans.
func (r *register) takeBits(xValid, yValid bitset.Set) {
	r.Bits, r.Valid = r.room.Bits, r.room.Valid.Both(xValid, yValid)
}
