package render

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// Where a cell goes depends on the length of the one before it, so a loop over
// a row spells one number after another, with no overlap. Numbers are therefore
// spelled ahead, a tile of rows at a time, and the loop only copies their text.

// maxTiled bounds the columns that are spelled ahead, to 16 MB a thread.
const maxTiled = 1 << 15

// A group is arrays whose rows are written together: the columns of a batch, the
// fields of a struct, or the elements of a list.
type group struct {
	values  []appender
	tiled   []bool // whether each of values is among numbers
	numbers []tiledColumn
	slot    int // of its tile, in an output
	rows    int
	null    string
}

type tiledColumn struct {
	numbers
	value    appender
	validity []byte // nil if there are no nulls
	offset   int
}

// A tile is the text of a group's numbers, for simd.SpellLanes rows.
type tile struct {
	group *group
	from  int
	text  []simd.Spelled
}

// tiling counts what the groups of one batch have taken.
type tiling struct{ slots, columns int }

// group binds count arrays, of which the given number of rows can be read.
func (b *binder) group(count, rows int, array func(i int) (arrow.ArrayData, arrow.Metadata)) *group {
	g := &group{values: make([]appender, count), tiled: make([]bool, count), rows: rows, null: b.null}
	// Narrower vectors would not win back the cost of the copy.
	worthTiling := rows >= simd.SpellLanes && simd.Active() >= simd.AVX512 && b.syntax != displaySyntax
	var found numbers
	for i := range count {
		data, metadata := array(i)
		bulk := &found
		if found.load = nil; !worthTiling || b.tiling.columns == maxTiled {
			bulk = nil
		}
		if g.values[i] = b.bindWithBulk(data, metadata, bulk); found.load != nil {
			g.tiled[i], g.numbers = true, append(g.numbers, tiledColumn{found, g.values[i], validity(data), data.Offset()})
			b.tiling.columns++
		}
	}
	if g.numbers != nil {
		g.slot = b.tiling.slots
		b.tiling.slots++
	}
	return g
}

// spelled returns the text of the group's numbers, and the lane that holds row.
func (g *group) spelled(out *output, row int) (text []simd.Spelled, lane int) {
	if g.numbers == nil {
		return nil, 0
	}
	if g.slot >= len(out.tiles) {
		out.tiles = append(out.tiles, make([]tile, g.slot+1-len(out.tiles))...)
	}
	t := &out.tiles[g.slot]
	if t.group != g || uint(row-t.from) >= simd.SpellLanes {
		t.group, t.from, t.text = g, row, slices.Grow(t.text[:0], len(g.numbers))[:len(g.numbers)]
		for first := 0; first < len(g.numbers); first += loadAhead {
			g.spell(out, t.text[first:], g.numbers[first:min(first+loadAhead, len(g.numbers))], row)
		}
	}
	return t.text, row - t.from
}

// loadAhead is how many columns are loaded before any is spelled, so that their
// cache misses overlap.
const loadAhead = 16

func (g *group) spell(out *output, text []simd.Spelled, columns []tiledColumn, row int) {
	count := min(simd.SpellLanes, g.rows-row)
	for i := range columns {
		columns[i].load(out.words[i][:count], row)
	}
	for i := range columns {
		c := &columns[i]
		nonFinite := text[i].Spell(c.kind, &out.words[i]) & (1<<count - 1)
		for ; nonFinite != 0; nonFinite &= nonFinite - 1 {
			lane := bits.TrailingZeros16(nonFinite)
			text[i].Set(lane, c.value(out, out.scratch[:0], row+lane))
		}
		if c.validity != nil {
			text[i].SetWord(^sixteenBits(c.validity, c.offset+row), firstWord(g.null), len(g.null))
		}
	}
}

// sixteenBits returns the bits from a position on, with zeros past the end.
func sixteenBits(bitmap []byte, position int) uint16 {
	rest := bitmap[position/8:]
	if len(rest) < 4 {
		rest = append(rest[:len(rest):len(rest)], 0, 0, 0)
	}
	return uint16(binary.LittleEndian.Uint32(rest) >> (position % 8))
}

func firstWord(s string) (word uint64) {
	for i := range len(s) {
		word |= uint64(s[i]) << (8 * i)
	}
	return word
}

// cellRoom is the space that a spelled number, and the key or separator that
// goes with it, are copied into.
const cellRoom = simd.SpelledBytes + shortKey

// withRoom returns dst with at least cellRoom bytes of spare capacity.
func withRoom(dst []byte) []byte {
	if cap(dst)-len(dst) < cellRoom {
		return append(dst, make([]byte, cellRoom)...)[:len(dst)]
	}
	return dst
}

// spare returns the bytes past the end of dst, for a spelled number.
func spare(dst []byte) *[simd.SpelledBytes]byte {
	return (*[simd.SpelledBytes]byte)(dst[len(dst) : len(dst)+simd.SpelledBytes])
}
