package ipcfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Field is a column, a part of one, or the root. It is a small value, and
// nothing below it has been decoded.
//
// The children of a dictionary-encoded field are those of its values, and the
// children of an extension those of its storage.
type Field struct {
	r        *Reader
	parent   *Field // nil for the root
	name     string
	at       meta.Position
	table    int32
	position int32
	children int32
	depth    int16
	typeID   uint8
	layout   meta.Layout
	// encoded says that the children are dictionary values, which a record
	// batch does not hold.
	encoded bool
}

// Root returns the struct whose children are the columns.
func (r *Reader) Root() Field {
	return Field{r: r, children: int32(r.columns), typeID: uint8(arrow.STRUCT)}
}

// Name returns the field's name, which for the root is empty.
func (f Field) Name() string { return f.name }

// Position returns the field's place among its siblings, counted from 0.
func (f Field) Position() int { return int(f.position) }

// TypeID returns the ID of the type that [Field.Arrow] gives.
func (f Field) TypeID() arrow.Type { return arrow.Type(f.typeID) }

// NumChildren returns the number of children.
func (f Field) NumChildren() int { return int(f.children) }

// Positions returns the field's place among the field nodes of a record batch,
// and that of its first buffer among the buffers. The latter holds for V5
// messages, and leaves out the variadic buffers of earlier view fields, whose
// number differs from batch to batch. Both are -1 for the root and within the
// values of a dictionary, which are not in record batches.
func (f Field) Positions(ctx context.Context) (node, buffer int64, err error) {
	if f.parent == nil || f.parent.encoded {
		return -1, -1, ctx.Err()
	}
	return int64(f.at.Node), int64(f.at.Buffer), ctx.Err()
}

// Arrow decodes the field with all its descendants.
func (f Field) Arrow(ctx context.Context) (field arrow.Field, err error) {
	err = f.r.withSchema(ctx, int(f.children), func(b *meta.Buf, o *outline) {
		p := planner{buf: b, typesOnly: true}
		if f.parent == nil {
			children, _ := p.siblings(o.Fields, meta.Position{}, 1)
			field = arrow.Field{Type: arrow.StructOf(children...), Metadata: o.metadata(b)}
		} else {
			field, _ = p.whole(int(f.table), f.at, int(f.depth))
		}
	})
	return field, f.r.named(err)
}

// childVector returns the vector of f's children.
func (f *Field) childVector(b *meta.Buf, o *outline) meta.Vector {
	v := o.Fields
	if f.parent != nil {
		var decoded meta.Field
		b.Field(&decoded, int(f.table))
		v = decoded.Children
	}
	if b.CanDescend(int(f.depth)) && v.Len != int(f.children) {
		b.Failf("field %.100q had %d children, and now has %d", f.name, f.children, v.Len)
	}
	return v
}

// firstChildAt returns the position of f's first child.
func (f *Field) firstChildAt() meta.Position { return f.at.Add(f.layout.Extent()) }

// child returns the handle of one of f's children.
func (f *Field) child(b *meta.Buf, decoded *meta.Field, name string, position int, at meta.Position) Field {
	typeID := b.StorageID(decoded)
	if decoded.Metadata.Len > 0 && b.HasKnownExtension(decoded) {
		p := planner{buf: b, typesOnly: true}
		field, _ := p.whole(decoded.Pos, at, int(f.depth)+1)
		typeID = field.Type.ID()
	}
	return Field{
		r: f.r, parent: f, name: name, at: at, table: int32(decoded.Pos), position: int32(position),
		children: int32(decoded.Children.Len), depth: f.depth + 1, typeID: uint8(typeID), layout: decoded.Layout,
		encoded: f.encoded || decoded.Encoded,
	}
}

// Child returns the child at position i.
func (f Field) Child(ctx context.Context, i int) (Field, error) {
	if i < 0 || i >= int(f.children) {
		return Field{}, f.r.named(fmt.Errorf("position %d is out of range: there are %d fields", i, f.children))
	}
	child, err := f.childByIndex(ctx, i)
	if errors.Is(err, errNoIndex) {
		f.r.indexes.passed.Add(int64(i))
		err = f.r.withSchema(ctx, i, func(b *meta.Buf, o *outline) {
			v, at := f.childVector(b, o), f.firstChildAt()
			var decoded meta.Field
			for earlier := 0; earlier < i && b.Err() == nil; earlier++ {
				b.Field(&decoded, b.Element(v, earlier))
				at = b.Skip(at, &decoded, int(f.depth)+1)
			}
			b.Field(&decoded, b.Element(v, i))
			child = f.child(b, &decoded, string(decoded.Name), i, at)
		})
	}
	return child, f.r.named(err)
}

// Children yields the children in order. It decodes a few at a time, so memory
// does not grow with their number.
func (f Field) Children(ctx context.Context) iter.Seq2[Field, error] {
	return func(yield func(Field, error) bool) {
		at := f.firstChildAt()
		eachChild(ctx, &f, yield, func(b *meta.Buf, decoded *meta.Field, name string, i int) Field {
			child := f.child(b, decoded, name, i, at)
			at = b.Skip(at, decoded, int(child.depth))
			return child
		})
	}
}

// Names yields the names of the children in order.
func (f Field) Names(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		eachChild(ctx, &f, yield, func(_ *meta.Buf, _ *meta.Field, name string, _ int) string { return name })
	}
}

// A converter makes a value of the i-th child.
type converter[T any] func(b *meta.Buf, decoded *meta.Field, name string, i int) T

// eachChild yields what convert makes of each child. The first few are fetched
// alone, since many callers stop there.
func eachChild[T any](ctx context.Context, f *Field, yield func(T, error) bool, convert converter[T]) {
	const firstFew = 64
	split := min(int(f.children), firstFew)
	more, err := someChildren(ctx, f, 0, split, yield, convert)
	if more {
		_, err = someChildren(ctx, f, split, int(f.children), yield, convert)
	}
	if err != nil {
		var none T
		yield(none, f.r.named(err))
	}
}

// someChildren works in rounds, because the caller's code must not run under [fault.Guard].
func someChildren[T any](ctx context.Context, f *Field, first, end int, yield func(T, error) bool, convert converter[T]) (more bool, err error) {
	const roundSize = 512
	if first == end {
		return false, nil
	}
	c, err := f.r.newSchemaCursor(ctx, end-first)
	if err != nil {
		return false, err
	}
	defer c.close()
	var text arena
	for round := make([]T, min(end-first, roundSize)); first < end; first += roundSize {
		round = round[:min(end-first, roundSize)]
		err := c.run(func(b *meta.Buf, o *outline) {
			v := f.childVector(b, o)
			var decoded meta.Field
			for i := 0; i < len(round) && b.Err() == nil; i++ {
				b.Field(&decoded, b.Element(v, first+i))
				round[i] = convert(b, &decoded, text.copy(decoded.Name), first+i)
			}
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return false, err
		}
		for _, value := range round {
			if !yield(value, nil) {
				return false, nil
			}
		}
	}
	return true, nil
}

// An arena makes many short strings out of few allocations.
type arena struct{ chunk strings.Builder }

func (a *arena) copy(b []byte) string {
	const largest = 16 << 10
	if a.chunk.Cap()-a.chunk.Len() < len(b) {
		size := max(len(b), min(2*a.chunk.Cap(), largest))
		a.chunk.Reset()
		a.chunk.Grow(size)
	}
	start := a.chunk.Len()
	a.chunk.Write(b)
	return a.chunk.String()[start:]
}
