package meta

import "fmt"

// A Field is what every walk over a schema needs of a Field table.
type Field struct {
	Pos      int    // of the table
	Name     []byte // not copied
	Type     Type   // of the values, if Encoded
	Layout   Layout // in a record batch
	Encoded  bool   // with a dictionary: a record batch holds none of its children
	Children Vector // of Field tables
}

// Field decodes the Field table at pos into f.
func (b *Buf) Field(f *Field, pos int) {
	b.spend(tableCost)
	t := b.Table(pos)
	*f = Field{
		Pos:      pos,
		Name:     t.String(FieldName),
		Type:     Type(t.Uint8(FieldTypeType)),
		Encoded:  t.slot(FieldDictionary) != 0,
		Children: t.Vector(FieldChildren, 4),
	}
	if f.Layout = b.ValueLayout(f); f.Encoded {
		f.Layout = LayoutFixed
	}
}

// ValueLayout returns the layout of f's values, ignoring dictionary encoding.
func (b *Buf) ValueLayout(f *Field) Layout {
	layout := typeLayouts[f.Type]
	if layout == LayoutInvalid {
		b.Failf("field %.100q has the unknown type %d", f.Name, f.Type)
	}
	if f.Type == TypeUnion && b.Table(f.Pos).Table(FieldType).Int16(UnionMode, UnionSparse) == UnionDense {
		return LayoutDenseUnion
	}
	return layout
}

// Skip returns at advanced past f and its descendants. A column has depth 1.
func (b *Buf) Skip(at Position, f *Field, depth int) Position {
	at = at.Add(extents[f.Layout])
	if f.Children.Len == 0 || f.Encoded || !b.CanDescend(depth) {
		return at
	}
	var child Field
	for i := 0; i < f.Children.Len && b.err == nil; i++ {
		b.Field(&child, b.Element(f.Children, i))
		at = b.Skip(at, &child, depth+1)
	}
	return at
}

// CanDescend reports whether a field at the given depth may have children, and
// records a failure if not.
func (b *Buf) CanDescend(depth int) bool {
	if depth >= MaxNesting {
		b.Fail(fmt.Errorf("types are nested more deeply than the limit of %d levels", MaxNesting))
	}
	return b.err == nil
}

// Nullable reports whether f may hold nulls.
func (b *Buf) Nullable(f *Field) bool { return b.Table(f.Pos).Bool(FieldNullable) }

// FieldMetadata returns f's vector of KeyValue tables.
func (b *Buf) FieldMetadata(f *Field) Vector { return b.Table(f.Pos).Vector(FieldMetadata, 4) }
