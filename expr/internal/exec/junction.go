package exec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
)

// junction is an AND or an OR. Each operand is active only in the rows that
// those before it left undecided.
func (c *compiler) junction(t *typed.Term) node {
	terms := c.grouped(t)
	operands := []node{c.node(terms[0], nil)}
	for _, term := range terms[1:] {
		operands = append(operands, c.guarded(term, nil))
	}
	return nodeFunc(func(f frame) (arrow.ArrayData, error) {
		j := bitset.NewJunction(t.Op == typed.Or, f.activeRows(), f.newSet(f.rows), f.newSet(f.rows))
		for _, operand := range operands {
			mark := f.mark()
			v, err := f.where(j.Open).test(operand)
			if err != nil {
				return nil, err
			}
			undecided := j.Add(v.Bits(), v.Valid)
			if f.releaseSince(mark); !undecided {
				break
			}
		}
		return f.booleans(j.Result()), nil
	})
}

// grouped returns the operands of t, with neighbours that can share a kernel joined.
func (c *compiler) grouped(t *typed.Term) []*typed.Term {
	var groups []*typed.Term
	for rest := t.Args; len(rest) > 0; {
		n := 1
		for n < len(rest) && c.isInline(rest[n]) {
			n++
		}
		if n == 1 {
			groups = append(groups, rest[0])
		} else {
			groups = append(groups, typed.New(t.Op, t.Type, rest[:n]...))
		}
		rest = rest[n:]
	}
	return groups
}
