package render

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"sync"
)

// The range of the powers of ten by which a float64 can need to be scaled.
const (
	minScale = -292
	maxScale = 324
)

// A scale is the first 128 bits of a power of ten, rounded up.
type scale struct{ high, low uint64 }

type scaleTable [maxScale - minScale + 1]scale

var (
	scales     scaleTable
	scalesOnce sync.Once
)

// loadScales computes the table when the first float is met, which keeps it
// out of the start-up of every other run.
func loadScales() *scaleTable {
	scalesOnce.Do(func() {
		one, ten := big.NewInt(1), big.NewInt(10)
		power, scaled := big.NewInt(1), new(big.Int)
		for k := 0; k <= maxScale; k++ {
			// For integers, ceil(a/b) is floor((a-1)/b) + 1.
			scaled.Lsh(power, 128).Sub(scaled, one).Rsh(scaled, uint(power.BitLen()))
			scales[k-minScale] = newScale(scaled.Add(scaled, one))
			if k > 0 && -k >= minScale {
				scaled.Lsh(one, uint(127+power.BitLen())).Quo(scaled, power)
				scales[-k-minScale] = newScale(scaled.Add(scaled, one))
			}
			power.Mul(power, ten)
		}
	})
	return &scales
}

func newScale(v *big.Int) scale {
	var b [16]byte
	v.FillBytes(b[:])
	return scale{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}

// times returns the top word of s × v, made odd if the rest is not zero, so
// that comparing it with an even number is exact.
func (s scale) times(v uint64) uint64 {
	carried, _ := bits.Mul64(s.low, v)
	top, middle := bits.Mul64(s.high, v)
	middle, carry := bits.Add64(middle, carried, 0)
	return top + carry | bit(middle > 1)
}

// shortest returns the decimal, digits × 10^exponent, with the fewest
// significant digits that rounds to the float mantissa × 2^power. narrowBelow
// says that the float is a power of two, whose lower neighbour is half as far
// away as its upper one.
//
// This is the Schubfach method: scale the interval of numbers that round to
// the float until it holds at least one integer and at most one multiple of
// ten; take that multiple if there is one, else the nearest integer.
func (t *scaleTable) shortest(mantissa uint64, power int, narrowBelow bool) (digits uint64, exponent int) {
	narrow := bit(narrowBelow)
	exponent = (power*1262611 - int(narrow)*524031) >> 22 // floor(log10(the interval's width))
	shift := uint(power+(-exponent*1741647)>>19+1) & 63
	s := t[-exponent-minScale]

	// All three are in quarters. The ends belong to an even mantissa only.
	value := s.times(4 * mantissa << shift)
	lower := s.times((4*mantissa-2+narrow)<<shift) + mantissa&1
	upper := s.times((4*mantissa+2)<<shift) - mantissa&1

	digits = value / 4
	nearest := digits + bit(value&3+digits&1 > 2) // ties go to even
	if lower > 4*digits {
		nearest = digits + 1
	}
	if 4*digits+4 > upper {
		nearest = digits
	}
	if multiple := upper / 40 * 10; 4*multiple >= lower {
		nearest = multiple
	}
	return nearest, exponent
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
