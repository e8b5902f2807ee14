package fused

import "github.com/broadhead-go/broadhead/expr/internal/bitset"

// An Operator is an arithmetic operation.
type Operator uint8

// The operators. On integers, each fails if the result overflows or the divisor
// is zero. On floats, only Quotient fails, if the divisor is zero.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
	Quotient
	Remainder
	Negate
	Abs
)

// An Explainer returns the error for an operation that failed on these operands.
type Explainer func(operands ...[]byte) error

// Binary returns x op y, all of one kind.
func Binary(op Operator, kind Kind, x, y Expr, explain Explainer) Expr {
	return &binary{operation{op, kind, explain}, x, y}
}

// Unary returns op applied to x.
func Unary(op Operator, kind Kind, x Expr, explain Explainer) Expr {
	return &unary{operation{op, kind, explain}, x}
}

type operation struct {
	op      Operator
	kind    Kind
	explain Explainer
}

type binary struct {
	operation
	x, y Expr
}

func (e *binary) eval(m *machine, rows bitset.Set, dst *register) {
	x, y, failed := m.operand(e.x, rows), m.operand(e.y, rows), m.push().room.Bits
	m.takeNumbers(dst, e.kind, x.Valid, y.Valid)
	if numbersOf[e.kind].binary(e.op, dst.Data, failed, x.Data, y.Data, m.count) && failed.Any() {
		e.fail(m, failed, rows, dst.Valid, x.Data, y.Data)
	}
	m.pop(3)
}

type unary struct {
	operation
	x Expr
}

func (e *unary) eval(m *machine, rows bitset.Set, dst *register) {
	x, flags := m.fullOperand(e.x, e.kind, rows), &m.push().room
	m.takeNumbers(dst, e.kind, x.Valid, nil)
	if numbersOf[e.kind].unary(e.op, dst.Data, flags, x.Data, m.count) && flags.Bits.Any() {
		e.fail(m, flags.Bits, rows, dst.Valid, x.Data)
	}
	m.pop(2)
}

// fail records the first failed row that matters. Of two failures the earlier
// row wins, and in one row the operation that ran first, whose wrong result may
// have caused the other.
func (o *operation) fail(m *machine, failed, rows, valid bitset.Set, operands ...[]byte) {
	failed.Keep(rows)
	failed.Keep(valid)
	row := failed.First()
	if row < 0 || m.failure != nil && m.failure.Row <= m.start+row {
		return
	}
	width := o.kind.Width()
	values := make([][]byte, len(operands))
	for i, data := range operands {
		values[i] = data[min(row*width, len(data)-width):][:width]
	}
	m.failure = &Failure{Row: m.start + row, Err: o.explain(values...)}
}

// Convert returns x as another kind of number, by Go's conversion.
func Convert(x Expr, from, to Kind) Expr { return &conversion{x, from, to} }

type conversion struct {
	x        Expr
	from, to Kind
}

func (e *conversion) eval(m *machine, rows bitset.Set, dst *register) {
	x := m.fullOperand(e.x, e.from, rows)
	m.takeNumbers(dst, e.to, x.Valid, nil)
	numbersOf[e.to].convert(dst.Data, x.Data, e.from, m.count)
	m.pop(1)
}
