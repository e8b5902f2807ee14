package names

import (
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
	for c := range byte(0x80) {
		name := "@AZ[`az{" + string(c) + "Twenty-Seven Letters\u212a"
		if got, want := string(Fold(nil, name)), strings.ToLower(name); got != want {
			t.Fatalf("%q folds to %q, not %q", name, got, want)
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

func TestSuggestions(t *testing.T) {
	candidates := slices.Values([]string{"price", "prize", "TP53", "TP53", "quantity", "f1", "f2", "f3", "f4", "\x1b[2J"})
	for name, want := range map[string]string{
		"prise":   `did you mean "price" or "prize"?`,
		"tp35":    `did you mean "TP53"?`,
		"f":       `did you mean "f1", "f2" or "f3"?`,
		"nothing": "",
		"\x1b[3J": `did you mean "\x1b[2J"?`,
	} {
		if got := Hint(Nearest(name, candidates)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
