package datatype

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

func TestWithElementKeepsTheLayout(t *testing.T) {
	for _, listOf := range []func(arrow.DataType) arrow.DataType{
		func(e arrow.DataType) arrow.DataType { return arrow.ListOf(e) },
		func(e arrow.DataType) arrow.DataType { return arrow.LargeListOf(e) },
		func(e arrow.DataType) arrow.DataType { return arrow.ListViewOf(e) },
		func(e arrow.DataType) arrow.DataType { return arrow.LargeListViewOf(e) },
		func(e arrow.DataType) arrow.DataType { return arrow.FixedSizeListOf(3, e) },
	} {
		list, want := listOf(arrow.PrimitiveTypes.Int8), listOf(arrow.BinaryTypes.String)
		if got := WithElement(list, want.(arrow.ListLikeType).ElemField()); !IsList(list) || !Same(got, want) {
			t.Errorf("%s became %s, want %s", list, got, want)
		}
	}
	if IsList(arrow.MapOf(arrow.BinaryTypes.String, arrow.Null)) {
		t.Error("a map counts as a list")
	}
}

func TestWrappersComeOff(t *testing.T) {
	uuid := extensions.NewUUIDType()
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: uuid}
	if got := Storage(dictionary); got != dictionary {
		t.Errorf("a dictionary is stored as %s", got)
	}
	for _, got := range []arrow.DataType{Storage(uuid), Logical(arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, dictionary))} {
		if !IsBinary(got) || Width(got) != 16 {
			t.Errorf("got %s, want 16 bytes", got)
		}
	}
}
