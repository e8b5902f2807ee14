package bitset

// A Junction folds the operands of an AND or an OR, from left to right.
type Junction struct {
	// Open is the rows that no operand has decided: none was false for AND, or
	// true for OR. The next operand matters only for these.
	Open Set

	unknown    Set // the rows in which an operand was null
	hasUnknown bool
	isOr       bool
}

// NewJunction starts a junction over the given rows. It works in open and
// spare, which become its result.
func NewJunction(isOr bool, rows, open, spare Set) Junction {
	copy(open, rows)
	clear(spare)
	return Junction{Open: open, unknown: spare, isOr: isOr}
}

// Add folds in one operand, and reports whether any row is still open.
func (j *Junction) Add(values, valid Set) bool {
	flip := ^uint64(0)
	if j.isOr {
		flip = 0
	}
	var open uint64
	for i := range j.Open {
		deciding := values[i] ^ flip
		if valid != nil {
			deciding &= valid[i]
			j.unknown[i] |= ^valid[i]
		}
		j.Open[i] &^= deciding
		open |= j.Open[i]
	}
	j.hasUnknown = j.hasUnknown || valid != nil
	return open != 0
}

// Result ends the junction. It is arbitrary outside the rows it started with.
func (j *Junction) Result() (values, valid Set) {
	if j.hasUnknown {
		valid = j.unknown
		valid.Keep(j.Open)
		valid.Not(valid)
	}
	if j.isOr {
		j.Open.Not(j.Open)
	}
	return j.Open, valid
}
