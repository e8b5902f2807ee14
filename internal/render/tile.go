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

// maxRun bounds the numbers that are copied between two checks for room.
const maxRun = 256

// A group is arrays whose rows are written together: the columns of a batch, the
// fields of a struct, or the elements of a list.
type group struct {
	values  []appender
	runs    []int32 // how many of values, from each on, are among numbers
	numbers []tiledColumn
	slot    int // of its tile, in an output
	rows    int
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
	g := &group{values: make([]appender, count), runs: make([]int32, count+1), rows: rows}
	// Without the kernel, tiles make the benchmark's CSV 1.5 to 2.7 times slower.
	worthTiling := rows >= simd.SpellLanes && simd.Active() >= simd.AVX512 && b.syntax != displaySyntax
	found := numbers{how: simd.Spelling{Null: firstWord(b.null), NullLength: len(b.null)}}
	for i := range count {
		data, metadata := array(i)
		bulk := &found
		if found.load = nil; !worthTiling || b.tiling.columns == maxTiled {
			bulk = nil
		}
		if g.values[i] = b.bindWithBulk(data, metadata, bulk); found.load != nil {
			g.runs[i], g.numbers = 1, append(g.numbers, tiledColumn{found, g.values[i], validity(data), data.Offset()})
			b.tiling.columns++
		}
	}
	for i := count - 1; i >= 0; i-- {
		g.runs[i] *= 1 + min(g.runs[i+1], maxRun-1)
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
		nulls := ^uint16(1<<count - 1) // past the end
		if c.validity != nil {
			nulls |= ^sixteenBits(c.validity, c.offset+row)
		}
		nonFinite := text[i].Spell(&c.how, &out.words[i], nulls)
		for ; nonFinite != 0; nonFinite &= nonFinite - 1 {
			lane := bits.TrailingZeros16(nonFinite)
			text[i].Set(lane, c.value(out, out.scratch[:0], row+lane))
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
