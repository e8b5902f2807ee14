package names

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxSuggestions = 3

	// maxSuggestedLen keeps the quadratic edit distance away from huge names.
	maxSuggestedLen = 256
)

// Hint words suggestions as a question, or returns "" if there are none.
func Hint(suggestions []string) string {
	if len(suggestions) == 0 {
		return ""
	}
	quoted := make([]string, len(suggestions))
	for i, s := range suggestions {
		quoted[i] = Quote(s)
	}
	return "did you mean " + join(quoted, "or") + "?"
}

// Nearest returns the few candidates that are the fewest edits away from name,
// ignoring case, if they are near enough to be a slip of the hand.
func Nearest(name string, candidates iter.Seq[string]) []string {
	return NearestEach([]string{name}, candidates)[0]
}

// NearestEach is [Nearest] for several names, in one pass over the candidates.
func NearestEach(wanted []string, candidates iter.Seq[string]) [][]string {
	searches := make([]search, len(wanted))
	for i, name := range wanted {
		folded := Fold(nil, name)
		searches[i] = search{folded: string(folded), letters: letterSet(folded), reach: min(1+len(folded)/4, 3)}
	}
	var folded []byte
	for candidate := range candidates {
		if len(candidate) > maxSuggestedLen {
			continue
		}
		folded = Fold(folded[:0], candidate)
		letters := letterSet(folded)
		for i := range searches {
			searches[i].try(candidate, folded, letters)
		}
	}
	nearest := make([][]string, len(wanted))
	for i, s := range searches {
		nearest[i] = s.best
	}
	return nearest
}

// A search keeps the candidates nearest to one name.
type search struct {
	folded  string
	letters uint64
	best    []string
	reach   int // the distance of best, or the furthest worth suggesting
}

func (s *search) try(candidate string, folded []byte, letters uint64) {
	limit := s.reach
	if len(s.best) == maxSuggestions {
		limit--
	}
	// An edit changes the length by at most one and brings or removes at most
	// one letter, which rules out most of a million candidates cheaply.
	if max(len(folded)-len(s.folded), len(s.folded)-len(folded),
		bits.OnesCount64(letters&^s.letters), bits.OnesCount64(s.letters&^letters)) > limit {
		return
	}
	distance := levenshtein.ComputeDistance(s.folded, string(folded))
	if distance > limit {
		return
	}
	if distance < s.reach {
		s.reach, s.best = distance, nil
	}
	if !slices.Contains(s.best, candidate) {
		s.best = append(s.best, strings.Clone(candidate))
	}
}

// letterSet has one bit for each byte value that occurs, modulo 64.
func letterSet(name []byte) (set uint64) {
	for _, c := range name {
		set |= 1 << (c % 64)
	}
	return set
}
