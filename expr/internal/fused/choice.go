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

func (e *choice) eval(m *machine, rows bitset.Set, dst *register) {
	state, later, nulls := m.push(), m.push(), m.push().room.Bits
	open, taken := state.room.Bits, state.room.Valid
	copy(open, rows)
	clear(nulls)

	// The first value goes straight to dst, and serves every row until a later
	// one replaces it.
	dst.Data, dst.Bits = zero[uint8]()[:e.kind.Width()], noBits[:m.words]
	v := dst
	for _, arm := range e.arms {
		if !arm.offer(m, open, taken, v, later) {
			continue
		}
		if v.Valid != nil {
			unfilled := nulls
			if arm.When == nil {
				unfilled = open // for the next arm
			}
			unfilled.Include(taken)
			taken.Keep(v.Valid)
			unfilled.Remove(taken)
		}
		if v == later {
			e.blend(m, dst, taken, later)
		}
		if v = later; !open.Any() {
			break
		}
	}
	dst.Valid = nil
	if nulls.Include(open); nulls.Any() {
		dst.Valid = dst.room.Valid
		dst.Valid.Not(nulls)
	}
	m.pop(3)
}

// offer moves the rows that come to the arm from open to taken, and evaluates
// its value for them. It reports whether there are any.
func (a Arm) offer(m *machine, open, taken bitset.Set, value, spare *register) bool {
	condition := open
	if a.When != nil {
		a.When.eval(m, open, spare)
		if condition = spare.Bits; spare.Valid != nil {
			condition = taken.Both(condition, spare.Valid)
		}
	}
	if !open.Move(taken, condition) {
		return false
	}
	a.Then.eval(m, taken, value)
	return true
}

func (e *choice) blend(m *machine, dst *register, mask bitset.Set, v *register) {
	if e.kind == Bool {
		for i, take := range mask {
			dst.room.Bits[i] = v.Bits[i]&take | dst.Bits[i]&^take
		}
		dst.Bits = dst.room.Bits
		return
	}
	data := m.roomFor(dst, e.kind)
	numbersOf[e.kind].blend(data, mask, v.Data, dst.Data, m.count)
	dst.Data = data
}
