package selection

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// A layout is a way of arranging buffers and children. Types that share a
// layout and a width are selected alike.
type layout uint8

const (
	nullLayout layout = iota
	boolLayout
	fixedLayout
	dictionaryLayout
	binaryLayout
	viewLayout
	listLayout
	listViewLayout
	fixedListLayout
	structLayout
	sparseUnionLayout
	denseUnionLayout
	runEndLayout
)

// buffers returns how many buffers the layout has in memory, not counting the
// data buffers of views. The first is for validity, even where it is never used.
func (l layout) buffers() int {
	switch l {
	case nullLayout, fixedListLayout, structLayout, runEndLayout:
		return 1
	case binaryLayout, listViewLayout, denseUnionLayout:
		return 3
	default:
		return 2
	}
}

func (l layout) hasValidity() bool {
	return l != nullLayout && l < sparseUnionLayout
}

// A shape is all that selection needs to know of a type.
type shape struct {
	layout layout
	// width is the bytes in a value, index, view, offset, type code or run
	// end; or the number of values in a fixed-size list.
	width    int
	children int
}

func shapeOf(storage arrow.DataType) (shape, error) {
	switch storage.ID() {
	case arrow.NULL:
		return shape{nullLayout, 0, 0}, nil
	case arrow.BOOL:
		return shape{boolLayout, 0, 0}, nil
	case arrow.STRING, arrow.BINARY:
		return shape{binaryLayout, 4, 0}, nil
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return shape{binaryLayout, 8, 0}, nil
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return shape{viewLayout, arrow.ViewHeaderSizeBytes, 0}, nil
	case arrow.LIST, arrow.MAP:
		return shape{listLayout, 4, 1}, nil
	case arrow.LARGE_LIST:
		return shape{listLayout, 8, 1}, nil
	case arrow.LIST_VIEW:
		return shape{listViewLayout, 4, 1}, nil
	case arrow.LARGE_LIST_VIEW:
		return shape{listViewLayout, 8, 1}, nil
	}
	switch t := storage.(type) {
	case *arrow.StructType:
		return shape{structLayout, 0, t.NumFields()}, nil
	case *arrow.FixedSizeListType:
		return shape{fixedListLayout, int(t.Len()), 1}, nil
	case *arrow.SparseUnionType:
		return shape{sparseUnionLayout, 1, t.NumFields()}, nil
	case *arrow.DenseUnionType:
		return shape{denseUnionLayout, 1, t.NumFields()}, nil
	case *arrow.RunEndEncodedType:
		if t.ValidRunEndsType(t.RunEnds()) {
			return shape{runEndLayout, t.RunEnds().(arrow.FixedWidthDataType).BitWidth() / 8, 2}, nil
		}
	case *arrow.DictionaryType:
		if arrow.IsInteger(t.IndexType.ID()) {
			return shape{dictionaryLayout, t.BitWidth() / 8, 0}, nil
		}
	case arrow.FixedWidthDataType:
		if t.BitWidth() >= 0 {
			return shape{fixedLayout, t.BitWidth() / 8, 0}, nil
		}
	}
	return shape{}, fmt.Errorf("%w: cannot select rows of type %s", arrow.ErrType, storage)
}
