package sql

import (
	"slices"
	"strings"

	"github.com/broadhead-go/broadhead/internal/datatype"
)

// A Need is the part of a value that some expressions can touch. With neither
// Whole, Fields nor Element, they touch only its validity and lengths.
//
// Names are as written, so two that differ in case may mean one field. Syntax
// cannot tell x['k'] on a struct from the same on a map, so it counts as a
// field; whoever finds Fields or Element on a map must keep the map whole.
type Need struct {
	Name    string // of a column or field; empty for the root and for an element
	Pos     int    // where Name first occurs
	Whole   bool   // everything; Fields and Element then say only which names occur
	Fields  []*Need
	Element *Need

	byName map[string]*Need
}

// Needs returns what the expressions can touch, judging by their syntax alone.
// The Fields of the root are columns; it is Whole if there is a bare *.
func Needs(exprs ...Expr) *Need {
	a := analysis{root: &Need{}}
	for _, e := range exprs {
		a.use(e)
	}
	return a.root
}

func (n *Need) field(name string, pos int) *Need {
	f := n.byName[name]
	if f == nil {
		if n.byName == nil {
			n.byName = map[string]*Need{}
		}
		f = &Need{Name: name, Pos: pos}
		n.byName[name] = f
		n.Fields = append(n.Fields, f)
	}
	return f
}

func (n *Need) element() *Need {
	if n.Element == nil {
		n.Element = &Need{}
	}
	return n.Element
}

// An origin is a place in the input that a value may come from unchanged, except
// that the expression may have put it inside some levels of lists.
type origin struct {
	need  *Need
	lists int
}

// maxOrigins bounds the work per node. A value with more needs them all whole.
const maxOrigins = 64

type binding struct {
	name    string
	origins []origin
}

type analysis struct {
	root  *Need
	scope []binding // the parameters of the enclosing lambdas, innermost last
}

// use records that all of the value of e is needed.
func (a *analysis) use(e Expr) { useAll(a.trace(e)) }

func useAll(origins []origin) {
	for _, o := range origins {
		o.need.Whole = true
	}
}

// trace records what computing e needs, and returns where its value may come
// from. How much of that is needed is for the caller to say.
func (a *analysis) trace(e Expr) []origin {
	switch e := e.(type) {
	case *Name:
		return a.name(e)
	case *Field:
		return fieldOf(a.trace(e.X), e.Name, e.Pos())
	case *Index:
		return a.index(e)
	case *IsNull:
		a.trace(e.X)
		return nil
	case *Case:
		return a.branches(e)
	case *List:
		return inList(a.either(e.Items))
	case *Call:
		return a.call(e)
	case *Lambda:
		useAll(a.lambda(e, nil))
		return nil
	case *Star:
		a.root.Whole = a.root.Whole || e.X == nil
	}
	a.useOperands(e)
	return nil
}

func (a *analysis) useOperands(e Expr) {
	for _, operand := range Children(e) {
		a.use(operand)
	}
}

func (a *analysis) name(e *Name) []origin {
	for _, b := range slices.Backward(a.scope) {
		if strings.EqualFold(b.name, e.Name) {
			return b.origins
		}
	}
	return []origin{{need: a.root.field(e.Name, e.Pos())}}
}

func (a *analysis) index(e *Index) []origin {
	x := a.trace(e.X)
	if key, ok := e.Key.(*Literal); ok && datatype.IsString(key.Type) {
		return fieldOf(x, key.Text, key.Pos())
	}
	a.use(e.Key)
	return elementOf(x)
}

func (a *analysis) branches(e *Case) []origin {
	if e.Operand != nil {
		a.use(e.Operand)
	}
	var results []Expr
	for _, arm := range e.Arms {
		a.use(arm.When)
		results = append(results, arm.Then)
	}
	return a.either(present(append(results, e.Else)...))
}

// either traces expressions of which any one may be the value.
func (a *analysis) either(exprs []Expr) []origin {
	var all []origin
	for _, e := range exprs {
		for _, o := range a.trace(e) {
			if len(all) == maxOrigins {
				o.need.Whole = true
			} else if !slices.Contains(all, o) {
				all = append(all, o)
			}
		}
	}
	return all
}

func (a *analysis) call(e *Call) []origin {
	var lambda *Lambda
	if len(e.Args) == 2 {
		lambda, _ = e.Args[1].(*Lambda)
	}
	switch {
	case e.Name == "coalesce", e.Name == "ifnull":
		return a.either(e.Args)
	case e.Name == "len", e.Name == "length":
		a.either(e.Args)
	case e.Name == "list_filter" && lambda != nil:
		list := a.trace(e.Args[0])
		useAll(a.lambda(lambda, elementOf(list)))
		return list
	case e.Name == "list_transform" && lambda != nil:
		return inList(a.lambda(lambda, elementOf(a.trace(e.Args[0]))))
	default:
		a.useOperands(e)
	}
	return nil
}

// lambda traces the body of e. Its first parameter is an element; a second is
// the element's position, which comes from no column.
func (a *analysis) lambda(e *Lambda, element []origin) []origin {
	outer := a.scope
	defer func() { a.scope = outer }()
	for _, param := range e.Params {
		a.scope = append(a.scope, binding{name: param, origins: element})
		element = nil
	}
	return a.trace(e.Body)
}

func fieldOf(origins []origin, name string, pos int) []origin {
	return mapOrigins(origins, func(o origin) origin {
		if o.lists > 0 { // a string as the index of a list
			o.need.Whole = true
			return o
		}
		return origin{need: o.need.field(name, pos)}
	})
}

func elementOf(origins []origin) []origin {
	return mapOrigins(origins, func(o origin) origin {
		if o.lists > 0 {
			return origin{need: o.need, lists: o.lists - 1}
		}
		return origin{need: o.need.element()}
	})
}

func inList(origins []origin) []origin {
	return mapOrigins(origins, func(o origin) origin { return origin{need: o.need, lists: o.lists + 1} })
}

func mapOrigins(origins []origin, f func(origin) origin) []origin {
	mapped := make([]origin, len(origins))
	for i, o := range origins {
		mapped[i] = f(o)
	}
	return mapped
}
