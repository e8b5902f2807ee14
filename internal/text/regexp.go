package text

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Regexp returns a test for strings that contain a match of expr, in RE2's
// syntax. Options are DuckDB's letters: i ignores case and c does not, l takes
// expr literally, s lets a dot match a newline and m, n and p do not.
func Regexp(expr, options string) (Matcher, error) {
	var fold, literal, dotAll bool
	for _, option := range options {
		switch option {
		case 'c', 'i':
			fold = option == 'i'
		case 'l':
			literal = true
		case 'm', 'n', 'p', 's':
			dotAll = option == 's'
		case ' ', '\t', '\n':
		default:
			return nil, fmt.Errorf("unknown regular expression option %q; expected c, i, l, m, n, p or s", option)
		}
	}
	if literal {
		expr = regexp.QuoteMeta(expr)
	}
	if fold {
		expr = "(?i)" + expr
	}
	if dotAll {
		expr = "(?s)" + expr
	}
	return newExpression(expr)
}

// An expression first runs, over whole blocks, a pattern that every match fits.
// Only the rows that pass go through the automaton.
type expression struct {
	outline *pattern
	matches func([]byte) bool
}

func newExpression(expr string) (Matcher, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil {
		return nil, err
	}
	p, exact := outline(tree)
	if exact {
		return p, nil
	}
	e := &expression{outline: p, matches: re.Match}
	if a := newAutomaton(program); a != nil {
		e.matches = a.matches
	}
	return e, nil
}

// outline returns the literals that a match must have, in order, and whether
// every string that has them matches.
func outline(tree *syntax.Regexp) (p *pattern, exact bool) {
	parts := sequenceOf(tree)
	pieces, exact := []piece{{}, {}}, true
	if len(parts) > 0 && parts[0].Op == syntax.OpBeginText {
		parts, pieces = parts[1:], pieces[1:]
	}
	anchored := len(parts) > 0 && parts[len(parts)-1].Op == syntax.OpEndText
	if anchored {
		parts = parts[:len(parts)-1]
	}
	for _, part := range parts {
		last := &pieces[len(pieces)-1]
		// U+FFFD also matches bytes that are not UTF-8.
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && !slices.Contains(part.Rune, utf8.RuneError) {
			last.add([]byte(string(part.Rune)), false)
		} else {
			pieces, exact = append(pieces, piece{}), false
		}
	}
	if !anchored {
		pieces = append(pieces, piece{})
	}
	return newPattern(false, pieces...), exact
}

// sequenceOf flattens concatenations and groups.
func sequenceOf(tree *syntax.Regexp) []*syntax.Regexp {
	if tree.Op != syntax.OpConcat && tree.Op != syntax.OpCapture {
		return []*syntax.Regexp{tree}
	}
	var parts []*syntax.Regexp
	for _, sub := range tree.Sub {
		parts = append(parts, sequenceOf(sub)...)
	}
	return parts
}

func (e *expression) Match(dst []uint64, c Column) {
	for b := range c.blocks() {
		words := b.words(dst)
		e.outline.matchBlock(words, b)
		decide(words, words, func(row int) bool { return e.matches(b.value(row)) })
	}
}
