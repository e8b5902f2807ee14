package exec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/typed"
)

// An enclosure is the frame around a lambda.
type enclosure struct {
	frame
	owners func(dst []int64) // gives each element the row of its list
}

// levelsOut returns how many lambdas lie between t and the input that it glances
// at. It is zero for a term that computes something.
func (c *compiler) levelsOut(t *typed.Term) int {
	if c.depth == 0 || t.Encoded != nil && !c.isPerValue(t) {
		return 0
	}
	switch root := glanced(t); {
	case root == nil:
		return 0
	case root.Op == typed.Column:
		return c.depth
	default:
		return c.depth - c.bindings[root].depth
	}
}

// outside compiles t for the frame that lies some levels out.
func (c *compiler) outside(t *typed.Term, n *need, levels int) node {
	c.depth -= levels
	defer func() { c.depth += levels }()
	return c.node(t, n)
}

// capture repeats a value from outside a lambda for each element.
func (c *compiler) capture(t *typed.Term, n *need, levels int) node {
	value := c.outside(t, n, levels)
	return nodeFunc(func(f frame) (arrow.ArrayData, error) {
		outer, owners := f.out(levels)
		d, err := outer.eval(value)
		if err != nil {
			return nil, err
		}
		return f.take(d, owners)
	})
}

// out returns the frame one or more levels out, and its row for each row of f.
func (f frame) out(levels int) (frame, arrow.ArrayData) {
	owners, finish := f.newIndices(f.rows)
	f.outer.owners(owners)
	outer := f.outer.frame
	for range levels - 1 {
		further := scratch[int64](f.evaluation, outer.rows)
		outer.outer.owners(further)
		for i, row := range owners {
			owners[i] = further[row]
		}
		outer = outer.outer.frame
	}
	return outer, finish(nil)
}
