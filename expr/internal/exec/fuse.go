package exec

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/fused"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/datatype"
)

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
	if t.Op == typed.IsNull || t.Op == typed.Length && datatype.IsList(t.Args[0].Type) {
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
	if rewritten := f.rewrite(t); f.err == nil && !f.isPerValue(t) && f.levelsOut(t) == 0 && f.isFusable(rewritten) {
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
