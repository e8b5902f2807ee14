package arrowtest

import (
	"math"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// NaN stands for any floating-point NaN among values, so that it equals itself.
type NaN struct{}

// A Member is the value of a union: which child, and that child's value.
type Member struct {
	Code  arrow.UnionTypeCode
	Value any
}

// Values returns what the rows of a mean, in a form for [reflect.DeepEqual] that
// outlives a. A null is nil, also where an encoding or a union leads to it. Lists,
// structs and maps (lists of key-value structs) are []any, binaries are strings,
// and other values are what arrow-go's Value method gives.
func Values(a arrow.Array) []any { return span(a, 0, a.Len()) }

func span(a arrow.Array, from, to int) []any {
	out := make([]any, 0, to-from)
	for i := from; i < to; i++ {
		out = append(out, value(a, i))
	}
	return out
}

func value(a arrow.Array, i int) any {
	if a.DataType().ID() == arrow.NULL || a.IsNull(i) {
		return nil
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return value(a.Storage(), i)
	case *array.Dictionary:
		return value(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return value(a.Values(), a.GetPhysicalIndex(i))
	case *array.SparseUnion:
		return member(a, i, i)
	case *array.DenseUnion:
		return member(a, i, int(a.ValueOffset(i)))
	case *array.Struct:
		out := make([]any, a.NumField())
		for k := range out {
			out[k] = value(a.Field(k), i)
		}
		return out
	case array.ListLike:
		from, to := a.ValueOffsets(i)
		return span(a.ListValues(), int(from), int(to))
	}
	return leaf(reflect.ValueOf(a).MethodByName("Value").Call([]reflect.Value{reflect.ValueOf(i)})[0])
}

func member(a array.Union, row, childRow int) any {
	v := value(a.Field(a.ChildID(row)), childRow)
	if v == nil {
		return nil
	}
	return Member{a.TypeCode(row), v}
}

func leaf(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.String:
		return strings.Clone(v.String())
	case v.Kind() == reflect.Slice:
		return string(v.Bytes())
	case v.CanFloat() && math.IsNaN(v.Float()):
		return NaN{}
	}
	return v.Interface()
}
