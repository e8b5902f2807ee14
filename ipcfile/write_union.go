package ipcfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/distinct"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/selection"
)

// A dictionaryUnion collects the values of the differing dictionaries of one
// field. It only appends, so indices that are already written stay right.
type dictionaryUnion struct {
	mem    memory.Allocator
	typ    *arrow.DictionaryType
	seen   distinct.Set
	pieces []arrow.Array // the values, in order
	grown  bool          // beyond the first dictionary

	positions []int64 // of the values of the latest dictionary
	moved     bool    // whether any of those differs from the value's own
}

func newDictionaryUnion(mem memory.Allocator, t *arrow.DictionaryType, first *array.Data) *dictionaryUnion {
	u := &dictionaryUnion{mem: mem, typ: t, positions: make([]int64, first.Len())}
	for i := range u.positions {
		u.positions[i] = int64(i)
	}
	if first.Len() > 0 {
		u.pieces = append(u.pieces, array.MakeFromData(first))
		u.seen.Append(u.pieces[0])
	}
	return u
}

// add takes in another dictionary. If that extends the one before, as after a
// delta, only the extension is looked at.
func (u *dictionaryUnion) add(dictionary *array.Data, extends bool) error {
	if !extends {
		u.positions, u.moved = u.positions[:0], false
	}
	data := array.NewSliceData(dictionary, int64(len(u.positions)), int64(dictionary.Len()))
	defer data.Release()
	values := array.MakeFromData(data)
	defer values.Release()

	before := u.seen.Len()
	positions, added := u.seen.Add(values)
	for _, position := range positions {
		u.moved = u.moved || position != int64(len(u.positions))
		u.positions = append(u.positions, position)
	}
	if err := u.check(before); err != nil || len(added) == 0 {
		return err
	}
	return u.keep(values, added)
}

// check looks at the union after it has grown from the given size.
func (u *dictionaryUnion) check(before int64) error {
	bits := u.typ.BitWidth()
	if arrow.IsSignedInteger(u.typ.IndexType.ID()) {
		bits--
	}
	if size := u.seen.Len(); size > before && (size-1)>>bits != 0 {
		return fmt.Errorf("the dictionaries of the batches have %d different values, too many for %s indices: "+
			"use a wider index type, or write a stream", size, u.typ.IndexType)
	}
	if !u.typ.Ordered {
		return nil
	}
	// New values go last, which is known to be right only if this dictionary
	// has them after the value that was last until now.
	_, hasLast := slices.BinarySearch(u.positions, before-1)
	if !slices.IsSorted(u.positions) || u.seen.Len() > before && before > 0 && !hasLast {
		return errors.New("an ordered dictionary changes between batches, other than by growing at its end: " +
			"give every batch the same dictionary, or write a stream")
	}
	return nil
}

// keep copies the given rows, so that the rest of values can be freed.
func (u *dictionaryUnion) keep(values arrow.Array, rows []int64) error {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(pool.Bytes(rows))}
	indices := array.NewInt64Data(array.NewData(arrow.PrimitiveTypes.Int64, len(rows), buffers, nil, 0, 0))
	piece, err := selection.Take(values, indices, selection.WithAllocator(u.mem))
	if err != nil {
		return err
	}
	u.pieces, u.grown = append(u.pieces, piece), true
	return nil
}

// mapping returns the position of each value of the latest dictionary, or nil
// if none has moved.
func (u *dictionaryUnion) mapping() []int64 {
	if !u.moved {
		return nil
	}
	return u.positions
}

func (u *dictionaryUnion) join() (arrow.Array, error) {
	return selection.Concat(u.pieces, selection.WithAllocator(u.mem))
}

func (u *dictionaryUnion) release() {
	for _, piece := range u.pieces {
		piece.Release()
	}
}
