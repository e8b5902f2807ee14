package render

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Dictionary, run-end and union arrays have no spelling of their own: each row
// is written as the value that it stands for.

func (b *binder) bindDictionary(typ *arrow.DictionaryType, data arrow.ArrayData) appender {
	values := b.bind(data.Dictionary(), arrow.Metadata{})
	// Valid indices are never negative, so their width is all that matters.
	switch typ.IndexType.(arrow.FixedWidthDataType).BitWidth() {
	case 8:
		return lookUp[uint8](data, values)
	case 16:
		return lookUp[uint16](data, values)
	case 32:
		return lookUp[uint32](data, values)
	}
	return lookUp[uint64](data, values)
}

func lookUp[T uint8 | uint16 | uint32 | uint64](data arrow.ArrayData, values appender) appender {
	indices := arrow.GetValues[T](data, 1)
	return func(out *output, dst []byte, row int) []byte { return values(out, dst, int(indices[row])) }
}

func (b *binder) bindRuns(data arrow.ArrayData) appender {
	ends, values := data.Children()[0], b.bind(data.Children()[1], arrow.Metadata{})
	switch ends.DataType().ID() {
	case arrow.INT16:
		return searchRuns[int16](ends, data.Offset(), values)
	case arrow.INT32:
		return searchRuns[int32](ends, data.Offset(), values)
	}
	return searchRuns[int64](ends, data.Offset(), values)
}

func searchRuns[T int16 | int32 | int64](runEnds arrow.ArrayData, offset int, values appender) appender {
	ends := arrow.GetValues[T](runEnds, 1)
	return func(out *output, dst []byte, row int) []byte {
		run, _ := slices.BinarySearch(ends, T(offset+row+1))
		return values(out, dst, run)
	}
}

func (b *binder) bindUnion(typ arrow.UnionType, data arrow.ArrayData) appender {
	fields, memberOf := typ.Fields(), typ.ChildIDs()
	members := make([]appender, len(fields))
	for i, child := range data.Children() {
		members[i] = b.bind(child, fields[i].Metadata)
	}
	codes := arrow.GetValues[int8](data, 1)
	if typ.Mode() == arrow.SparseMode {
		offset := data.Offset()
		return func(out *output, dst []byte, row int) []byte {
			return members[memberOf[codes[row]]](out, dst, offset+row)
		}
	}
	offsets := arrow.GetValues[int32](data, 2)
	return func(out *output, dst []byte, row int) []byte {
		return members[memberOf[codes[row]]](out, dst, int(offsets[row]))
	}
}
