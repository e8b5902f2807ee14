package arrowtest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func leafTypes() []arrow.DataType {
	ints, fixed, binary := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes
	return []arrow.DataType{
		arrow.Null, fixed.Boolean,
		ints.Int8, ints.Int16, ints.Int32, ints.Int64, ints.Uint8, ints.Uint16, ints.Uint32, ints.Uint64,
		fixed.Float16, ints.Float32, ints.Float64,
		&arrow.Decimal32Type{Precision: 9, Scale: 2}, &arrow.Decimal64Type{Precision: 18, Scale: 3},
		&arrow.Decimal128Type{Precision: 38, Scale: 4}, &arrow.Decimal256Type{Precision: 76, Scale: 5},
		fixed.Date32, fixed.Date64, fixed.Time32ms, fixed.Time64us, fixed.Timestamp_ns, fixed.Duration_s,
		&arrow.TimestampType{Unit: arrow.Microsecond},
		fixed.MonthInterval, fixed.DayTimeInterval, fixed.MonthDayNanoInterval,
		&arrow.FixedSizeBinaryType{ByteWidth: 3}, &arrow.FixedSizeBinaryType{ByteWidth: 70},
		binary.String, binary.LargeString, binary.StringView, binary.Binary, binary.LargeBinary, binary.BinaryView,
		labelOf(),
	}
}

// A nesting makes one kind of nested type from children and from choices among n.
type nesting func(child func() arrow.DataType, choose func(n int) int) arrow.DataType

func nestings() []nesting {
	list := func(of func(arrow.DataType) arrow.DataType) nesting {
		return func(child func() arrow.DataType, _ func(int) int) arrow.DataType { return of(child()) }
	}
	union := func(mode arrow.UnionMode) nesting {
		return func(child func() arrow.DataType, choose func(int) int) arrow.DataType {
			n := 1 + choose(3)
			return arrow.UnionOf(mode, fields(child, n), []arrow.UnionTypeCode{5, 0, 9}[:n])
		}
	}
	ints := arrow.PrimitiveTypes
	return []nesting{
		list(func(t arrow.DataType) arrow.DataType { return arrow.ListOf(t) }),
		list(func(t arrow.DataType) arrow.DataType { return arrow.LargeListOf(t) }),
		list(func(t arrow.DataType) arrow.DataType { return arrow.ListViewOf(t) }),
		list(func(t arrow.DataType) arrow.DataType { return arrow.LargeListViewOf(t) }),
		list(func(t arrow.DataType) arrow.DataType { return arrow.MapOf(arrow.BinaryTypes.String, t) }),
		union(arrow.SparseMode),
		union(arrow.DenseMode),
		func(child func() arrow.DataType, choose func(int) int) arrow.DataType {
			return arrow.FixedSizeListOf(int32(choose(4)), child())
		},
		func(child func() arrow.DataType, choose func(int) int) arrow.DataType {
			return arrow.StructOf(fields(child, choose(4))...)
		},
		func(child func() arrow.DataType, choose func(int) int) arrow.DataType {
			index := []arrow.DataType{ints.Int8, ints.Uint16, ints.Int64, ints.Int32}[choose(4)]
			return &arrow.DictionaryType{IndexType: index, ValueType: unencoded(child)}
		},
		func(child func() arrow.DataType, choose func(int) int) arrow.DataType {
			return arrow.RunEndEncodedOf([]arrow.DataType{ints.Int64, ints.Int32}[choose(2)], unencoded(child))
		},
	}
}

func fields(child func() arrow.DataType, n int) []arrow.Field {
	out := make([]arrow.Field, n)
	for i := range out {
		out[i] = arrow.Field{Name: fmt.Sprintf("%c", 'a'+i), Type: child(), Nullable: true}
	}
	return out
}

// unencoded returns a child that can stand directly under an encoding.
func unencoded(child func() arrow.DataType) arrow.DataType {
	for {
		if t := child(); t.ID() != arrow.DICTIONARY && t.ID() != arrow.RUN_END_ENCODED && t.ID() != arrow.EXTENSION {
			return t
		}
	}
}

// Types returns at least one type of every kind.
func Types() []arrow.DataType {
	types, calls := leafTypes(), 0
	child := func() arrow.DataType {
		calls++
		return []arrow.DataType{arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32}[calls%2]
	}
	for _, nest := range nestings() {
		types = append(types, nest(child, func(n int) int { return n - 1 }))
	}
	return append(types, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, arrow.BinaryTypes.String))
}

// Type returns a random type with at most depth levels above its leaves.
func Type(r *rand.Rand, depth int) arrow.DataType {
	if depth == 0 || r.IntN(4) == 0 {
		leaves := leafTypes()
		return leaves[r.IntN(len(leaves))]
	}
	all := nestings()
	return all[r.IntN(len(all))](func() arrow.DataType { return Type(r, depth-1) }, r.IntN)
}

// labelType is an extension type over strings. It is registered on first use, so
// that it survives a round trip through IPC.
type labelType struct{ arrow.ExtensionBase }

type labelArray struct{ array.ExtensionArrayBase }

var labelOf = sync.OnceValue(func() arrow.DataType {
	t := &labelType{arrow.ExtensionBase{Storage: arrow.BinaryTypes.String}}
	if err := arrow.RegisterExtensionType(t); err != nil {
		panic(err)
	}
	return t
})

func (*labelType) ArrayType() reflect.Type { return reflect.TypeFor[labelArray]() }
func (*labelType) ExtensionName() string   { return "broadhead.test.label" }
func (*labelType) Serialize() string       { return "" }

func (t *labelType) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) { return t, nil }

func (t *labelType) ExtensionEquals(other arrow.ExtensionType) bool {
	return t.ExtensionName() == other.ExtensionName()
}
