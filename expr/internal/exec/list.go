package exec

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/datatype"
	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/simd/lane"
	"github.com/broadhead-go/broadhead/internal/text"
)

// spans are where the rows of a list of any kind lie in its child.
type spans struct{ starts, sizes []int64 }

func (e *evaluation) spansOf(list arrow.ArrayData) spans {
	s := spans{scratch[int64](e, list.Len()), scratch[int64](e, list.Len())}
	s.load(e, list)
	return s
}

// load fills in the sizes, and the starts unless they are nil.
func (s spans) load(e *evaluation, list arrow.ArrayData) {
	if list.Len() == 0 {
		return
	}
	switch t := list.DataType().(type) {
	case *arrow.FixedSizeListType:
		for row := range s.sizes {
			s.sizes[row] = int64(t.Len())
		}
		for row := range s.starts {
			s.starts[row] = int64(list.Offset()+row) * int64(t.Len())
		}
	case *arrow.LargeListType, *arrow.LargeListViewType:
		loadSpans[int64](e, s, list)
	default:
		loadSpans[int32](e, s, list)
	}
}

func loadSpans[O simd.Offset](e *evaluation, s spans, list arrow.ArrayData) {
	var sizes []O
	if datatype.IsListView(list.DataType()) {
		sizes = pool.As[O](list.Buffers()[2].Bytes())[list.Offset():][:list.Len()]
	} else {
		sizes = scratch[O](e, list.Len())
		simd.OffsetLengths(sizes, offsetsOf[O](list))
	}
	cast.Numbers(s.sizes, sizes)
	cast.Numbers(s.starts, valuesOf[O](list)[:len(s.starts)])
}

func (c *compiler) length(t *typed.Term) node {
	isList := datatype.IsList(t.Args[0].Type)
	return c.apply(t.Args, outline(), func(f frame, args []arrow.ArrayData) (arrow.ArrayData, error) {
		lengths, finish := f.newIndices(f.rows)
		if isList {
			spans{sizes: lengths}.load(f.evaluation, args[0])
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
	list, owners, err := e.lists(f)
	if err != nil {
		return nil, err
	}
	position, err := f.evalLone(e.position)
	if err != nil {
		return nil, err
	}
	s, found := f.spansOf(list), f.liveRows(f.allValid(position))
	if valid := f.validity(list); owners == nil {
		found.Keep(valid)
	} else {
		s = s.gather(f, owners, valid)
	}
	indices, finish := f.newIndices(f.rows)
	s.locate(indices, found, valuesOf[int64](position))
	return f.take(list.Children()[0], finish(found))
}

// lists returns the lists and, unless there is one for each row, which is each row's.
func (e *element) lists(f frame) (list arrow.ArrayData, owners []int64, err error) {
	home := f
	if e.levels > 0 {
		var rows arrow.ArrayData
		home, rows = f.out(e.levels)
		owners = valuesOf[int64](rows)
	}
	if list, err = home.evalLone(e.list); err == nil && owners == nil && list.Len() != f.rows {
		owners = scratch[int64](f.evaluation, f.rows)
		clear(owners)
	}
	return list, owners, err
}

// gather returns the spans of the given lists. A null one is empty.
func (s spans) gather(f frame, lists []int64, valid bitset.Set) spans {
	out := spans{scratch[int64](f.evaluation, len(lists)), scratch[int64](f.evaluation, len(lists))}
	for row, list := range lists {
		if out.starts[row], out.sizes[row] = s.starts[list], 0; valid.Has(int(list)) {
			out.sizes[row] = s.sizes[list]
		}
	}
	return out
}

// locate sets where in the child each row's position lies, and removes from found
// the rows in which it is out of range. Positions count from 1, or back from -1.
// There may be a lone one.
func (s spans) locate(indices []int64, found bitset.Set, positions []int64) {
	program, source := &locateEach, (*lane.Builder).Input
	if len(positions) == 1 {
		program, source = &locateOne, (*lane.Builder).Parameter
	}
	program.Get(func(b *lane.Builder) {
		start, size, position := b.Input(lane.Int64), b.Input(lane.Int64), source(b, lane.Int64)
		zero := b.Number(lane.Int64, 0)
		base := b.Select(b.Compare(lane.Less, position, zero, lane.None), size, b.Number(lane.Int64, -1))
		index := b.Arithmetic(lane.Add, base, position, lane.None, nil)
		inRange := b.Logic(lane.AndNot, b.Compare(lane.Less, index, size, lane.None), b.Compare(lane.Less, index, zero, lane.None))
		b.Output(b.Arithmetic(lane.Add, start, index, lane.None, nil))
		b.Output(b.Logic(lane.And, lane.Rows, inRange))
	}).Run(len(indices), found, pool.Bytes(s.starts), pool.Bytes(s.sizes), pool.Bytes(positions), pool.Bytes(indices), pool.Bytes(found))
}

var locateEach, locateOne lane.Lazy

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
