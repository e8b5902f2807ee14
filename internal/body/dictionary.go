package body

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

func (b *Body) addIndices(r *rows, t *arrow.DictionaryType, indices []byte) {
	dictionary, size := r.Dictionary().(*array.Data), 0
	if dictionary != nil {
		size = dictionary.Len()
	}
	mapping, err := b.Resolve(dictionary)
	if b.fail(err); b.err != nil {
		return
	}
	switch t.BitWidth() {
	case 8:
		indices = mapIndices[uint8](b, r, indices, size, mapping)
	case 16:
		indices = mapIndices[uint16](b, r, indices, size, mapping)
	case 32:
		indices = mapIndices[uint32](b, r, indices, size, mapping)
	default:
		indices = mapIndices[uint64](b, r, indices, size, mapping)
	}
	b.put(indices)
}

// mapIndices passes indices through mapping, if there is one. It also clears
// those under nulls that are out of range, which some readers refuse.
func mapIndices[T uint8 | uint16 | uint32 | uint64](b *Body, r *rows, part []byte, size int, mapping []int64) []byte {
	indices := pool.As[T](part)
	if mapping == nil && r.validity == nil {
		return part
	}
	_, highest := simd.MinMax(indices)
	inRange := uint64(highest) < uint64(size)
	if inRange && mapping == nil {
		return part
	}
	part = b.scratch(len(part))
	mapped := pool.As[T](part)[:len(indices)]
	if inRange {
		for i, index := range indices {
			mapped[i] = T(mapping[index])
		}
		return part
	}
	for i, index := range indices {
		switch {
		case uint64(index) >= uint64(size):
			if !r.isNull(i) {
				b.fail(fmt.Errorf("row %d has index %d, but the dictionary has %d values", i, index, size))
				return nil
			}
			index = 0
		case mapping != nil:
			index = T(mapping[index])
		}
		mapped[i] = index
	}
	return part
}

// Empty returns data of no rows, good for nothing but [Body.Add].
func Empty(t arrow.DataType) *array.Data {
	var children []arrow.ArrayData
	if nested, ok := storageType(t).(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			children = append(children, Empty(field.Type))
		}
	}
	return array.NewData(t, 0, nil, children, 0, 0)
}

// HasPrefix reports whether data begins with rows that are written exactly as
// those of prefix are. It takes a comparison of memory at most, but may miss
// equal values that are laid out differently.
func HasPrefix(mem memory.Allocator, data, prefix *array.Data) bool {
	switch {
	case data == prefix, prefix == nil || prefix.Len() == 0:
		return true
	case data == nil || data.Len() < prefix.Len():
		return false
	}
	var bodies [2]Body
	var inner [2][]*array.Data
	for i, d := range [...]*array.Data{data, prefix} {
		bodies[i] = Body{Allocator: mem, Resolve: func(dictionary *array.Data) ([]int64, error) {
			inner[i] = append(inner[i], dictionary)
			return nil, nil
		}}
		defer bodies[i].Reset()
		if bodies[i].Add(d, prefix.Len()) != nil {
			return false
		}
	}
	x, y := &bodies[0], &bodies[1]
	return slices.Equal(x.batch.Nodes, y.batch.Nodes) &&
		slices.Equal(x.batch.VariadicCounts, y.batch.VariadicCounts) &&
		slices.EqualFunc(x.parts, y.parts, bytes.Equal) &&
		slices.EqualFunc(inner[0], inner[1], func(x, y *array.Data) bool { return HasPrefix(mem, x, y) })
}
