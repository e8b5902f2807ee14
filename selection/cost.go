package selection

import (
	"math"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// A cost is what one kind of leaf takes in each form, in nanoseconds, leaving
// out the copying that all forms share.
type cost struct {
	word     float64 // for every 64 rows that a mask covers
	masked   float64 // for every row that a mask selects
	run      float64
	position float64
}

// cheapest returns the form in which r is best applied at cost c.
func (r *rows) cheapest(c cost) form {
	switch {
	case r.origin == asPositions:
		return asPositions
	case !r.ascending || r.isSpan:
		return asRuns
	}
	words, runs, count := float64(r.end-r.first)/64, float64(r.runCount), float64(r.count)
	byMask, byRuns, byPositions := words*c.word+count*c.masked, runs*c.run, math.Inf(1)
	if r.origin == asRuns {
		byMask += runs*1.5 + words*0.4
	} else {
		byRuns += runs*1.5 + words
		if r.end <= math.MaxUint32 {
			byPositions = count*c.position + words
		}
	}
	switch min(byMask, byRuns, byPositions) {
	case byMask:
		return asMask
	case byRuns:
		return asRuns
	default:
		return asPositions
	}
}

func (r *rows) formForValues(width int) form {
	if !simd.IsLane(width) {
		return asRuns
	}
	return r.cheapest(cost{word: 4, masked: 0.5, run: 6, position: 1})
}

func (r *rows) formForBits() form {
	return r.cheapest(cost{word: 8, run: 4, position: 1.5})
}

func (r *rows) formForOffsets() form {
	return r.cheapest(cost{word: 30, masked: 1, run: 8, position: 3})
}

func (r *rows) formForSpreadingValues(width int) form {
	if !simd.IsLane(width) {
		return asRuns
	}
	return r.cheapest(cost{word: 4, masked: 0.5, run: 6, position: math.Inf(1)})
}

func (r *rows) formForSpreadingBits() form {
	return r.cheapest(cost{word: 8, run: 20, position: math.Inf(1)})
}
