package render

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// bindNested binds a struct, a map or a list of any kind. In CSV and TSV the
// value is JSON in a quoted cell, written in one pass with its quotes doubled.
func (b *binder) bindNested(typ arrow.DataType, data arrow.ArrayData) appender {
	inner := b.inner()
	var value appender
	switch typ := typ.(type) {
	case *arrow.StructType:
		value = inner.bindStruct(typ, data)
	case *arrow.MapType:
		value = inner.bindMap(typ, data)
	case arrow.ListLikeType:
		value = inner.bindList(typ, data)
	}
	if b.syntax == delimitedSyntax {
		return enclose(`"`, value)
	}
	return value
}

func (b *binder) bindList(typ arrow.ListLikeType, data arrow.ArrayData) appender {
	child := data.Children()[0]
	elements := b.group(1, child.Len(), func(int) (arrow.ArrayData, arrow.Metadata) { return child, typ.ElemField().Metadata })
	if elements.runs[0] > 0 {
		return numberSequence(listSpans(typ, data), elements)
	}
	comma, _ := b.separators()
	return sequence('[', ']', comma, listSpans(typ, data), elements.values[0])
}

// A spanAt returns the range of child rows that one row of a list holds.
type spanAt func(row int) (from, to int)

func listSpans(typ arrow.ListLikeType, data arrow.ArrayData) spanAt {
	switch typ.ID() {
	case arrow.LIST, arrow.MAP:
		return offsetSpans[int32](data)
	case arrow.LARGE_LIST:
		return offsetSpans[int64](data)
	case arrow.LIST_VIEW:
		return viewSpans[int32](data)
	case arrow.LARGE_LIST_VIEW:
		return viewSpans[int64](data)
	}
	size, offset := int(typ.(*arrow.FixedSizeListType).Len()), data.Offset()
	return func(row int) (int, int) { return (offset + row) * size, (offset + row + 1) * size }
}

func offsetSpans[T int32 | int64](data arrow.ArrayData) spanAt {
	offsets := arrow.GetOffsets[T](data, 1)
	return func(row int) (int, int) { return int(offsets[row]), int(offsets[row+1]) }
}

func viewSpans[T int32 | int64](data arrow.ArrayData) spanAt {
	offsets, sizes := arrow.GetValues[T](data, 1), arrow.GetValues[T](data, 2)
	return func(row int) (int, int) { return int(offsets[row]), int(offsets[row]) + int(sizes[row]) }
}

// bindMap writes a map as an object if its keys are text. JSON has no other
// keys, so any other map becomes a list of {"key": …, "value": …}.
func (b *binder) bindMap(typ *arrow.MapType, data arrow.ArrayData) appender {
	entries := data.Children()[0]
	offset := entries.Offset()
	members := b.members(typ.Elem().(*arrow.StructType), entries)
	comma, colon := b.separators()
	textKeys := slices.Contains([]arrow.Type{arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW}, typ.KeyType().ID())
	if b.syntax == jsonSyntax && !textKeys {
		keys, _ := b.keys([]string{"key", "value"})
		return sequence('[', ']', comma, listSpans(typ, data), object(keys, members, offset))
	}
	key, value := members.values[0], members.values[1]
	return sequence('{', '}', comma, listSpans(typ, data), func(out *output, dst []byte, row int) []byte {
		return value(out, appendShort(key(out, dst, offset+row), colon), offset+row)
	})
}

func (b *binder) bindStruct(typ *arrow.StructType, data arrow.ArrayData) appender {
	names := make([]string, typ.NumFields())
	for i := range names {
		names[i] = typ.Field(i).Name
	}
	keys, _ := b.keys(names)
	return object(keys, b.members(typ, data), data.Offset())
}

func (b *binder) members(typ *arrow.StructType, data arrow.ArrayData) *group {
	return b.group(typ.NumFields(), data.Offset()+data.Len(), func(i int) (arrow.ArrayData, arrow.Metadata) {
		return data.Children()[i], typ.Field(i).Metadata
	})
}

// keys returns the text that stands before each member of an object, with room
// for shortKey bytes, and how many names had to be changed to tell them apart.
func (b *binder) keys(names []string) (keys [][]byte, renamed int) {
	if b.syntax == jsonSyntax {
		renamed = makeDistinct(names)
	}
	comma, colon := b.separators()
	var text []byte
	ends := make([]int, len(names))
	for i, name := range names {
		if i > 0 {
			text = append(text, comma...)
		}
		if b.syntax == jsonSyntax {
			text = b.appendJSONString(text, []byte(name))
		} else {
			text = appendDisplayed(text, []byte(name), false)
		}
		text = append(text, colon...)
		ends[i] = len(text)
	}
	text = slices.Grow(text, shortKey)
	keys = make([][]byte, len(names))
	start := 0
	for i, end := range ends {
		keys[i], start = text[start:end], end
	}
	return keys, renamed
}

// makeDistinct gives each repeat of a name the first free suffix of _1, _2, …,
// because readers of JSON keep only one value per key. It returns their number.
func makeDistinct(names []string) (renamed int) {
	suffixes := make(map[string]int, len(names)) // the last suffix tried; -1 until the name is met
	for _, name := range names {
		suffixes[name] = -1
	}
	if len(suffixes) == len(names) {
		return 0
	}
	for i, name := range names {
		suffixes[name]++
		for suffixes[name] > 0 {
			candidate := name + "_" + strconv.Itoa(suffixes[name])
			if _, taken := suffixes[candidate]; !taken {
				names[i], suffixes[candidate] = candidate, 0
				renamed++
				break
			}
			suffixes[name]++
		}
	}
	return renamed
}
