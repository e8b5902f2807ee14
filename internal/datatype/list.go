package datatype

import "github.com/apache/arrow-go/v18/arrow"

// IsList reports whether t is a list of any layout. A map is not.
func IsList(t arrow.DataType) bool { return IsListID(t.ID()) }

// IsListID is [IsList] for the ID of a type.
func IsListID(id arrow.Type) bool {
	return id == arrow.LIST || id == arrow.LARGE_LIST || id == arrow.FIXED_SIZE_LIST || id == arrow.LIST_VIEW || id == arrow.LARGE_LIST_VIEW
}

// IsLargeList reports whether t is a list or list view with 64-bit offsets.
func IsLargeList(t arrow.DataType) bool {
	return t.ID() == arrow.LARGE_LIST || t.ID() == arrow.LARGE_LIST_VIEW
}

// IsListView reports whether t is a list view of either size.
func IsListView(t arrow.DataType) bool {
	return t.ID() == arrow.LIST_VIEW || t.ID() == arrow.LARGE_LIST_VIEW
}

// List returns the list of element that has the given layout. Only a fixed-size
// list uses size.
func List(layout arrow.Type, element arrow.Field, size int32) arrow.DataType {
	switch layout {
	case arrow.FIXED_SIZE_LIST:
		return arrow.FixedSizeListOfField(size, element)
	case arrow.LARGE_LIST:
		return arrow.LargeListOfField(element)
	case arrow.LIST_VIEW:
		return arrow.ListViewOfField(element)
	case arrow.LARGE_LIST_VIEW:
		return arrow.LargeListViewOfField(element)
	}
	return arrow.ListOfField(element)
}

// WithElement returns the same kind of list as list, with another element.
func WithElement(list arrow.DataType, element arrow.Field) arrow.DataType {
	return List(list.ID(), element, FixedSize(list))
}

// FixedSize returns the size of a fixed-size list, and 0 for any other type.
func FixedSize(t arrow.DataType) int32 {
	if list, ok := t.(*arrow.FixedSizeListType); ok {
		return list.Len()
	}
	return 0
}
