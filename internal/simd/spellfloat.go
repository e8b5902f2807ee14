package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"sync"
)

// AppendFloat appends the shortest text that reads back as v, which is a finite
// float of 32 or 64 bits. The text has a point, or an exponent if that is below
// -5 or above 15, so that a reader takes it for a float.
func AppendFloat(dst []byte, v float64, size int) []byte {
	scalesOnce.Do(computeScales)
	float := math.Float64bits(v)
	dst = append(dst, '-')[:len(dst)+int(float>>63)]
	if v == 0 {
		return append(dst, "0.0"...)
	}
	if size == 32 {
		float = uint64(math.Float32bits(float32(v)))
	}
	digits, exponent, sure := roundFloat(float, size)
	if !sure {
		digits, exponent = exactDigits(math.Abs(v), size)
	}
	return appendScaled(dst, digits, exponent)
}

// appendScaled appends digits × 10^exponent, where digits is from 1 to 1e17-1.
func appendScaled(dst []byte, digits uint64, exponent int) []byte {
	count := digitCount(digits)
	point := count + exponent // how many digits stand before the point

	// Pad to 17 digits: one byte and two words.
	digits *= PowersOfTen[17-count]
	first, upper := byte('0'+digits/1e16), digits/1e8
	high, low := eightDigits(upper%1e8), eightDigits(digits-upper*1e8)
	zeros := bits.LeadingZeros64(low) / 8
	count = 17 - zeros - bits.LeadingZeros64(high)/8&-(zeros/8)
	high, low = high|asciiZeros, low|asciiZeros

	const room = 32
	start := len(dst)
	dst = slices.Grow(dst, room)
	text := (*[room]byte)(dst[start : start+room])
	put := func(at int, word uint64) { binary.LittleEndian.PutUint64(text[at:], word) }
	switch {
	case 0 < point && point <= 16:
		text[0] = first
		put(1, high)
		// Write the digits that follow the point again, one place later.
		if point > 8 {
			put(9, low)
			put(point+1, low>>(8*(point-9)&63))
		} else {
			put(point+1, high>>(8*(point-1)&63))
			put(10, low)
		}
		text[point] = '.'
		return dst[:start+max(count, point+1)+1]
	case -5 < point && point <= 0:
		put(0, asciiZeros)
		text[1], text[2-point] = '.', first
		put(3-point, high)
		put(11-point, low)
		return dst[:start+2-point+count]
	}
	text[0], text[1] = first, '.'
	put(2, high)
	put(10, low)
	dst = append(dst[:start+count+min(count-1, 1)], 'e')
	return AppendInt(dst, int64(point-1))
}

// exactDigits returns the shortest decimal of v as digits × 10^exponent.
func exactDigits(v float64, size int) (digits uint64, exponent int) {
	var buf [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buf[:0], v, 'e', -1, size), []byte{'e'})
	exponent, _ = strconv.Atoi(string(power))
	for _, c := range mantissa {
		if c != '.' {
			digits, exponent = 10*digits+uint64(c-'0'), exponent-1
		}
	}
	return digits, exponent + 1
}

// roundFloat scales a float by a power of ten until its neighbours are from 0.1 to 1
// away. At most one integer then rounds to it. If there is one, that is the
// shortest decimal; if not, the nearest tenth is. It is not sure of zero,
// subnormal floats, and the few whose rounding its precision cannot settle.
func roundFloat(float uint64, size int) (digits uint64, exponent int, sure bool) {
	const (
		unit  = 1 << 36 // the scaled float has 36 bits after the point
		doubt = 1 << 8  // several times the error of tenths, in either twin
	)
	fractionBits, bias := 52, 1023
	if size == 32 {
		fractionBits, bias = 23, 127
	}
	fraction, biased := float&(1<<fractionBits-1), int(float>>fractionBits)&(2*bias+1)
	power := biased - bias - fractionBits
	exponent = power * 315653 >> 20 // floor(log10(2^power))
	scale := &scales[-1-exponent-minScale]
	align := uint(power+(-1-exponent)*217707>>16+5) & 7

	mantissa := (fraction | 1<<fractionBits) << align
	carried, _ := bits.Mul64(mantissa, scale[1])
	upper, lower := bits.Mul64(mantissa, scale[0])
	lower, carry := bits.Add64(lower, carried, 0)
	upper += carry
	whole, part := upper>>4, upper&15<<32|lower>>32
	half := scale[0] >> (33 - align) // of the way to a neighbour

	nearest, tenths := min(part, unit-part), 10*part+unit/2
	// Whether an integer is near enough is unpredictable, so masks decide.
	integer := -((nearest - half) >> 63)
	digits = 10*whole + (tenths/unit&^integer | 10*(part/(unit/2))&integer)

	// The lower neighbour of a power of two is nearer than half allows for.
	sure = nearest-half+doubt >= 2*doubt && (tenths+doubt)%unit >= 2*doubt &&
		(fraction != 0 || nearest < doubt) && biased != 0 && biased != 2*bias+1
	return digits, exponent, sure
}

// The range of the powers of ten by which a float64 can need to be scaled.
const (
	minScale = -293
	maxScale = 323
)

// scales holds the first 128 bits of each power, high word first. It is computed
// when the first float is met, which keeps it out of every other run's start-up.
var (
	scales     [maxScale - minScale + 1][2]uint64
	scalesOnce sync.Once
)

func computeScales() {
	set := func(k int, v *big.Int) {
		var b [16]byte
		v.FillBytes(b[:])
		scales[k-minScale] = [2]uint64{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
	}
	one, ten := big.NewInt(1), big.NewInt(10)
	power, scaled := big.NewInt(1), new(big.Int)
	for k := 0; k <= maxScale; k++ {
		set(k, scaled.Lsh(power, 128).Rsh(scaled, uint(power.BitLen())))
		if k > 0 && -k >= minScale {
			set(-k, scaled.Lsh(one, uint(127+power.BitLen())).Quo(scaled, power))
		}
		power.Mul(power, ten)
	}
}
