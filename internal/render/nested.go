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
		element := inner.bind(data.Children()[0], typ.ElemField().Metadata)
		value = inner.sequence('[', ']', listSpans(typ, data), element)
	}
	if b.syntax == delimitedSyntax {
		return enclose(`"`, value)
	}
	return value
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

// sequence writes the elements of each span between brackets.
func (b *binder) sequence(opening, closing byte, span spanAt, element appender) appender {
	comma, _ := b.separators()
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

// bindMap writes a map as an object if its keys are text. JSON has no other
// keys, so any other map becomes a list of {"key": …, "value": …}.
func (b *binder) bindMap(typ *arrow.MapType, data arrow.ArrayData) appender {
	entries := data.Children()[0]
	offset := entries.Offset()
	key := b.bind(entries.Children()[0], typ.KeyField().Metadata)
	value := b.bind(entries.Children()[1], typ.ItemField().Metadata)
	textKeys := slices.Contains([]arrow.Type{arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW}, typ.KeyType().ID())
	if b.syntax == jsonSyntax && !textKeys {
		keys, _ := b.keys([]string{"key", "value"})
		return b.sequence('[', ']', listSpans(typ, data), object(keys, []appender{key, value}, offset))
	}
	_, colon := b.separators()
	return b.sequence('{', '}', listSpans(typ, data), func(out *output, dst []byte, row int) []byte {
		return value(out, appendShort(key(out, dst, offset+row), colon), offset+row)
	})
}

func (b *binder) bindStruct(typ *arrow.StructType, data arrow.ArrayData) appender {
	names := make([]string, typ.NumFields())
	values := make([]appender, len(names))
	for i, child := range data.Children() {
		field := typ.Field(i)
		names[i], values[i] = field.Name, b.bind(child, field.Metadata)
	}
	keys, _ := b.keys(names)
	return object(keys, values, data.Offset())
}

// shortKey is the length up to which a key is copied as one fixed-size block.
const shortKey = 16

// object writes each value after its key, between braces.
func object(keys [][]byte, values []appender, offset int) appender {
	return func(out *output, dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, key := range keys {
			if end := len(dst); len(key) <= shortKey && cap(dst)-end >= shortKey {
				*(*[shortKey]byte)(dst[end : end+shortKey]) = [shortKey]byte(key[:shortKey])
				dst = dst[:end+len(key)]
			} else {
				dst = append(dst, key...)
			}
			if dst = out.spill(values[i](out, dst, offset+row)); out.stopped {
				break
			}
		}
		return append(dst, '}')
	}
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
			text = appendJSONString(text, []byte(name), b.quote)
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
