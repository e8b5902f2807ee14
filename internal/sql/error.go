package sql

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// excerptRunes is how much of the line an error shows on each side of its
// place, so that the excerpt fits a terminal of 80 columns.
const excerptRunes = 36

// Error is a mistake at one place in the text of an expression.
type Error struct {
	Message      string
	Pos          int // byte offset
	Line, Column int // counted from 1, the column in characters

	excerpt string // the text around Pos, and a caret under it
	cause   error
}

// Errorf returns an [*Error] that points at byte offset pos of text. The format
// may wrap a cause with %w.
func Errorf(text string, pos int, format string, args ...any) error {
	pos = min(max(pos, 0), len(text))
	before := text[strings.LastIndexByte(text[:pos], '\n')+1 : pos]
	after, _, _ := strings.Cut(text[pos:], "\n")
	err := fmt.Errorf(format, args...)
	return &Error{
		Message: printable(err.Error()),
		Pos:     pos,
		Line:    1 + strings.Count(text[:pos], "\n"),
		Column:  1 + utf8.RuneCountInString(before),
		excerpt: excerpt(before, strings.TrimSuffix(after, "\r")),
		cause:   errors.Unwrap(err),
	}
}

// Error returns three lines: the message, the text around the place, and a caret.
func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s\n%s", e.Line, e.Column, e.Message, e.excerpt)
}

// Unwrap returns the cause, if there is one.
func (e *Error) Unwrap() error { return e.cause }

func excerpt(before, after string) string {
	before = printable(clipStart(before))
	after = printable(clipEnd(after))
	return strings.TrimRight("  "+before+after, " ") + "\n  " + strings.Repeat(" ", cells(before)) + "^"
}

// clipStart keeps the last excerptRunes characters of s.
func clipStart(s string) string {
	start := len(s)
	for range excerptRunes {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	if start == 0 {
		return s
	}
	return "…" + s[start:]
}

// clipEnd keeps the first excerptRunes characters of s.
func clipEnd(s string) string {
	end := 0
	for range excerptRunes {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	if end == len(s) {
		return s
	}
	return s[:end] + "…"
}

// shown quotes a piece of the user's text for a message.
func shown(s string) string { return strconv.Quote(clipEnd(s)) }

// printable replaces what a terminal would act on rather than show.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case isSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// cells returns how many columns of a terminal s takes.
func cells(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
