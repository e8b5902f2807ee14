package render

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// asciiZeros turns the result of eightDigits into text.
const asciiZeros = 0x3030303030303030

func bindSigned[T int8 | int16 | int32 | int64](data arrow.ArrayData) appender {
	values := arrow.GetValues[T](data, 1)
	return func(_ *output, dst []byte, row int) []byte {
		return appendUint(appendSign(dst, int64(values[row])))
	}
}

func bindUnsigned[T uint8 | uint16 | uint32 | uint64](data arrow.ArrayData) appender {
	values := arrow.GetValues[T](data, 1)
	return func(_ *output, dst []byte, row int) []byte { return appendUint(dst, uint64(values[row])) }
}

// appendSign appends a minus sign if v is negative, and returns v's magnitude.
// It does not branch, because signs are seldom predictable.
func appendSign(dst []byte, v int64) ([]byte, uint64) {
	negative := v >> 63
	return append(dst, '-')[:len(dst)-int(negative)], uint64(v ^ negative - negative)
}

// appendUint appends v in decimal, eight digits to a store.
func appendUint(dst []byte, v uint64) []byte {
	if v >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUint(dst, v/1e8), eightDigits(v%1e8)|asciiZeros)
	}
	digits := eightDigits(v)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros&63))[:len(dst)+8-zeros]
}

// appendPadded appends v, which must have at most width digits, as exactly
// width digits.
func appendPadded(dst []byte, v uint64, width int) []byte {
	if width > 8 {
		dst = appendPadded(dst, v/1e8, width-8)
		v, width = v%1e8, 8
	}
	text := (eightDigits(v) | asciiZeros) >> (8 * (8 - width) & 63)
	return binary.LittleEndian.AppendUint64(dst, text)[:len(dst)+width]
}

// eightDigits returns the digits of v, which is below 1e8, one to a byte with
// the most significant in the lowest byte. It halves v's digits three times,
// dividing every lane of the word with one multiplication.
func eightDigits(v uint64) uint64 {
	high := v * 109951163 >> 40 // v / 10000
	fours := high | (v-high*10000)<<32
	high = fours * 10486 >> 20 & 0x0000007f0000007f // each lane / 100
	twos := high | (fours-high*100)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f // each lane / 10
	return high | (twos-high*10)<<8
}

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}
