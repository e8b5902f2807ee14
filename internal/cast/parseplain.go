package cast

import (
	"encoding/binary"
	"math/bits"
)

// readPlain reads a number in its usual form: a sign, and up to 18 characters that
// are digits but for one point. It returns the digits as an integer, and how many
// follow the point.
func readPlain(s []byte) (digits uint64, places int, negative, ok bool) {
	if len(s) > 0 && (s[0] == '-' || s[0] == '+') {
		s, negative = s[1:], s[0] == '-'
	}
	if 1 < len(s) && len(s) <= 8 && cap(s) >= 8 {
		digits, places, ok = readWord(binary.LittleEndian.Uint64(s[:8]), len(s))
		return digits, places, negative, ok
	}
	if len(s) == 0 || len(s) > maxPower {
		return 0, 0, false, false
	}
	point := -1
	for i, c := range s {
		switch {
		case isDigit(c):
			digits = 10*digits + uint64(c-'0')
		case c == '.' && point < 0 && len(s) > 1:
			point, places = i, len(s)-i-1
		default:
			return 0, 0, false, false
		}
	}
	return digits, places, negative, true
}

// readWord is readPlain for the first n bytes of a word. It has no loop, whose end
// the processor would mispredict.
func readWord(word uint64, n int) (digits uint64, places int, ok bool) {
	const ones = 0x0101010101010101
	// The digits become their values, and move to the top behind leading zeros.
	word = (word ^ '0'*ones) << (8 * (8 - n) & 63)
	others := (word | (word&(0x7f*ones) + (0x80-10)*ones)) & (0x80 * ones)
	if others != 0 {
		at := bits.TrailingZeros64(others) &^ 7
		if others&(others-1) != 0 || byte(word>>(at&63)) != '.'^'0' {
			return 0, 0, false
		}
		before := uint64(1)<<(at&63) - 1
		word, places = word&before<<8|word&(^before<<8), 7-at/8
	}
	// Neighbours join three times: into numbers of two digits, four and eight.
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff, places, true
}
