package fused

import "github.com/broadhead-go/broadhead/expr/internal/bitset"

// A Relation is one of the six comparisons, in terms of = and <.
type Relation struct {
	Less    bool // x < y, rather than x = y
	Swapped bool // of y and x
	Negated bool
}

// Compare returns whether x stands in the relation to y.
func Compare(relation Relation, kind Kind, x, y Expr) Expr { return &comparison{relation, kind, x, y} }

type comparison struct {
	Relation
	kind Kind
	x, y Expr
}

func (e *comparison) eval(m *machine, rows bitset.Set, dst *register) {
	x, y := m.operand(e.x, rows), m.operand(e.y, rows)
	if e.Swapped {
		x, y = y, x
	}
	dst.takeBits(x.Valid, y.Valid)
	switch {
	case e.kind == Bool && e.Less:
		copy(dst.Bits, y.Bits)
		dst.Bits.Remove(x.Bits)
	case e.kind == Bool:
		for i := range dst.Bits {
			dst.Bits[i] = ^(x.Bits[i] ^ y.Bits[i])
		}
	case e.Less:
		numbersOf[e.kind].less(dst.Bits, x.Data, y.Data, m.count)
	default:
		numbersOf[e.kind].equal(dst.Bits, x.Data, y.Data, m.count)
	}
	if e.Negated {
		dst.Bits.Not(dst.Bits)
	}
	m.pop(2)
}

// Not returns the negation of the boolean x.
func Not(x Expr) Expr { return &not{x} }

type not struct{ x Expr }

func (e *not) eval(m *machine, rows bitset.Set, dst *register) {
	e.x.eval(m, rows, dst)
	dst.room.Bits.Not(dst.Bits)
	dst.Bits = dst.room.Bits
}

// IsNull returns whether x is null.
func IsNull(x Expr) Expr { return &isNull{x} }

type isNull struct{ x Expr }

func (e *isNull) eval(m *machine, rows bitset.Set, dst *register) {
	dst.takeBits(nil, nil)
	clear(dst.Bits)
	dst.Bits.Not(m.operand(e.x, rows).Valid)
	m.pop(1)
}

// Junction returns the AND or the OR of terms. A term matters only in the rows
// that those before it left undecided.
func Junction(isOr bool, terms []Expr) Expr { return &junction{isOr, terms} }

type junction struct {
	isOr  bool
	terms []Expr
}

func (e *junction) eval(m *machine, rows bitset.Set, dst *register) {
	j, v := bitset.NewJunction(e.isOr, rows, dst.room.Bits, dst.room.Valid), m.push()
	for _, term := range e.terms {
		if term.eval(m, j.Open, v); !j.Add(v.Bits, v.Valid) {
			break
		}
	}
	m.pop(1)
	dst.Bits, dst.Valid = j.Result()
}
