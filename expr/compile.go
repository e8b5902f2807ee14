package expr

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/exec"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	syntax "github.com/broadhead-go/broadhead/internal/sql"
)

var errNilSchema = errors.New("the schema is nil")

// Compile compiles one expression, which may end in AS and a name. An error
// points at its place in sql.
//
// A name finds the column or field that has exactly that name, or else the only
// one that has it in another case. An exact name costs the same in a schema of
// any width.
func Compile(sql string, schema *arrow.Schema) (*Program, error) {
	c, items, err := parse(sql, schema)
	if err != nil {
		return nil, err
	}
	if len(items) > 1 {
		return nil, syntax.Errorf(sql, items[1].Expr.Pos(), "expected one expression, not a list of %d", len(items))
	}
	return c.item(items[0])
}

// CompileList compiles a select list: expressions between commas, each with an
// optional AS. A * gives a program for every column, and s.* one for every child of s.
func CompileList(sql string, schema *arrow.Schema) ([]*Program, error) {
	c, items, err := parse(sql, schema)
	if err != nil {
		return nil, err
	}
	var programs []*Program
	for _, item := range items {
		more, err := c.expand(item)
		if err != nil {
			return nil, err
		}
		programs = append(programs, more...)
	}
	return programs, nil
}

// CompilePredicate compiles a condition, as for WHERE. Its result is boolean.
func CompilePredicate(sql string, schema *arrow.Schema) (*Program, error) {
	if schema == nil {
		return nil, errNilSchema
	}
	e, err := syntax.Parse(sql)
	if err != nil {
		return nil, err
	}
	c := compilation{sql, typed.NewBinder(sql, schema)}
	term, err := c.Condition(e)
	if err != nil {
		return nil, err
	}
	return c.program(term, sql)
}

// A compilation is the work on one text.
type compilation struct {
	text string
	*typed.Binder
}

func parse(text string, schema *arrow.Schema) (compilation, []syntax.Item, error) {
	if schema == nil {
		return compilation{}, nil, errNilSchema
	}
	items, err := syntax.ParseList(text)
	return compilation{text, typed.NewBinder(text, schema)}, items, err
}

func (c compilation) item(item syntax.Item) (*Program, error) {
	term, err := c.Bind(item.Expr)
	if err != nil {
		return nil, err
	}
	name := item.Name()
	if _, isName := item.Expr.(*syntax.Name); isName && item.Alias == "" {
		name = term.Text // as the schema spells it
	}
	return c.program(term, name)
}

func (c compilation) expand(item syntax.Item) ([]*Program, error) {
	star, ok := item.Expr.(*syntax.Star)
	if !ok {
		program, err := c.item(item)
		return []*Program{program}, err
	}
	terms, err := c.Expand(star)
	if err != nil {
		return nil, err
	}
	programs := make([]*Program, len(terms))
	for i, term := range terms {
		if programs[i], err = c.program(term, term.Text); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

func (c compilation) program(term *typed.Term, name string) (*Program, error) {
	tree, err := exec.Compile(c.text, term)
	if err != nil {
		return nil, err
	}
	field := arrow.Field{Name: name, Type: term.Type, Nullable: !term.NeverNull, Metadata: c.Metadata(term)}
	return &Program{field, tree}, nil
}
