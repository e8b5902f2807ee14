package exec

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/expr/internal/fused"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/sql"
	"github.com/broadhead-go/broadhead/internal/text"
)

func relationOf(operator sql.Op) fused.Relation {
	return fused.Relation{
		Less:    operator != sql.Eq && operator != sql.Ne,
		Swapped: operator == sql.Gt || operator == sql.Le,
		Negated: operator == sql.Ne || operator == sql.Le || operator == sql.Ge,
	}
}

func operatorOf(t *typed.Term) fused.Operator {
	switch t.Op {
	case typed.Negate:
		return fused.Negate
	case typed.Abs:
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

// mirrored returns the comparison that means the same with its operands swapped.
func mirrored(operator sql.Op) sql.Op {
	switch operator {
	case sql.Lt:
		return sql.Gt
	case sql.Le:
		return sql.Ge
	case sql.Gt:
		return sql.Lt
	case sql.Ge:
		return sql.Le
	}
	return operator
}

func textOp(operator sql.Op) text.Op {
	switch operator {
	case sql.Eq:
		return text.Eq
	case sql.Ne:
		return text.Ne
	case sql.Lt:
		return text.Lt
	case sql.Le:
		return text.Le
	case sql.Gt:
		return text.Gt
	}
	return text.Ge
}
