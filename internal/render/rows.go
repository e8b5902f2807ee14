package render

import (
	"slices"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// These are the loops over the members of a group. Runs of spelled numbers have
// loops of their own, which call no appender and so keep their state in registers.

// delimited writes a row as cells with delimiter between them.
func delimited(g *group, delimiter byte) appender {
	return func(out *output, dst []byte, row int) []byte {
		text, lane := g.spelled(out, row)
		for i := 0; i < len(g.values); {
			if run := int(g.runs[i]); run > 0 {
				dst = appendCells(dst, text[:run], lane, delimiter)
				text, i = text[run:], i+run
			} else {
				dst = append(out.spill(g.values[i](out, dst, row)), delimiter)
				i++
			}
		}
		return dst[:len(dst)-1]
	}
}

// room extends dst by at least the space for so many numbers, each with extra bytes.
func room(dst []byte, numbers, extra int) []byte {
	dst = slices.Grow(dst, numbers*(simd.SpelledBytes+extra))
	return dst[:cap(dst)]
}

// put copies a number to buf[end:], and returns where it ends.
func put(buf []byte, end int, text *simd.Spelled, lane int) int {
	return end + text.Put((*[simd.SpelledBytes]byte)(buf[end:end+simd.SpelledBytes]), lane)
}

func appendCells(dst []byte, text []simd.Spelled, lane int, delimiter byte) []byte {
	buf, end := room(dst, len(text), 1), len(dst)
	for i := range text {
		end = put(buf, end, &text[i], lane)
		buf[end] = delimiter
		end++
	}
	return buf[:end]
}

// object writes each value after its key, between braces.
func object(keys [][]byte, g *group, offset int) appender {
	return func(out *output, dst []byte, row int) []byte {
		text, lane := g.spelled(out, offset+row)
		dst = append(dst, '{')
		for i := 0; i < len(keys) && !out.stopped; dst = out.spill(dst) {
			if run := int(g.runs[i]); run > 0 {
				dst = appendMembers(dst, keys[i:i+run], text[:run], lane)
				text, i = text[run:], i+run
			} else {
				dst = g.values[i](out, appendKey(dst, keys[i]), offset+row)
				i++
			}
		}
		return append(dst, '}')
	}
}

// shortKey is the length up to which a key is copied as one fixed-size block.
const shortKey = 16

func appendKey(dst, key []byte) []byte {
	end := len(dst)
	if len(key) > shortKey || cap(dst)-end < shortKey {
		return append(dst, key...)
	}
	*(*[shortKey]byte)(dst[end : end+shortKey]) = [shortKey]byte(key[:shortKey])
	return dst[:end+len(key)]
}

func appendMembers(dst []byte, keys [][]byte, text []simd.Spelled, lane int) []byte {
	for i, key := range keys {
		dst = appendKey(dst, key)
		buf := room(dst, 1, 0)
		dst = buf[:put(buf, len(dst), &text[i], lane)]
	}
	return dst
}

// sequence writes the elements of each span between brackets.
func sequence(opening, closing byte, comma string, span spanAt, element appender) appender {
	return func(out *output, dst []byte, row int) []byte {
		dst = append(dst, opening)
		from, to := span(row)
		for i := from; i < to && !out.stopped; i++ {
			if i > from {
				dst = appendShort(dst, comma)
			}
			dst = out.spill(element(out, dst, i))
		}
		return append(dst, closing)
	}
}

// numberSequence is sequence for a JSON array of numbers that are spelled ahead.
func numberSequence(span spanAt, g *group) appender {
	return func(out *output, dst []byte, row int) []byte {
		from, to := span(row)
		if from == to {
			return append(dst, "[]"...)
		}
		dst = append(dst, '[')
		for from < to && !out.stopped {
			dst = out.spill(dst)
			text, lane := g.spelled(out, from)
			count := min(simd.SpellLanes-lane, to-from)
			dst, from = appendElements(dst, &text[0], lane, lane+count), from+count
		}
		dst[len(dst)-1] = ']'
		return dst
	}
}

// appendElements appends a range of lanes, each with a comma after it.
func appendElements(dst []byte, text *simd.Spelled, from, to int) []byte {
	buf, end := room(dst, to-from, 1), len(dst)
	for lane := from; lane < to; lane++ {
		end = put(buf, end, text, lane)
		buf[end] = ','
		end++
	}
	return buf[:end]
}
