// Package render turns Arrow record batches into text: CSV, TSV and JSON Lines
// through a [Writer], and aligned tables through [Table] and [Screen].
//
// Each column of a batch is bound once to an appender, a closure over its
// buffers that knows its type, so that the loop over rows decides nothing. The
// formats share those appenders and differ only in their dialect.
package render

import "github.com/broadhead-go/broadhead/internal/simd"

// syntax is the family of rules by which values are spelled.
type syntax uint8

const (
	delimitedSyntax syntax = iota // a cell of CSV or TSV
	jsonSyntax                    // a JSON value
	displaySyntax                 // text for people to read
)

// dialect says how values are spelled at one place in the output.
type dialect struct {
	syntax     syntax
	null       string
	quote      string // surrounds text in JSON: `""` where the JSON lies in a quoted cell
	delimiter  byte
	stops      simd.Stops // the bytes for which text is quoted or escaped
	laterStops simd.Stops // those of them that matter once a cell is quoted, or JSON is known to be UTF-8
	guard      bool       // keep spreadsheets from running text as a formula
	clip       int        // if positive, the most bytes of one value that can be shown
}

func delimitedDialect(delimiter byte, guard bool) dialect {
	// Tabs and line ends take one test to find: none is above a carriage return.
	return dialect{
		delimiter: delimiter, guard: guard,
		stops:      simd.NewStops('"', delimiter, '\r'+1, false),
		laterStops: simd.NewStops('"', '"', 0, false),
	}
}

func jsonDialect() dialect {
	return dialect{
		syntax: jsonSyntax, null: "null", quote: `"`,
		stops:      simd.NewStops('"', '\\', ' ', true),
		laterStops: simd.NewStops('"', '\\', ' ', false),
	}
}

func displayDialect(clip int) dialect {
	return dialect{syntax: displaySyntax, null: "NULL", clip: clip}
}

// inner returns the dialect of the values inside a list, struct or map.
func (d *dialect) inner() dialect {
	inner := *d
	switch d.syntax {
	case delimitedSyntax:
		inner = jsonDialect()
		inner.quote = `""`
	case displaySyntax:
		inner.quote = `"`
	}
	return inner
}

// separators returns what stands between two elements, and between a key and
// its value.
func (d *dialect) separators() (comma, colon string) {
	if d.syntax == displaySyntax {
		return ", ", ": "
	}
	return ",", ":"
}

// output is the state that appenders share while they fill one buffer.
//
// One row can be far larger as text than as Arrow data, since run-end and
// dictionary arrays repeat values, so appenders that loop call spill as they go.
type output struct {
	limit   int                 // the length past which the buffer is drained
	drain   func([]byte) []byte // disposes of the buffer, and may set stopped
	stopped bool                // no more text is wanted
	guarded int64               // cells marked as text for spreadsheets

	tiles   []tile
	words   [loadAhead][simd.SpellLanes]uint64 // the values of the tile that is being spelled
	scratch [simd.SpelledBytes]byte
}

// spill drains dst if it has grown too long.
func (o *output) spill(dst []byte) []byte {
	if len(dst) > o.limit {
		return o.drain(dst)
	}
	return dst
}

// An appender appends the text of one row of an array to dst.
type appender func(out *output, dst []byte, row int) []byte

// enclose surrounds the text of value with quote.
func enclose(quote string, value appender) appender {
	if quote == "" {
		return value
	}
	return func(out *output, dst []byte, row int) []byte {
		return appendShort(value(out, appendShort(dst, quote), row), quote)
	}
}

// appendShort appends a few bytes without the call to memmove that append makes.
func appendShort(dst []byte, s string) []byte {
	for i := range len(s) {
		dst = append(dst, s[i])
	}
	return dst
}
