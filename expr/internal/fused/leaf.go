package fused

import "github.com/broadhead-go/broadhead/expr/internal/bitset"

// Input returns the input at the given index.
func Input(index int, kind Kind) Expr { return &input{index, kind} }

type input struct {
	index int
	kind  Kind
}

func (e *input) eval(m *machine, _ bitset.Set, dst *register) {
	m.piece(&dst.Vector, &m.inputs[e.index], e.kind)
}

// Constant returns the value of the one row of v.
func Constant(v Vector) Expr {
	return &constant{data: v.Data, isTrue: v.Bits != nil && v.Bits.Has(0), isNull: !v.Valid.Has(0)}
}

type constant struct {
	data           []byte
	isTrue, isNull bool
}

// noBits is never written.
var noBits [pieceWords]uint64

func (e *constant) eval(m *machine, _ bitset.Set, dst *register) {
	dst.Data, dst.Bits, dst.Valid = e.data, noBits[:m.words], nil
	if e.isTrue {
		dst.Bits = dst.room.Bits
		dst.Bits.Fill(m.count)
	}
	if e.isNull {
		dst.Valid = noBits[:m.words]
	}
}
