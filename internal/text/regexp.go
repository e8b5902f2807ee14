package text

import (
	"fmt"
	"regexp"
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
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	return &expression{re: re}, nil
}

type expression struct{ re *regexp.Regexp }

func (e *expression) Match(dst []uint64, c Column) {
	decideAll(dst[:(c.rows+63)/64], c.rows, func(row int) bool { return e.re.Match(c.Value(row)) })
}
