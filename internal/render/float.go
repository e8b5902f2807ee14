package render

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/float16"
)

// floats writes the shortest text that reads back as the same float. It stands
// in for strconv.AppendFloat, which BenchmarkFloat shows to be much slower.
type floats struct {
	scales *scaleTable
	json   bool
	quote  string
}

func (b *binder) floats() *floats {
	return &floats{scales: loadScales(), json: b.syntax == jsonSyntax, quote: b.quote}
}

func (f *floats) append64(dst []byte, v float64) []byte {
	b := math.Float64bits(v)
	return f.append(dst, int(b>>63), int(b>>52&0x7ff), b&(1<<52-1), 52, 1023)
}

func (f *floats) append32(dst []byte, v float32) []byte {
	b := uint64(math.Float32bits(v))
	return f.append(dst, int(b>>31), int(b>>23&0xff), b&(1<<23-1), 23, 127)
}

// append writes the float that has the given IEEE 754 fields.
func (f *floats) append(dst []byte, sign, exponent int, fraction uint64, fractionBits, bias int) []byte {
	if exponent == 2*bias+1 {
		return f.appendNonFinite(dst, sign == 1, fraction != 0)
	}
	dst = append(dst, '-')[:len(dst)+sign]
	mantissa := fraction | 1<<(fractionBits&63)
	if exponent == 0 {
		if fraction == 0 {
			return append(dst, "0.0"...)
		}
		mantissa, exponent = fraction, 1
	}
	digits, power := f.scales.shortest(mantissa, exponent-bias-fractionBits, fraction == 0 && exponent > 1)
	return appendScaled(dst, digits, power)
}

// appendNonFinite writes NaN or an infinity. JSON has no such numbers, so
// there they are the strings that JavaScript and Python convert to them.
func (f *floats) appendNonFinite(dst []byte, negative, nan bool) []byte {
	text := "inf"
	if f.json {
		text = "Infinity"
	}
	if nan {
		text = "NaN"
	} else if negative {
		text = "-" + text
	}
	if f.json {
		text = f.quote + text + f.quote
	}
	return append(dst, text...)
}

// appendScaled writes digits × 10^power, where digits is positive and below
// 1e17, always with a point or an exponent so that it reads back as a float.
func appendScaled(dst []byte, digits uint64, power int) []byte {
	count := bits.Len64(digits) * 1233 >> 12
	count += int(bit(digits >= powersOfTen[count]))
	point := count + power // how many digits stand before the point

	// Pad to 17 digits: one byte and two words.
	digits *= powersOfTen[17-count]
	first, upper := byte('0'+digits/1e16), digits/1e8
	high, low := eightDigits(upper%1e8), eightDigits(digits-upper*1e8)
	count = 17 - bits.LeadingZeros64(low)/8
	if low == 0 {
		count = 9 - bits.LeadingZeros64(high)/8
	}
	high, low = high|asciiZeros, low|asciiZeros

	const room = 40
	start := len(dst)
	dst = slices.Grow(dst, room)
	text := (*[room]byte)(dst[start : start+room])
	put := binary.LittleEndian.PutUint64
	switch {
	case 0 < point && point <= 16:
		text[0] = first
		put(text[1:], high)
		put(text[9:], low)
		// Write the digits that follow the point again, one place later.
		if point > 8 {
			put(text[point+1:], low>>(8*(point-9)&63))
		} else {
			put(text[point+1:], high>>(8*(point-1)&63))
			put(text[10:], low)
		}
		text[point] = '.'
		return dst[:start+max(count, point+1)+1]
	case -5 < point && point <= 0:
		put(text[0:], asciiZeros)
		text[1], text[2-point] = '.', first
		put(text[3-point:], high)
		put(text[11-point:], low)
		return dst[:start+2-point+count]
	}
	text[0], text[1] = first, '.'
	put(text[2:], high)
	put(text[10:], low)
	dst = append(dst[:start+count+int(bit(count > 1))], 'e')
	return appendUint(appendSign(dst, int64(point-1)))
}

// widen converts a half-precision float exactly, subnormal values included.
func widen(v float16.Num) float32 {
	b := uint32(v.Uint16())
	sign, magnitude := b>>15<<31, b&0x7fff<<13
	if b&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | magnitude)
	}
	return math.Float32frombits(sign|magnitude) * 0x1p112 // the difference of the biases
}
