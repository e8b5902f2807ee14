package render

import "github.com/broadhead-go/broadhead/internal/simd"

// These are the loops over the members of a group. Numbers that were spelled
// ahead are short, so only the other cells are followed by a spill.

// delimited writes a row as cells with delimiter between them.
func delimited(g *group, delimiter byte) appender {
	return func(out *output, dst []byte, row int) []byte {
		text, lane := g.spelled(out, row)
		next := 0
		for i, tiled := range g.tiled {
			if tiled {
				dst = withRoom(dst)
				dst = dst[:len(dst)+text[next].Put(spare(dst), lane)]
				next++
			} else {
				dst = out.spill(g.values[i](out, dst, row))
			}
			dst = append(dst, delimiter)
		}
		return dst[:len(dst)-1]
	}
}

// shortKey is the length up to which a key is copied as one fixed-size block.
const shortKey = 16

// object writes each value after its key, between braces.
func object(keys [][]byte, g *group, offset int) appender {
	return func(out *output, dst []byte, row int) []byte {
		text, lane := g.spelled(out, offset+row)
		next := 0
		dst = append(dst, '{')
		for i, key := range keys {
			if end := len(dst); len(key) <= shortKey {
				dst = withRoom(dst)
				*(*[shortKey]byte)(dst[end : end+shortKey]) = [shortKey]byte(key[:shortKey])
				dst = dst[:end+len(key)]
			} else {
				dst = withRoom(append(out.spill(dst), key...))
			}
			if g.tiled[i] {
				dst = dst[:len(dst)+text[next].Put(spare(dst), lane)]
				next++
			} else if dst = out.spill(g.values[i](out, dst, offset+row)); out.stopped {
				break
			}
		}
		return append(out.spill(dst), '}')
	}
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
			for ; lane < simd.SpellLanes && from < to; lane, from = lane+1, from+1 {
				dst = withRoom(dst)
				dst = append(dst[:len(dst)+text[0].Put(spare(dst), lane)], ',')
			}
		}
		dst[len(dst)-1] = ']'
		return dst
	}
}
