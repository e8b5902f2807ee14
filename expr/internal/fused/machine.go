// Package fused evaluates trees of operations on booleans and machine numbers.
//
// A tree runs from top to bottom on one piece of the rows at a time, so that
// what it computes on the way stays in the first-level cache and only its inputs
// and its result touch memory. Every operation works on all the rows of a piece.
// It is also told which rows matter, and may fail only for those: that is what
// lets a CASE compute its branches in full and blend them.
package fused

import (
	"sync"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
)

// pieceRows makes a register of 64-bit values 8 KiB.
const (
	pieceRows  = 1024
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
	// eval returns the current piece, in the memory of dst or of an input. The
	// result is arbitrary outside rows, and so are its bits past the piece's end.
	eval(m *machine, rows bitset.Set, dst Vector) Vector
}

// A Failure is an operation that has no result in some row.
type Failure struct {
	Row int
	Err error
}

// A machine is the state of one run.
type machine struct {
	inputs       []Vector
	start, count int // the current piece
	failure      *Failure

	registers []*register // a stack, of which depth are in use
	depth     int
}

type register struct {
	data        [8 * pieceRows]byte
	bits, valid [pieceWords]uint64
}

var machines = sync.Pool{New: func() any { return new(machine) }}

// Run evaluates e, whose result is of the given kind, over n rows of inputs. It
// fills out.Valid and either out.Data or out.Bits. Only the active rows, or all
// if that is nil, can fail; the values of the others are arbitrary.
func Run(e Expr, kind Kind, inputs []Vector, n int, active bitset.Set, out Vector) *Failure {
	m := machines.Get().(*machine)
	m.inputs = inputs
	for m.start = 0; m.start < n && m.failure == nil; m.start += pieceRows {
		m.count = min(pieceRows, n-m.start)
		m.runPiece(e, kind, m.words(active), m.piece(out, kind))
	}
	failure := m.failure
	m.inputs, m.failure = nil, nil
	machines.Put(m)
	return failure
}

func (m *machine) runPiece(e Expr, kind Kind, active bitset.Set, out Vector) {
	rows := m.push().Bits
	rows.Fill(m.count)
	rows.Keep(active)
	result := e.eval(m, rows, out)
	m.pop(1)

	if kind == Bool {
		copy(out.Bits, result.Bits)
		out.Bits.Trim(m.count)
	} else if &result.Data[0] != &out.Data[0] {
		m.store(out.Data, result.Data, kind)
	}
	if result.Valid == nil {
		out.Valid.Fill(m.count)
	} else {
		copy(out.Valid, result.Valid)
		out.Valid.Trim(m.count)
	}
}

// store copies the values of a piece, repeating a lone one.
func (m *machine) store(dst, src []byte, kind Kind) []byte {
	dst = dst[:m.count*kind.Width()]
	for done := copy(dst, src); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
	return dst
}

// words returns the part of s that covers the current piece.
func (m *machine) words(s bitset.Set) bitset.Set {
	if s == nil {
		return nil
	}
	return s[m.start/64:][:bitset.Words(m.count)]
}

// piece returns the part of v that covers the current piece.
func (m *machine) piece(v Vector, kind Kind) Vector {
	width := kind.Width()
	return Vector{Data: v.Data[m.start*width:][:m.count*width], Bits: m.words(v.Bits), Valid: m.words(v.Valid)}
}

// push returns an unused register, with room for any kind.
func (m *machine) push() Vector {
	if m.depth == len(m.registers) {
		m.registers = append(m.registers, new(register))
	}
	r, words := m.registers[m.depth], bitset.Words(m.count)
	m.depth++
	return Vector{Data: r.data[:], Bits: r.bits[:words], Valid: r.valid[:words]}
}

func (m *machine) pop(n int) { m.depth -= n }

// operand pushes a register and evaluates e into it.
func (m *machine) operand(e Expr, rows bitset.Set) Vector { return e.eval(m, rows, m.push()) }

// fullOperand is like operand, but never returns a lone value.
func (m *machine) fullOperand(e Expr, kind Kind, rows bitset.Set) Vector {
	room := m.push()
	v := e.eval(m, rows, room)
	if len(v.Data) < m.count*kind.Width() {
		v.Data = m.store(room.Data, v.Data, kind)
	}
	return v
}
