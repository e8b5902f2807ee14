package exec

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/fused"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/sql"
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

func hasKind(t *typed.Term) bool {
	_, ok := fused.KindOf(t.Type)
	return ok
}

func kindOf(t *typed.Term) fused.Kind {
	kind, _ := fused.KindOf(t.Type)
	return kind
}

// isFusable reports whether package fused can do the top of t.
func (c *compiler) isFusable(t *typed.Term) bool {
	if !hasKind(t) {
		return false
	}
	switch t.Op {
	case typed.Not, typed.Arithmetic, typed.Negate, typed.Abs:
		return true
	case typed.Compare, typed.In, typed.Position, typed.Reinterpret:
		return hasKind(t.Args[0])
	case typed.IsNull:
		return hasKind(t.Args[0]) && t.Args[0].Op != typed.Decode
	case typed.Cast:
		return isPlainConversion(t.Args[0].Type, t.Type)
	case typed.And, typed.Or, typed.Case, typed.Coalesce:
		return c.allInline(t.Args[1:]) && !c.isLookup(t)
	}
	return false
}

// isPlainConversion reports whether a cast is Go's conversion, and cannot fail.
func isPlainConversion(from, to arrow.DataType) bool {
	isMachineNumber := func(t arrow.DataType) bool {
		return arrow.IsInteger(t.ID()) || t.ID() == arrow.FLOAT32 || t.ID() == arrow.FLOAT64
	}
	return isMachineNumber(from) && isMachineNumber(to) && cast.Lossless(from, to)
}

// isInline reports whether t can be part of a kernel even where only some rows
// come to it: its inputs, which are computed for every row, are cheap and cannot fail.
func (c *compiler) isInline(t *typed.Term) bool {
	facts := c.factsOf(t)
	if !facts.inlineKnown {
		facts.inline, facts.inlineKnown = c.constant(t) != nil || isGlance(t) || c.isInlineOperation(t), true
	}
	return facts.inline
}

func (c *compiler) isInlineOperation(t *typed.Term) bool {
	if c.isPerValue(t) {
		return !t.Fallible && t.Encoded.Root() != nil
	}
	t = c.rewrite(t)
	return c.isFusable(t) && c.allInline(t.Args)
}

func (c *compiler) allInline(terms []*typed.Term) bool {
	return !slices.ContainsFunc(terms, func(t *typed.Term) bool { return !c.isInline(t) })
}

// isGlance reports whether t only selects part of an input, or tells its
// nullness or its number of elements.
func isGlance(t *typed.Term) bool { return glanced(t) != nil }

func glanced(t *typed.Term) *typed.Term {
	if t.Op == typed.IsNull || t.Op == typed.Length && typed.IsList(t.Args[0].Type) {
		t = t.Args[0]
	}
	return t.Root()
}

// A fuser builds one kernel.
type fuser struct {
	*compiler
	built   *kernel
	indices map[*typed.Term]int
}

func (c *compiler) kernel(t *typed.Term) node {
	f := fuser{c, &kernel{typ: t.Type, kind: kindOf(t)}, map[*typed.Term]int{}}
	f.built.expr = f.top(t)
	return f.built
}

func (f fuser) expr(t *typed.Term) fused.Expr {
	if value := f.constant(t); value != nil {
		return fused.Constant(compileTime(0).vector(value.value, kindOf(t)))
	}
	if rewritten := f.rewrite(t); !f.isPerValue(t) && f.levelsOut(t) == 0 && f.isFusable(rewritten) {
		return f.top(rewritten)
	}
	index, ok := f.indices[t]
	if !ok {
		input := kernelInput{f.node(t, nil), kindOf(t)}
		index, f.indices[t] = len(f.built.inputs), len(f.built.inputs)
		f.built.inputs = append(f.built.inputs, input)
	}
	return fused.Input(index, kindOf(t))
}

func (f fuser) exprs(terms []*typed.Term) []fused.Expr {
	exprs := make([]fused.Expr, len(terms))
	for i, t := range terms {
		exprs[i] = f.expr(t)
	}
	return exprs
}

// top translates a term that is fusable.
func (f fuser) top(t *typed.Term) fused.Expr {
	switch t.Op {
	case typed.In:
		return fused.In(kindOf(t.Args[0]), f.expr(t.Args[0]), f.candidateBytes(t))
	case typed.Position:
		return fused.Position(kindOf(t.Args[0]), f.expr(t.Args[0]), f.candidateBytes(t))
	}
	args := f.exprs(t.Args)
	switch t.Op {
	case typed.Not:
		return fused.Not(args[0])
	case typed.IsNull:
		return fused.IsNull(args[0])
	case typed.And, typed.Or:
		return fused.Junction(t.Op == typed.Or, args)
	case typed.Compare:
		return fused.Compare(relationOf(t.Operator), kindOf(t.Args[0]), args[0], args[1])
	case typed.Arithmetic:
		return fused.Binary(operatorOf(t), kindOf(t), args[0], args[1], explainer(t))
	case typed.Negate, typed.Abs:
		return fused.Unary(operatorOf(t), kindOf(t), args[0], explainer(t))
	case typed.Case, typed.Coalesce:
		return fused.Choice(kindOf(t), armsOf(t, args, func(when, then fused.Expr) fused.Arm { return fused.Arm{When: when, Then: then} }))
	}
	if from, to := kindOf(t.Args[0]), kindOf(t); from != to {
		return fused.Convert(args[0], from, to)
	}
	return args[0]
}

func relationOf(operator sql.Op) fused.Relation {
	return fused.Relation{
		Less:    operator != sql.Eq && operator != sql.Ne,
		Swapped: operator == sql.Gt || operator == sql.Le,
		Negated: operator == sql.Ne || operator == sql.Le || operator == sql.Ge,
	}
}

func operatorOf(t *typed.Term) fused.Operator {
	switch {
	case t.Op == typed.Negate:
		return fused.Negate
	case t.Op == typed.Abs:
		return fused.Abs
	}
	switch t.Operator {
	case sql.Add:
		return fused.Add
	case sql.Sub:
		return fused.Subtract
	case sql.Mul:
		return fused.Multiply
	case sql.Div:
		return fused.Divide
	case sql.IntDiv:
		return fused.Quotient
	}
	return fused.Remainder
}

// explainer returns the function that words a failure of the arithmetic in t.
func explainer(t *typed.Term) fused.Explainer {
	return func(operands ...[]byte) error {
		shown := make([]string, len(operands))
		for i, bytes := range operands {
			d := array.NewData(t.Args[i].Type, 1, []*memory.Buffer{nil, memory.NewBufferBytes(bytes)}, nil, 0, 0)
			shown[i] = cast.Format(array.MakeFromData(d), 0)
		}
		result := cast.TypeName(t.Type)
		switch {
		case t.Op == typed.Negate:
			return fmt.Errorf("overflow: -(%s) does not fit in %s", shown[0], result)
		case t.Op == typed.Abs:
			return fmt.Errorf("overflow: abs(%s) does not fit in %s", shown[0], result)
		case (t.Operator == sql.IntDiv || t.Operator == sql.Mod) && shown[1] != "-1":
			return fmt.Errorf("division by zero: %s %s %s", shown[0], t.Operator, shown[1])
		}
		return fmt.Errorf("overflow: %s %s %s does not fit in %s", shown[0], t.Operator, shown[1], result)
	}
}
