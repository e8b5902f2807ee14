package exec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd/lane"
)

// armsOf pairs up the operands of a CASE or a COALESCE. ELSE and the operands of
// COALESCE have no condition: they serve the rows in which they are not null.
func armsOf[T, Arm any](t *typed.Term, operands []T, arm func(when, then T) Arm) []Arm {
	var arms []Arm
	var always T
	for t.Op == typed.Case && len(operands) > 1 {
		arms, operands = append(arms, arm(operands[0], operands[1])), operands[2:]
	}
	for _, operand := range operands {
		arms = append(arms, arm(always, operand))
	}
	return arms
}

// A choice is a CASE or a COALESCE of any type. Each arm is active only in the
// rows that come to it, and the results are merged once, at the end.
type choice struct {
	arms []arm
	typ  arrow.DataType
}

type arm struct{ when, then node }

func (c *compiler) choice(t *typed.Term, n *need) node {
	if table := c.pick(t, n); table != nil {
		return table
	}
	args := t.Args
	if last := len(args) - 1; t.Op == typed.Case && args[last].Op == typed.Null {
		args = args[:last] // a row that no arm takes is null anyway
	}
	return &choice{typ: n.shape(t.Type).typ, arms: armsOf(t, args, func(when, then *typed.Term) arm {
		if when == nil {
			return arm{then: c.node(then, n)}
		}
		return arm{c.node(when, nil), c.node(then, n)}
	})}
}

func (c *choice) eval(f frame) (arrow.ArrayData, error) {
	open, taken := f.activeRows(), f.roomForSet()
	m := merger{frame: f, filled: f.roomForSet(), choices: scratch[int32](f.evaluation, f.rows)}
	m.start = f.mark()
	for i, arm := range c.arms {
		copy(taken, open)
		if arm.when != nil {
			if err := f.where(open).narrow(taken, arm.when); err != nil {
				return nil, err
			}
		}
		// Only an operand of COALESCE that has a successor leaves its nulls open.
		isLast := i == len(c.arms)-1
		if err := m.add(arm.then, taken, arm.when != nil || isLast); err != nil {
			return nil, err
		}
		if isLast {
			break
		}
		if open.Remove(taken); !open.Any() {
			break
		}
	}
	return m.result(c.typ)
}

// narrow removes from rows those in which the condition is not true.
func (f frame) narrow(rows bitset.Set, condition node) error {
	defer f.releaseSince(f.mark())
	v, err := f.test(condition)
	if err != nil {
		return err
	}
	rows.Keep(v.Bits())
	rows.Keep(v.Valid)
	return nil
}

// A merger collects the results of the arms.
type merger struct {
	frame
	start   int // the mark before the first source
	sources []arrow.ArrayData
	choices []int32    // the source of each filled row
	filled  bitset.Set // the rows that have a source
}

// maxSources bounds the memory of a CASE with thousands of arms, since a source
// has every row. Past it, the sources so far are merged into one.
const maxSources = 32

// add gives the rows the value of then. Unless isFinal, it first removes from
// them those in which the value is null.
func (m *merger) add(then node, rows bitset.Set, isFinal bool) error {
	if !rows.Any() {
		return nil
	}
	if c, ok := then.(*constant); ok && c.isNull {
		if !isFinal {
			clear(rows)
		}
		return nil
	}
	d, err := m.where(rows).evalLone(then)
	if err != nil {
		return err
	}
	if !isFinal && d.Len() == m.rows {
		valid, err := m.logicalValidity(d)
		if err != nil {
			return err
		}
		if rows.Keep(valid); !rows.Any() {
			return nil
		}
	}
	m.assign(d, rows)
	if len(m.sources) == maxSources {
		return m.collapse()
	}
	return nil
}

func (m *merger) assign(source arrow.ArrayData, rows bitset.Set) {
	if len(m.sources) == 0 {
		copy(m.filled, rows)
	} else {
		if len(m.sources) == 1 {
			m.chooseFirst()
		}
		m.chooseNext(rows)
		m.filled.Include(rows)
	}
	m.sources = append(m.sources, source)
}

// chooseFirst starts the choices, which a sole source mostly does without.
func (m *merger) chooseFirst() {
	startProgram.Get(func(b *lane.Builder) {
		b.Output(b.Select(lane.Rows, b.Number(lane.Int32, 0), b.Number(lane.Int32, -1)))
	}).Run(m.rows, m.filled, pool.Bytes(m.choices))
}

// chooseNext gives some rows the source that is about to be added.
func (m *merger) chooseNext(rows bitset.Set) {
	choices, next := pool.Bytes(m.choices), pool.Bytes([]int32{int32(len(m.sources))})
	overwriteProgram.Get(func(b *lane.Builder) {
		b.Output(b.Select(lane.Rows, b.Parameter(lane.Int32), b.Input(lane.Int32)))
	}).Run(m.rows, rows, next, choices, choices)
}

var startProgram, overwriteProgram lane.Lazy

func (m *merger) collapse() error {
	merged, err := m.choose(m.sources, m.choices)
	if err != nil {
		return err
	}
	m.sources = m.sources[:0]
	m.assign(m.keepOnly(m.start, merged), m.filled)
	return nil
}

func (m *merger) result(t arrow.DataType) (arrow.ArrayData, error) {
	switch {
	case len(m.sources) == 0:
		return m.nulls(t)
	case len(m.sources) == 1 && m.sources[0].Len() == m.rows:
		return m.hide(m.sources[0], m.filled)
	case len(m.sources) == 1:
		m.chooseFirst()
	}
	return m.choose(m.sources, m.choices)
}
