package ipcfile

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A node says how to read one array. In a plan, its descendants follow it.
type node struct {
	dataType arrow.DataType
	values   *dictionaryPlan // if it is dictionary-encoded
	at       meta.Position
	size     int32 // of the plan for it and its descendants
	children int32
	layout   meta.Layout
}

// storage returns the node's type without any extension.
func (n *node) storage() arrow.DataType {
	if extension, ok := n.dataType.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return n.dataType
}

// A dictionaryPlan says how to read the messages of a dictionary.
type dictionaryPlan struct {
	id   int64
	plan []node
}

// A planner decodes fields into types, and into a plan for reading them.
type planner struct {
	buf       *meta.Buf
	plan      []node
	typesOnly bool
	text      arena
}

// siblings adds all the fields of v, and returns the position after them.
func (p *planner) siblings(v meta.Vector, at meta.Position, depth int) ([]arrow.Field, meta.Position) {
	if !p.buf.CanHold(int(at.Node) + v.Len) {
		return nil, at
	}
	// Room grows with the fields that prove sound, if the count is large.
	fields := make([]arrow.Field, 0, min(v.Len, p.buf.Size()/bytesPerSoundField))
	for i := 0; i < v.Len && p.buf.Err() == nil; i++ {
		var field arrow.Field
		field, at = p.whole(p.buf.Element(v, i), at, depth)
		fields = append(fields, field)
	}
	return fields, at
}

// bytesPerSoundField is less than any field with a table of its own takes.
const bytesPerSoundField = 24

// whole adds a field with all its descendants, and returns the position after it.
func (p *planner) whole(table int, at meta.Position, depth int) (arrow.Field, meta.Position) {
	var f meta.Field
	p.buf.Field(&f, table)
	if f.Encoded {
		return p.encoded(&f, at, depth), at.Add(f.Layout.Extent())
	}
	i := p.open(f.Layout, at)
	children, next := p.children(&f, at.Add(f.Layout.Extent()), depth)
	return p.close(i, len(children), p.describe(&f, p.buf.ValueType(&f, children))), next
}

func (p *planner) children(f *meta.Field, at meta.Position, depth int) ([]arrow.Field, meta.Position) {
	if f.Children.Len == 0 || !p.buf.CanDescend(depth) {
		return nil, at
	}
	return p.siblings(f.Children, at, depth+1)
}

// encoded adds a dictionary-encoded field, whose values get a plan of their own.
func (p *planner) encoded(f *meta.Field, at meta.Position, depth int) arrow.Field {
	outer, layout := p.plan, p.buf.ValueLayout(f)
	p.plan = nil
	i := p.open(layout, meta.Position{})
	children, _ := p.children(f, layout.Extent(), depth)
	values := p.close(i, len(children), arrow.Field{Type: p.buf.ValueType(f, children)})
	dataType, id := p.buf.DictionaryType(f, values.Type)
	inner := p.plan

	p.plan = outer
	if i = p.open(f.Layout, at); !p.typesOnly {
		p.plan[i].values = &dictionaryPlan{id: id, plan: inner}
	}
	return p.close(i, 0, p.describe(f, dataType))
}

// open starts a node. Its descendants are added before it is closed.
func (p *planner) open(layout meta.Layout, at meta.Position) int {
	if !p.typesOnly {
		p.plan = append(p.plan, node{layout: layout, at: at})
	}
	return len(p.plan) - 1
}

func (p *planner) close(i, children int, field arrow.Field) arrow.Field {
	if !p.typesOnly {
		n := &p.plan[i]
		n.dataType, n.children, n.size = field.Type, int32(children), int32(len(p.plan)-i)
		if t, ok := n.storage().(*arrow.MapType); ok {
			p.plan[i+1].dataType = t.Elem() // arrow-go has renamed the key and the value
		}
	}
	return field
}

func (p *planner) describe(f *meta.Field, dataType arrow.DataType) arrow.Field {
	field := arrow.Field{Name: p.text.copy(f.Name), Type: dataType, Nullable: f.Nullable}
	if f.Metadata.Len > 0 {
		if field.Metadata = p.buf.Metadata(f.Metadata); p.buf.Err() == nil {
			meta.ApplyExtension(&field)
		}
	}
	return field
}

// pick adds the parts of a field that are picked.
func (p *planner) pick(pick *Pick) arrow.Field {
	field, only := &pick.Field, pick.Only
	switch field.TypeID() {
	case arrow.STRUCT:
	case arrow.LIST, arrow.LARGE_LIST, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.FIXED_SIZE_LIST, arrow.MAP:
		only = only[:min(len(only), 1)]
	default:
		only = nil
	}
	if only == nil {
		whole, _ := p.whole(int(field.table), field.at, int(field.depth))
		return whole
	}
	var f meta.Field
	p.buf.Field(&f, int(field.table))
	i := p.open(f.Layout, field.at)
	var children []arrow.Field
	switch {
	case f.Type == meta.TypeMap && f.Children.Len == 1:
		children = append(children, p.entries(&f, field, only))
	case f.Type != meta.TypeStruct && len(only) == 0 && f.Children.Len == 1:
		children = append(children, p.blank(p.buf.Element(f.Children, 0), field.firstChildAt()))
	default:
		for j := range only {
			children = append(children, p.pick(&only[j]))
		}
	}
	// A part of an extension's storage is not that extension.
	f.Metadata = meta.Vector{}
	return p.close(i, len(children), p.describe(&f, p.buf.ValueType(&f, children)))
}

// blank adds a field as the null type, of which only the length is read.
func (p *planner) blank(table int, at meta.Position) arrow.Field {
	var f meta.Field
	p.buf.Field(&f, table)
	return p.close(p.open(meta.LayoutNull, at), 0, arrow.Field{Name: p.text.copy(f.Name), Type: arrow.Null, Nullable: true})
}

// entries adds the child of a map, with whole keys and the values as picked.
func (p *planner) entries(m *meta.Field, field *Field, only []Pick) arrow.Field {
	table, at, depth := p.buf.Element(m.Children, 0), field.firstChildAt(), int(field.depth)+1
	var f meta.Field
	p.buf.Field(&f, table)
	if f.Layout != meta.LayoutStruct || f.Children.Len != 2 || len(only) > 0 && only[0].Only == nil {
		whole, _ := p.whole(table, at, depth)
		return whole
	}
	if len(only) > 0 {
		only = only[0].Only
	}
	i := p.open(f.Layout, at)
	key, at := p.whole(p.buf.Element(f.Children, 0), at.Add(f.Layout.Extent()), depth+1)
	var value arrow.Field
	if j := slices.IndexFunc(only, func(pick Pick) bool { return pick.Field.position == 1 }); j >= 0 {
		value = p.pick(&only[j])
	} else {
		value = p.blank(p.buf.Element(f.Children, 1), at)
	}
	return p.close(i, 2, p.describe(&f, p.buf.ValueType(&f, []arrow.Field{key, value})))
}
