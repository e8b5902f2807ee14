package exec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/fused"
)

// A kernel is a fused subtree. Its inputs are computed first, for all the
// frame's active rows.
type kernel struct {
	expr   fused.Expr
	typ    arrow.DataType
	kind   fused.Kind
	inputs []kernelInput
}

type kernelInput struct {
	node
	kind fused.Kind
}

func (k *kernel) eval(f frame) (arrow.ArrayData, error) {
	if k.kind == fused.Bool {
		out, err := k.test(f)
		if err != nil {
			return nil, err
		}
		return f.newData(k.typ, f.rows, out.Valid, f.bitmap(out.Bits, f.rows)), nil
	}
	values, data := newBuffer[byte](f.evaluation, f.rows*k.kind.Width())
	out, err := k.run(f, fused.Vector{Data: data})
	if err != nil {
		return nil, err
	}
	return f.newData(k.typ, f.rows, out.Valid, values), nil
}

// test is eval for a boolean that need not become an array.
func (k *kernel) test(f frame) (fused.Vector, error) {
	return k.run(f, fused.Vector{Bits: scratch[uint64](f.evaluation, bitset.Words(f.rows))})
}

func (k *kernel) run(f frame, out fused.Vector) (fused.Vector, error) {
	base := len(f.vectors)
	defer f.dropVectors(base)
	for _, input := range k.inputs {
		d, err := f.eval(input.node)
		if err != nil {
			return out, err
		}
		f.vectors = append(f.vectors, f.vector(d, input.kind))
	}
	out.Valid = scratch[uint64](f.evaluation, bitset.Words(f.rows))
	if failure := fused.Run(k.expr, k.kind, f.vectors[base:], f.rows, f.active, &out); failure != nil {
		return out, &RowError{failure.Row, failure.Err}
	}
	return out, nil
}

func (e *evaluation) dropVectors(from int) {
	clear(e.vectors[from:])
	e.vectors = e.vectors[:from]
}

// test evaluates a condition.
func (f frame) test(condition node) (fused.Vector, error) {
	if k, ok := condition.(*kernel); ok {
		return k.test(f)
	}
	d, err := condition.eval(f)
	if err != nil {
		return fused.Vector{}, err
	}
	return f.vector(d, fused.Bool), nil
}

func (e *evaluation) vector(d arrow.ArrayData, kind fused.Kind) fused.Vector {
	if kind == fused.Bool {
		return fused.Vector{Bits: e.truths(d), Valid: e.validity(d)}
	}
	return fused.Vector{Data: bytesOf(d, kind.Width()), Valid: e.validity(d)}
}
