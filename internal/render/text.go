package render

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

func (b *binder) bindText(value bytesAt) appender {
	d := b.dialect
	switch d.syntax {
	case delimitedSyntax:
		return func(out *output, dst []byte, row int) []byte { return d.appendCell(out, dst, value(row)) }
	case jsonSyntax:
		return func(_ *output, dst []byte, row int) []byte { return appendJSONString(dst, value(row), d.quote) }
	}
	return func(_ *output, dst []byte, row int) []byte {
		return appendDisplayed(dst, d.clipped(value(row)), d.quote != "")
	}
}

// appendCell appends text as a cell of CSV or TSV. The empty string is quoted,
// since an empty cell is null.
func (d *dialect) appendCell(out *output, dst, text []byte) []byte {
	if len(text) == 0 {
		return append(dst, `""`...)
	}
	if d.guard && mayStartFormula(text[0]) && isFormula(text) {
		out.guarded++
		return appendQuotedRest(append(dst, '"', textMark), text)
	}
	start := len(dst)
	delimiters := everyByte * uint64(d.delimiter)
	for rest := text; ; rest = rest[8:] {
		word := loadWord(rest)
		dst = binary.LittleEndian.AppendUint64(dst, word)
		// Tabs and line ends are all below 14, which takes one test to find.
		suspects := bytesBelow(word, 14) | bytesBelow(word^delimiters, 1) | bytesBelow(word^everyByte*'"', 1)
		if firstMarked(suspects) < min(len(rest), 8) {
			return appendQuotedRest(append(dst[:start], '"'), text)
		}
		if len(rest) <= 8 {
			return dst[:start+len(text)]
		}
	}
}

// appendQuotedRest appends text with its quotes doubled, and a closing quote.
func appendQuotedRest(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte{'"'})
		dst = append(append(dst, before...), '"')
		if !found {
			return dst
		}
		dst, text = append(dst, '"'), after
	}
}

// appendJSONString appends text as a JSON string in which every quotation mark
// is spelled as quote.
func appendJSONString(dst, text []byte, quote string) []byte {
	dst = appendShort(dst, quote)
	for len(text) > 0 {
		word := loadWord(text)
		suspects := word&topBits | bytesBelow(word, ' ') | bytesBelow(word^everyByte*'\\', 1) | bytesBelow(word^everyByte*'"', 1)
		plain := min(firstMarked(suspects), len(text))
		dst, text = binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+plain], text[plain:]
		if plain < 8 && len(text) > 0 {
			dst, text = appendJSONSpecial(dst, text, quote)
		}
	}
	return appendShort(dst, quote)
}

// appendJSONSpecial appends what starts text, either one ASCII character that
// needs escaping or a run of other characters, and returns the rest.
//
// A byte that is not UTF-8 becomes a lone surrogate from \udc80 to \udcff, as
// in Python's surrogateescape: no text has those, so nothing is lost.
func appendJSONSpecial(dst, text []byte, quote string) (_, rest []byte) {
	valid := 0
	for valid < len(text) && text[valid] >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(text[valid:])
		if size == 1 {
			break
		}
		valid += size
	}
	if valid > 0 {
		return append(dst, text[:valid]...), text[valid:]
	}
	const digits = "0123456789abcdef"
	switch c := text[0]; {
	case c == '"':
		dst = appendShort(append(dst, '\\'), quote)
	case c == '\\':
		dst = append(dst, `\\`...)
	case c == '\n':
		dst = append(dst, `\n`...)
	case c == '\r':
		dst = append(dst, `\r`...)
	case c == '\t':
		dst = append(dst, `\t`...)
	case c < ' ':
		dst = append(append(dst, `\u00`...), digits[c>>4], digits[c&15])
	default:
		dst = append(append(dst, `\udc`...), digits[c>>4], digits[c&15])
	}
	return dst, text[1:]
}

// AppendJSONString appends s as a JSON string, exactly as JSON Lines has it.
func AppendJSONString(dst []byte, s string) []byte {
	return appendJSONString(dst, []byte(s), `"`)
}

// Text is searched eight bytes at a time, as the lanes of a word.
const (
	everyByte = 0x0101010101010101
	topBits   = 0x8080808080808080
)

// loadWord returns the first eight bytes of b. Those past its length are arbitrary.
func loadWord(b []byte) uint64 {
	if cap(b) >= 8 {
		return binary.LittleEndian.Uint64(b[:8])
	}
	var word uint64
	for i, c := range b {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// bytesBelow marks, in its top bit, the first byte of word that is less than
// limit. It may mark later bytes wrongly, but never an earlier one.
func bytesBelow(word, limit uint64) uint64 {
	return (word - everyByte*limit) &^ word & topBits
}

// firstMarked returns the position of the first marked byte, or 8.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }
