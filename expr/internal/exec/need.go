package exec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/datatype"
	"github.com/broadhead-go/broadhead/internal/names"
)

// A need is the part of a struct or list that will be looked at. It travels down
// the tree as it is compiled, and each node yields just that part. So in
// (CASE … THEN s … END).a, the CASE merges structs whose one child is a.
//
// The nil need is the whole value, and so is any need of another type.
type need struct {
	fields     map[int]*need // by position in the full struct
	hasElement bool          // if not, the list's elements are of the null type
	element    *need
}

// outline needs only validity and lengths.
func outline() *need { return &need{} }

func needField(i int, n *need) *need { return &need{fields: map[int]*need{i: n}} }
func needElement(n *need) *need      { return &need{hasElement: true, element: n} }

// ofElement returns what n needs of a list's elements, and false for nothing.
func (n *need) ofElement() (*need, bool) {
	if n == nil {
		return nil, true
	}
	return n.element, n.hasElement
}

// add returns the union of n, which it may change, and other, which it copies.
func (n *need) add(other *need) *need {
	if n == nil || other == nil {
		return nil
	}
	for i, field := range other.fields {
		own, ok := n.fields[i]
		if !ok {
			own = outline()
		}
		if n.fields == nil {
			n.fields = map[int]*need{}
		}
		n.fields[i] = own.add(field)
	}
	if other.hasElement {
		if !n.hasElement {
			n.hasElement, n.element = true, outline()
		}
		n.element = n.element.add(other.element)
	}
	return n
}

// A shape is a need applied to a type.
type shape struct {
	typ   arrow.DataType // with only the parts needed
	whole bool
	parts []part // of a struct or a list, unless whole
}

type part struct {
	step
	shape *shape // nil for elements that are not needed
}

func (n *need) shape(t arrow.DataType) *shape {
	structType, isStruct := t.(*arrow.StructType)
	switch {
	case n == nil || !isStruct && !datatype.IsList(t):
		return &shape{typ: t, whole: true}
	case !isStruct:
		return n.listShape(t.(arrow.ListLikeType))
	}
	s := &shape{}
	var fields []arrow.Field
	for _, i := range slices.Sorted(maps.Keys(n.fields)) {
		field := structType.Field(i)
		child := n.fields[i].shape(field.Type)
		field.Type = child.typ
		fields = append(fields, field)
		s.parts = append(s.parts, part{step{i, field.Name}, child})
	}
	s.typ = arrow.StructOf(fields...)
	return s
}

func (n *need) listShape(t arrow.ListLikeType) *shape {
	s := &shape{parts: make([]part, 1)}
	element := t.ElemField()
	if n.hasElement {
		s.parts[0].shape = n.element.shape(element.Type)
		element.Type = s.parts[0].shape.typ
	} else {
		element.Type, element.Nullable = arrow.Null, true
	}
	s.typ = datatype.WithElement(t, element)
	return s
}

// trim cuts d down to the shape, without copying. It fails if d lacks a part or
// has it in another type.
func (e *evaluation) trim(d arrow.ArrayData, s *shape) (arrow.ArrayData, error) {
	if s.whole && datatype.Same(d.DataType(), s.typ) {
		return d, nil
	}
	if s.whole || d.DataType().ID() != s.typ.ID() || datatype.FixedSize(d.DataType()) != datatype.FixedSize(s.typ) {
		return nil, fmt.Errorf("found type %s where the schema has %s", d.DataType(), s.typ)
	}
	children := make([]arrow.ArrayData, len(s.parts))
	for i, p := range s.parts {
		child, err := p.from(d)
		switch {
		case err != nil:
			return nil, err
		case p.shape == nil:
			children[i] = e.untypedNulls(child.Len())
		default:
			if children[i], err = e.trim(child, p.shape); err != nil {
				return nil, err
			}
		}
	}
	return e.rebuild(d, s.typ, children), nil
}

// A step leads from a struct or a list to a child.
type step struct {
	index int
	name  string
}

// from returns the child. A struct that was trimmed has it at another position.
func (s step) from(d arrow.ArrayData) (arrow.ArrayData, error) {
	index := s.index
	if t, ok := d.DataType().(*arrow.StructType); ok && (index >= t.NumFields() || t.Field(index).Name != s.name) {
		if index, ok = t.FieldIdx(s.name); !ok {
			return nil, fmt.Errorf("found no field %s where the schema has one", names.Quote(s.name))
		}
	}
	if index >= len(d.Children()) {
		return nil, invalid(fmt.Errorf("%s has only %d children", d.DataType().Name(), len(d.Children())))
	}
	return d.Children()[index], nil
}
