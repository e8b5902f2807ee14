package fused

import (
	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// In returns whether x is among the numbers in values.
func In(kind Kind, x Expr, values []byte) Expr {
	return &membership{kind, x, newTable(kind, values)}
}

// Position returns, as an Int32, the index of the first of the numbers in values
// that equals x, or else their count.
func Position(kind Kind, x Expr, values []byte) Expr {
	return &position{membership{kind, x, newTable(kind, values)}, int32(len(values) / kind.Width())}
}

func newTable(kind Kind, values []byte) *simd.KeyTable {
	keys := make([]uint64, len(values)/kind.Width())
	numbersOf[kind].keys(keys, values)
	return simd.NewKeyTable(keys)
}

type membership struct {
	kind  Kind
	x     Expr
	table *simd.KeyTable
}

// keys evaluates the operand as keys of the table. It pushes two registers.
func (e *membership) keys(m *machine, rows bitset.Set) (keys []uint64, valid bitset.Set) {
	x, spare := m.fullOperand(e.x, e.kind, rows), m.push()
	if e.kind == Int64 || e.kind == Uint64 {
		return first[uint64](x.Data, m.count), x.Valid
	}
	keys = first[uint64](m.roomFor(spare, Uint64), m.count)
	numbersOf[e.kind].keys(keys, x.Data)
	return keys, x.Valid
}

func (e *membership) eval(m *machine, rows bitset.Set, dst *register) {
	keys, valid := e.keys(m, rows)
	dst.takeBits(valid, nil)
	e.table.Match(dst.Bits, keys)
	m.pop(2)
}

type position struct {
	membership
	missing int32
}

func (e *position) eval(m *machine, rows bitset.Set, dst *register) {
	keys, valid := e.keys(m, rows)
	m.takeNumbers(dst, Int32, valid, nil)
	e.table.Find(first[int32](dst.Data, m.count), keys, e.missing)
	m.pop(2)
}
