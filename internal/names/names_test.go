package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestFoldAgreesWithEqualFold(t *testing.T) {
	for r := range rune(0x20000) {
		a := string(r)
		folded := string(Fold(nil, a))
		if b := string(unicode.SimpleFold(r)); folded != string(Fold(nil, b)) || !strings.EqualFold(a, folded) {
			t.Fatalf("%q folds to %q, and %q to %q", a, folded, b, Fold(nil, b))
		}
	}
	if got := string(Fold([]byte("X"), "A1BG-\xff")); got != "Xa1bg-\xff" {
		t.Errorf("got %q", got)
	}
}

func TestMatch(t *testing.T) {
	fields := []string{"a", "A", "Gene", "dup", "dup", "Éa", "ÉA", "\xff", "x", "x", "x", "x", "x", "x", "x"}
	for want, result := range map[string]string{
		"a":    "0",
		"A":    "1",
		"GENE": "2",
		"dup":  `ambiguous name "dup": it matches "dup" at position 3 and "dup" at position 4`,
		"éa":   `ambiguous name "éa": it matches "Éa" at position 5 and "ÉA" at position 6`,
		"\xfe": `unknown name "\xfe"`,
		"x":    `"x" at position 12 and 2 more`,
	} {
		var m Match
		for i, name := range fields {
			m.Add(want, name, i)
		}
		position, err := m.Position(want)
		got := fmt.Sprint(position)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, result) {
			t.Errorf("%q: got %s, want %s", want, got, result)
		}
	}
}

func TestUnknownSuggests(t *testing.T) {
	candidates := slices.Values([]string{"price", "prize", "TP53", "TP53", "quantity", "f1", "f2", "f3", "f4"})
	for name, want := range map[string]string{
		"prise":   `unknown name "prise"; did you mean "price" or "prize"?`,
		"tp35":    `unknown name "tp35"; did you mean "TP53"?`,
		"f":       `unknown name "f"; did you mean "f1", "f2" or "f3"?`,
		"nothing": `unknown name "nothing"`,
		"\x1b[2J": `unknown name "\x1b[2J"`,
	} {
		if err := Unknown(name, candidates); err.Error() != want || !errors.Is(err, ErrUnknown) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
