package typed

import (
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/names"
	"github.com/broadhead-go/broadhead/internal/sql"
)

// fields is a schema or a struct type.
type fields interface {
	NumFields() int
	Field(i int) arrow.Field
	FieldIndices(name string) []int
}

// A param is the parameter of a lambda.
type param struct {
	name     string
	variable *Term
}

func (b *Binder) name(e *sql.Name) (*Term, error) {
	for _, p := range slices.Backward(b.params) {
		if strings.EqualFold(p.name, e.Name) {
			return p.variable, nil
		}
	}
	i, err := b.find(b.schema, e.Name)
	if err != nil {
		return nil, sql.NameError(b.text, e.Pos(), e.Name, err, namesOf(b.schema, b.params))
	}
	return b.column(i), nil
}

func (b *Binder) column(i int) *Term {
	return b.once(derivation{op: Column, index: i}, func() *Term {
		return selecting(New(Column, b.schema.Field(i).Type), i, b.schema.Field(i), true)
	})
}

// child returns child i of the struct x.
func (b *Binder) child(x *Term, i int) *Term {
	return b.once(derivation{op: Field, from: x, index: i}, func() *Term {
		field := x.Type.(*arrow.StructType).Field(i)
		return selecting(New(Field, field.Type, x), i, field, x.NeverNull)
	})
}

func selecting(term *Term, i int, field arrow.Field, parentNeverNull bool) *Term {
	term.Index, term.Text, term.NeverNull = i, field.Name, parentNeverNull && !field.Nullable
	return term
}

// namedChild returns the child of the struct x that name stands for.
func (b *Binder) namedChild(at sql.Expr, x *Term, name string) (*Term, error) {
	t := x.Type.(*arrow.StructType)
	i, err := b.find(t, name)
	if err != nil {
		return nil, sql.NameError(b.text, at.Pos(), name, err, namesOf(t, nil))
	}
	return b.child(x, i), nil
}

// find applies the name rule. An exact name costs one probe of the map that
// arrow-go keeps; only another spelling makes it look at every field.
func (b *Binder) find(in fields, name string) (int, error) {
	candidates := in.FieldIndices(name)
	if len(candidates) == 0 {
		candidates = b.ignoringCase(in, name)
	}
	var match names.Match
	for _, i := range candidates {
		match.Add(name, in.Field(i).Name, i)
	}
	return match.Position(name)
}

// foldedNames finds fields ignoring case.
type foldedNames struct {
	scans    int
	byFolded map[string][]int
}

// scansBeforeIndex is about how many passes over the names cost as much as
// putting them in a map.
const scansBeforeIndex = 16

func (b *Binder) ignoringCase(in fields, name string) []int {
	if b.folded[in] == nil {
		b.folded[in] = &foldedNames{}
	}
	index := b.folded[in]
	want := string(names.Fold(nil, name))
	if index.byFolded != nil {
		return index.byFolded[want]
	}
	if index.scans++; index.scans > scansBeforeIndex {
		index.byFolded = make(map[string][]int, in.NumFields())
	}
	var found []int
	var folded []byte
	for i := range in.NumFields() {
		folded = names.Fold(folded[:0], in.Field(i).Name)
		if string(folded) == want {
			found = append(found, i)
		}
		if index.byFolded != nil {
			index.byFolded[string(folded)] = append(index.byFolded[string(folded)], i)
		}
	}
	return found
}

func namesOf(in fields, params []param) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, p := range params {
			if !yield(p.name) {
				return
			}
		}
		for i := range in.NumFields() {
			if !yield(in.Field(i).Name) {
				return
			}
		}
	}
}

// Expand returns what * or x.* stands for.
func (b *Binder) Expand(e *sql.Star) ([]*Term, error) {
	var in fields = b.schema
	nth := b.column
	if e.X != nil {
		x, err := b.operand(e.X)
		if err != nil {
			return nil, err
		}
		t, ok := x.Type.(*arrow.StructType)
		if !ok {
			return nil, b.expected(e, ".*", "a struct", x)
		}
		in, nth = t, func(i int) *Term { return b.child(x, i) }
	}
	terms := make([]*Term, in.NumFields())
	for i := range terms {
		terms[i] = nth(i)
	}
	return terms, nil
}

// Metadata returns that of the column or child that t selects, if it selects one.
func (b *Binder) Metadata(t *Term) arrow.Metadata {
	switch t.Op {
	case Column:
		return b.schema.Field(t.Index).Metadata
	case Field:
		return t.Args[0].Type.(*arrow.StructType).Field(t.Index).Metadata
	}
	return arrow.Metadata{}
}
