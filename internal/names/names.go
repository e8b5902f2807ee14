// Package names holds the one rule by which a name finds a field: an exact match
// wins, else a single match that ignores case, else there is an error.
package names

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// ErrUnknown marks a name that no field has.
	ErrUnknown = errors.New("unknown name")
	// ErrAmbiguous marks a name that several fields have.
	ErrAmbiguous = errors.New("ambiguous name")
)

// Fold appends to dst a form of name that is the same for all names that differ
// only in case, under Unicode's simple case folding. Each letter becomes the
// lowest code point among its cases, except that ASCII letters become lower
// case. Bytes that are not UTF-8 stay as they are.
func Fold(dst []byte, name string) []byte {
	const ones = 0x0101010101010101
	for len(name) >= 8 {
		word := binary.LittleEndian.Uint64([]byte(name[:8]))
		if word&(0x80*ones) != 0 {
			break
		}
		// Each sum carries into a byte's top bit if the byte is at least a bound.
		upper := (word + (0x80-'A')*ones) &^ (word + (0x80-'Z'-1)*ones) & (0x80 * ones)
		dst, name = binary.LittleEndian.AppendUint64(dst, word|upper>>2), name[8:]
	}
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if size > 1 {
			r = lowestCase(r) // which is ASCII for the Kelvin sign and the long s
		}
		switch {
		case 'A' <= r && r <= 'Z':
			dst = append(dst, byte(r)+'a'-'A')
		case size == 1:
			dst = append(dst, name[0])
		default:
			dst = utf8.AppendRune(dst, r)
		}
		name = name[size:]
	}
	return dst
}

func lowestCase(r rune) rune {
	lowest := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		lowest = min(lowest, other)
	}
	return lowest
}

// maxListed is how many fields an error names.
const maxListed = 5

// A Match applies the rule to the fields that it is shown. The zero value has
// seen none.
type Match struct {
	exact, folded hits
}

// hits counts matching fields and remembers the first few. The usual single hit
// needs no allocation.
type hits struct {
	count int
	first hit
	more  []hit
}

type hit struct {
	name     string
	position int
}

// Add shows the match one field, which need not resemble want. It does not keep
// name, which may therefore point into a buffer.
func (m *Match) Add(want, name string, position int) {
	switch {
	case name == want:
		m.exact.add(want, position)
	case strings.EqualFold(name, want) && utf8.ValidString(name) && utf8.ValidString(want):
		m.folded.add(strings.Clone(name), position)
	}
}

func (h *hits) add(name string, position int) {
	switch h.count++; {
	case h.count == 1:
		h.first = hit{name, position}
	case h.count <= maxListed:
		h.more = append(h.more, hit{name, position})
	}
}

// Position returns the position of the field that want names. Its errors wrap
// [ErrUnknown] or [ErrAmbiguous].
func (m *Match) Position(want string) (int, error) {
	best := &m.exact
	if best.count == 0 {
		best = &m.folded
	}
	switch best.count {
	case 0:
		return 0, fmt.Errorf("%w %s", ErrUnknown, Quote(want))
	case 1:
		return best.first.position, nil
	}
	var listed []string
	for _, h := range append([]hit{best.first}, best.more...) {
		listed = append(listed, fmt.Sprintf("%s at position %d", Quote(h.name), h.position))
	}
	if rest := best.count - len(listed); rest > 0 {
		listed = append(listed, fmt.Sprintf("%d more", rest))
	}
	return 0, fmt.Errorf("%w %s: it matches %s", ErrAmbiguous, Quote(want), join(listed, "and"))
}

// Quote makes a name fit for a message: quoted, escaped, and cut if very long.
func Quote(name string) string {
	const maxRunes = 200
	if utf8.RuneCountInString(name) > maxRunes {
		return fmt.Sprintf("%.*q…", maxRunes, name)
	}
	return fmt.Sprintf("%q", name)
}

// join lists items as prose does: "a, b or c".
func join(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
