package validate

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// checkNested checks an array against the lengths of its children.
func (n node) checkNested(t arrow.DataType) error {
	children := n.Children()
	if want := t.(arrow.NestedType).NumFields(); len(children) != want {
		return fmt.Errorf("%d children, where the type has %d", len(children), want)
	}
	switch t := t.(type) {
	case *arrow.ListType:
		return checkOffsets[int32](n, children[0].Len(), "elements")
	case *arrow.LargeListType:
		return checkOffsets[int64](n, children[0].Len(), "elements")
	case *arrow.MapType:
		return n.checkMap(children[0])
	case *arrow.ListViewType:
		return checkListViews[int32](n, children[0].Len())
	case *arrow.LargeListViewType:
		return checkListViews[int64](n, children[0].Len())
	case *arrow.FixedSizeListType:
		if !fits(n.end(), int(t.Len()), children[0].Len()) {
			return fmt.Errorf("%d elements are too few for %d lists of %d", children[0].Len(), n.end(), t.Len())
		}
		return nil
	case arrow.UnionType:
		return n.checkUnion(t)
	case *arrow.RunEndEncodedType:
		return n.checkRuns(nodeOf(children[0]), children[1])
	}
	return n.checkChildrenCoverRows()
}

func (n node) checkChildrenCoverRows() error {
	for i, child := range n.Children() {
		if child.Len() < n.end() {
			return fmt.Errorf("child %d has %d rows, but its parent has %d", i, child.Len(), n.end())
		}
	}
	return nil
}

func (n node) checkMap(entries arrow.ArrayData) error {
	switch {
	case len(entries.Children()) != 2:
		return fmt.Errorf("map entries have %d fields instead of a key and a value", len(entries.Children()))
	case entries.NullN() != 0:
		return errors.New("a map has null entries")
	case entries.Children()[0].NullN() != 0:
		return errors.New("a map has null keys")
	}
	return checkOffsets[int32](n, entries.Len(), "entries")
}

func (n node) checkUnion(t arrow.UnionType) error {
	codes, err := items[uint8](n, 1, "type codes", n.length)
	if err != nil {
		return err
	}
	var known [256]bool
	var lengths [256]uint // 0 for an unknown code, so that one test finds both faults
	for i, code := range t.TypeCodes() {
		known[uint8(code)], lengths[uint8(code)] = true, uint(n.Children()[i].Len())
	}
	if t.Mode() == arrow.SparseMode {
		for row, code := range codes {
			if !known[code] {
				return unknownCode(row, code)
			}
		}
		return n.checkChildrenCoverRows()
	}
	offsets, err := items[int32](n, 2, "offsets", n.length)
	if err != nil {
		return err
	}
	for row, code := range codes[:len(offsets)] {
		switch offset := offsets[row]; {
		case uint(offset) < lengths[code]:
		case !known[code]:
			return unknownCode(row, code)
		default:
			return fmt.Errorf("row %d has offset %d into a child of %d rows", row, offset, lengths[code])
		}
	}
	return nil
}

func unknownCode(row int, code uint8) error {
	return fmt.Errorf("row %d has type code %d, which the union does not declare", row, int8(code))
}

func (n node) checkRuns(ends node, values arrow.ArrayData) error {
	switch {
	case ends.NullN() > 0:
		return errors.New("a run end is null")
	case values.Len() < ends.length:
		return fmt.Errorf("%d runs have only %d values", ends.length, values.Len())
	}
	switch ends.DataType().ID() {
	case arrow.INT16:
		return checkRunEnds[int16](n, ends)
	case arrow.INT32:
		return checkRunEnds[int32](n, ends)
	case arrow.INT64:
		return checkRunEnds[int64](n, ends)
	}
	return fmt.Errorf("run ends of type %s", ends.DataType())
}

func checkRunEnds[T int16 | int32 | int64](n, child node) error {
	ends, err := items[T](child, 1, "run ends", child.length)
	if err != nil {
		return err
	}
	var previous T
	for run, end := range ends {
		if end <= previous {
			return fmt.Errorf("run %d starts at %d and ends at %d", run, previous, end)
		}
		previous = end
	}
	if n.length > 0 && int(previous) < n.end() {
		return fmt.Errorf("the runs cover %d rows of %d", previous, n.end())
	}
	return nil
}
