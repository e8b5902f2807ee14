package distinct

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A key stands for the text of a value: bytes that tell it from the others of
// its type. A short text is in the key itself, with its length in the last byte.
// For a long one, high has the length and low says where the Set keeps it.
type key struct{ low, high uint64 }

const (
	keySize = 16
	longKey = 1 << 63
	nullKey = 1 << 62
)

func (k key) isLong() bool { return k.high >= longKey }

// keyOf may look at the spare capacity of text, which spares it a branch on the
// length.
func keyOf(text []byte) key {
	size := uint64(len(text))
	if size >= keySize {
		return key{high: longKey | size}
	}
	if cap(text) < keySize {
		var room [keySize]byte
		copy(room[:], text)
		text = room[:]
	}
	text = text[:keySize]
	low, high := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
	return key{low & (1<<(8*size) - 1), high&(1<<(8*max(size, 8)-64)-1) | size<<56}
}

// A group is some neighbouring rows that are looked up together.
type group struct {
	first, size int
	texts       [groupSize][]byte
	keys        [groupSize]key
	hashes      [groupSize]slot
	spelled     []byte // under the texts that the array does not hold as they are
}

// load sets the texts and keys of the rows from g.first.
func (g *group) load(values arrow.Array) {
	g.size = min(groupSize, values.Len()-g.first)
	isFlat := g.loadFlat(values)
	if !isFlat {
		g.spell(values)
	}
	for i, text := range g.texts[:g.size] {
		g.keys[i] = keyOf(text)
	}
	if isFlat && values.NullN() > 0 {
		for i := range g.size {
			if values.IsNull(g.first + i) {
				g.keys[i] = key{high: nullKey}
			}
		}
	}
}

// loadFlat points the texts into values, if each of those is a range of bytes.
func (g *group) loadFlat(values arrow.Array) bool {
	switch a := values.(type) {
	case interface {
		ValueOffsets() []int32
		ValueBytes() []byte
	}:
		cutTexts(g, a.ValueBytes(), a.ValueOffsets())
	case interface {
		ValueOffsets() []int64
		ValueBytes() []byte
	}:
		cutTexts(g, a.ValueBytes(), a.ValueOffsets())
	case *array.Boolean, *array.Dictionary, array.ExtensionArray:
		return false
	default:
		t, ok := values.DataType().(arrow.FixedWidthDataType)
		if !ok || t.BitWidth() == 0 {
			return false
		}
		data, width := values.Data(), t.BitWidth()/8
		all := slices.Clip(data.Buffers()[1].Bytes())[(data.Offset()+g.first)*width:]
		for i := range g.size {
			g.texts[i] = all[i*width:][:width]
		}
	}
	return true
}

// cutTexts takes the bytes from the first of offsets to the last.
func cutTexts[T int32 | int64](g *group, all []byte, offsets []T) {
	all, base := slices.Clip(all), offsets[0]
	offsets = offsets[g.first:][:g.size+1]
	for i := range g.size {
		g.texts[i] = all[offsets[i]-base : offsets[i+1]-base]
	}
}

// spell builds the texts of values of any type.
func (g *group) spell(values arrow.Array) {
	g.spelled = g.spelled[:0]
	for i := range g.size {
		start := len(g.spelled)
		g.spelled = appendText(g.spelled, values, g.first+i)
		g.texts[i] = g.spelled[start:]
	}
}
