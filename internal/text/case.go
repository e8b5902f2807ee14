package text

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// caseBit is the bit in which the cases of an ASCII letter differ.
const caseBit = 0x20

// A letterCase is known by the first of the ASCII letters that change to get there.
type letterCase byte

const (
	lower letterCase = 'A'
	upper letterCase = 'a'
)

// Lower returns the rows of c in lower case, character by character.
func Lower(mem memory.Allocator, c Column) (Strings, error) { return changeCase(mem, c, lower) }

// Upper returns the rows of c in upper case, character by character.
func Upper(mem memory.Allocator, c Column) (Strings, error) { return changeCase(mem, c, upper) }

func changeCase(mem memory.Allocator, c Column, to letterCase) (Strings, error) {
	s, err := Concat(mem, c)
	if err != nil || changeInPlace(s, to) {
		return s, err
	}
	size := s.Data.Len()
	s.Release()
	return Build(mem, c.rows, size, func(dst []byte, row int) []byte { return appendCase(dst, c.Value(row), to) })
}

// changeInPlace reports false, with the work half done, if it meets one of the
// few characters whose cases differ in size, or bytes that are not UTF-8.
func changeInPlace(s Strings, to letterCase) bool {
	data := s.Data.Bytes()
	for len(data) > 0 {
		if len(data) >= 8 {
			if w := binary.LittleEndian.Uint64(data); w&highBits == 0 {
				binary.LittleEndian.PutUint64(data, to.ofWord(w))
				data = data[8:]
				continue
			}
		}
		r, size := utf8.DecodeRune(data)
		if r = to.of(r); utf8.RuneLen(r) != size {
			return false
		}
		data = data[utf8.EncodeRune(data, r):]
	}
	return true
}

// ofWord changes the case of 8 ASCII bytes.
func (to letterCase) ofWord(w uint64) uint64 {
	const ones = highBits >> 7
	fromFirst := w + (0x80-uint64(to))*ones
	pastLast := fromFirst - 26*ones
	return w ^ (fromFirst&^pastLast&highBits)>>2
}

func (to letterCase) of(r rune) rune {
	switch {
	case to == lower:
		return unicode.ToLower(r)
	case r == 'ß': // which has no simple upper case in Unicode, but has one in DuckDB
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

// appendCase appends s in the given case. Bytes that are not UTF-8 stay as they are.
func appendCase(dst, s []byte, to letterCase) []byte {
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		if size == 1 && r == utf8.RuneError {
			dst = append(dst, s[0])
		} else {
			dst = utf8.AppendRune(dst, to.of(r))
		}
		s = s[size:]
	}
	return dst
}
