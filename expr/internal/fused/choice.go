package fused

import "github.com/broadhead-go/broadhead/expr/internal/bitset"

// An Arm offers the value Then for the rows in which When is true. Without a
// When, it offers the rows in which Then is not null.
type Arm struct{ When, Then Expr }

// Choice gives each row the value of the first arm that offers one, or null. It
// is both CASE and COALESCE.
func Choice(kind Kind, arms []Arm) Expr { return &choice{kind, arms} }

type choice struct {
	kind Kind
	arms []Arm
}

func (e *choice) eval(m *machine, rows bitset.Set, dst Vector) Vector {
	state, room := m.push(), m.push()
	open, taken, filled := state.Bits, state.Valid, m.push().Valid
	copy(open, rows)
	clear(filled)

	var result Vector
	started := false
	for _, arm := range e.arms {
		copy(taken, open)
		if arm.When != nil {
			condition := arm.When.eval(m, open, room)
			taken.Keep(condition.Bits)
			taken.Keep(condition.Valid)
			if !taken.Any() {
				continue
			}
		}
		// The first value serves every row until a later one replaces it.
		var v Vector
		if started {
			v = arm.Then.eval(m, taken, room)
		} else {
			v = arm.Then.eval(m, taken, dst)
			result = v
		}
		if arm.When != nil {
			open.Remove(taken)
		}
		taken.Keep(v.Valid)
		open.Remove(taken)
		filled.Include(taken)
		if started {
			result = e.blend(m, dst, taken, v, result)
		}
		if started = true; !open.Any() {
			break
		}
	}
	if !started {
		result = Vector{Data: zeroOf(e.kind), Bits: noBits[:len(rows)]}
	}
	result.Valid = nullsAmong(rows, filled, dst.Valid)
	m.pop(3)
	return result
}

func zeroOf(kind Kind) []byte { return zero[uint8]()[:kind.Width()] }

func (e *choice) blend(m *machine, dst Vector, mask bitset.Set, x, y Vector) Vector {
	if e.kind == Bool {
		for i, take := range mask {
			dst.Bits[i] = x.Bits[i]&take | y.Bits[i]&^take
		}
		return Vector{Bits: dst.Bits}
	}
	data := dst.Data[:m.count*e.kind.Width()]
	numbersOf[e.kind].blend(data, mask, x.Data, y.Data, m.count)
	return Vector{Data: data}
}

// nullsAmong returns, in dst, a validity under which just the rows that were not
// filled are null, or nil if all were.
func nullsAmong(rows, filled, dst bitset.Set) bitset.Set {
	copy(dst, rows)
	if dst.Remove(filled); !dst.Any() {
		return nil
	}
	dst.Not(dst)
	return dst
}
