package render

import (
	"bytes"
	"unicode/utf8"

	"github.com/broadhead-go/broadhead/internal/simd"
)

func (b *binder) bindText(value bytesAt) appender {
	d := &b.dialect
	switch d.syntax {
	case delimitedSyntax:
		return func(out *output, dst []byte, row int) []byte { return d.appendCell(out, dst, value(row)) }
	case jsonSyntax:
		return func(_ *output, dst []byte, row int) []byte { return d.appendJSONString(dst, value(row)) }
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
	if copied := simd.AppendPlain(dst, text, &d.stops); len(copied)-len(dst) == len(text) {
		return copied
	}
	return appendQuotedRest(append(dst, '"'), text)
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

// appendJSONString appends text as a JSON string.
func (d *dialect) appendJSONString(dst, text []byte) []byte {
	dst = appendShort(dst, d.quote)
	for {
		start := len(dst)
		dst = simd.AppendPlain(dst, text, &d.stops)
		if len(dst)-start == len(text) {
			return appendShort(dst, d.quote)
		}
		dst, text = appendJSONSpecial(dst, text[len(dst)-start:], d.quote)
	}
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
	d := jsonDialect()
	return d.appendJSONString(dst, []byte(s))
}
