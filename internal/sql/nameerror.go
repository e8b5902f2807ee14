package sql

import (
	"errors"
	"iter"
	"strings"

	"github.com/broadhead-go/broadhead/internal/names"
)

// NameError returns the [*Error] for a name, at byte offset pos of text, that
// could not be resolved among the candidates. It wraps cause. For an unknown
// name it says which quotes would help, if any, and else suggests the nearest.
func NameError(text string, pos int, name string, cause error, candidates iter.Seq[string]) error {
	if !errors.Is(cause, names.ErrUnknown) {
		return Errorf(text, pos, "%w", cause)
	}
	pos = min(max(pos, 0), len(text))
	return Errorf(text, pos, "%w %s%s", names.ErrUnknown, names.Quote(name), advice(text, pos, name, candidates))
}

func advice(text string, pos int, name string, candidates iter.Seq[string]) string {
	if whole := spelledAround(text, pos, name, candidates); whole != "" {
		return "; " + quoteAdvice(whole)
	}
	if hint := names.Hint(names.Nearest(name, candidates)); hint != "" {
		return "; " + hint
	}
	if strings.HasPrefix(text[pos:], `"`) && !strings.HasSuffix(text[:pos], ".") {
		return "; double quotes make a name, and a string takes single quotes"
	}
	return ""
}

// spelledAround returns the longest candidate that the text spells out around
// the bare name at pos, as A1BG-AS is spelled around both A1BG and AS.
func spelledAround(text string, pos int, name string, candidates iter.Seq[string]) string {
	if name == "" || !strings.HasPrefix(text[pos:], name) {
		return ""
	}
	longest := ""
	for candidate := range candidates {
		if len(candidate) <= max(len(name), len(longest)) {
			continue
		}
		for start := max(0, pos+len(name)-len(candidate)); start <= min(pos, len(text)-len(candidate)); start++ {
			if strings.EqualFold(text[start:start+len(candidate)], candidate) {
				longest = candidate
				break
			}
		}
	}
	return longest
}
