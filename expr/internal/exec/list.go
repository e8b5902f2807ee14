package exec

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/text"
)

// spans are where the rows of a list of any kind lie in its child.
type spans struct{ starts, sizes []int64 }

func (e *evaluation) spansOf(list arrow.ArrayData) spans {
	s := spans{scratch[int64](e, list.Len()), scratch[int64](e, list.Len())}
	s.load(list)
	return s
}

func (s spans) load(list arrow.ArrayData) {
	if list.Len() == 0 {
		return
	}
	switch t := list.DataType().(type) {
	case *arrow.FixedSizeListType:
		for row := range s.sizes {
			s.starts[row], s.sizes[row] = int64(list.Offset()+row)*int64(t.Len()), int64(t.Len())
		}
	case *arrow.ListViewType:
		loadViews[int32](s, list)
	case *arrow.LargeListViewType:
		loadViews[int64](s, list)
	case *arrow.LargeListType:
		loadOffsets(s, offsetsOf[int64](list))
	default:
		loadOffsets(s, offsetsOf[int32](list))
	}
}

func loadViews[O simd.Offset](s spans, list arrow.ArrayData) {
	cast.Numbers(s.starts, valuesOf[O](list))
	cast.Numbers(s.sizes, pool.As[O](list.Buffers()[2].Bytes())[list.Offset():][:list.Len()])
}

func loadOffsets[O simd.Offset](s spans, offsets []O) {
	for row := range s.sizes {
		s.starts[row], s.sizes[row] = int64(offsets[row]), int64(offsets[row+1]-offsets[row])
	}
}

func (c *compiler) length(t *typed.Term) node {
	isList := typed.IsList(t.Args[0].Type)
	return c.apply(t.Args, outline(), func(f frame, args []arrow.ArrayData) (arrow.ArrayData, error) {
		lengths, finish := f.newIndices(f.rows)
		if isList {
			spans{scratch[int64](f.evaluation, f.rows), lengths}.load(args[0])
		} else {
			text.Lengths(lengths, text.Of(args[0]))
		}
		return finish(f.validity(args[0])), nil
	})
}

// An element is list[position].
type element struct {
	list, position node
	levels         int // how many lambdas out the list is; it is not copied in
}

func (c *compiler) element(t *typed.Term, n *need) node {
	levels := c.levelsOut(t.Args[0])
	return &element{c.outside(t.Args[0], needElement(n), levels), c.node(t.Args[1], nil), levels}
}

func (e *element) eval(f frame) (arrow.ArrayData, error) {
	home, owners := f, []int64(nil)
	if e.levels > 0 {
		var rows arrow.ArrayData
		home, rows = f.out(e.levels)
		owners = valuesOf[int64](rows)
	}
	list, err := home.evalLone(e.list)
	if err != nil {
		return nil, err
	}
	position, err := f.evalLone(e.position)
	if err != nil {
		return nil, err
	}
	s, listValid, positionValid := f.spansOf(list), f.validity(list), f.allValid(position)
	positions, listMask, positionMask := valuesOf[int64](position), rowMask(list), rowMask(position)
	indices, finish := f.newIndices(f.rows)
	found := f.newSet(f.rows)
	for row := range indices {
		owner := row & listMask
		if owners != nil {
			owner = int(owners[row])
		}
		// Positions count from 1, or back from -1. Zero becomes -1, which is out of range.
		at, size := positions[row&positionMask], s.sizes[owner]
		if at < 0 {
			at += size + 1
		}
		indices[row] = s.starts[owner] + at - 1
		found.Put(row, uint64(at-1) < uint64(size) && listValid.Has(owner))
	}
	found.Keep(positionValid)
	found.Keep(f.active)
	return f.take(list.Children()[0], finish(found))
}

var errListsTooLong = errors.New("the lists of one batch would exceed 2147483647 elements; use smaller batches")

// newList returns the lists of the given sizes over values.
func (f frame) newList(t arrow.DataType, valid bitset.Set, size func(row int) int64, values arrow.ArrayData) (arrow.ArrayData, error) {
	if t.ID() == arrow.LARGE_LIST {
		return newListOf[int64](f, t, valid, size, values), nil
	}
	if values.Len() > math.MaxInt32 {
		return nil, errListsTooLong
	}
	return newListOf[int32](f, t, valid, size, values), nil
}

func newListOf[O simd.Offset](f frame, t arrow.DataType, valid bitset.Set, size func(row int) int64, values arrow.ArrayData) arrow.ArrayData {
	buffer, offsets := newBuffer[O](f.evaluation, f.rows+1)
	offsets[0] = 0
	for row := range f.rows {
		offsets[row+1] = offsets[row] + O(size(row))
	}
	return f.newData(t, f.rows, valid, buffer, values)
}

// listLiteral is [a, b, …].
func (c *compiler) listLiteral(t *typed.Term, n *need) node {
	typ := n.shape(t.Type).typ
	itemNeed, isNeeded := n.ofElement()
	return c.apply(t.Args, itemNeed, func(f frame, items []arrow.ArrayData) (arrow.ArrayData, error) {
		size := func(int) int64 { return int64(len(items)) }
		if !isNeeded || len(items) == 0 {
			return f.newList(typ, nil, size, f.untypedNulls(f.rows*len(items)))
		}
		indices, finish := f.newIndices(f.rows * len(items))
		for i := range indices {
			indices[i] = int64(i%len(items)*f.rows + i/len(items))
		}
		values, err := f.takeFromAll(items, finish(nil))
		if err != nil {
			return nil, err
		}
		return f.newList(typ, nil, size, values)
	})
}

// takeFromAll takes from the parts as if they were one array.
func (f frame) takeFromAll(parts []arrow.ArrayData, indices arrow.ArrayData) (arrow.ArrayData, error) {
	all, err := f.concat(parts)
	if err != nil {
		return nil, err
	}
	return f.take(all, indices)
}

// concatLists is a || b.
func (c *compiler) concatLists(t *typed.Term, n *need) node {
	return c.apply(t.Args, n, func(f frame, lists []arrow.ArrayData) (arrow.ArrayData, error) {
		a, b := f.spansOf(lists[0]), f.spansOf(lists[1])
		parts := []arrow.ArrayData{a.covered(f, lists[0]), b.covered(f, lists[1])}
		indices, finish := f.newIndices(parts[0].Len() + parts[1].Len())
		next := [2]int64{0, int64(parts[0].Len())}
		indices = indices[:0]
		for row := range f.rows {
			for side, size := range [2]int64{a.sizes[row], b.sizes[row]} {
				for range size {
					indices = append(indices, next[side])
					next[side]++
				}
			}
		}
		values, err := f.takeFromAll(parts, finish(nil))
		if err != nil {
			return nil, err
		}
		return f.newList(lists[0].DataType(), f.allValid(lists...), func(row int) int64 { return a.sizes[row] + b.sizes[row] }, values)
	})
}

// covered returns the elements of a list whose spans follow one another.
func (s spans) covered(f frame, list arrow.ArrayData) arrow.ArrayData {
	var start, end int64
	if last := len(s.starts) - 1; last >= 0 {
		start, end = s.starts[0], s.starts[last]+s.sizes[last]
	}
	return f.slice(list.Children()[0], int(start), int(end-start))
}
