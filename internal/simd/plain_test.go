package simd_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
)

func TestAppendPlain(t *testing.T) {
	simdtest.EachGuard(t, func(t *testing.T, side simdtest.Side) {
		r := rand.New(rand.NewPCG(1, 1))
		const space = 160
		input, output := simdtest.Make[byte](t, side, space, 0), simdtest.Make[byte](t, side, space, 0)
		for range 50_000 {
			for i := range input {
				if input[i] = 'a'; r.IntN(16) == 0 {
					input[i] = byte(r.Uint32())
				}
			}
			from, held, nonASCII := r.IntN(space), r.IntN(space), r.IntN(2) == 0
			text := input[from : from+r.IntN(space-from+1)]
			plain := slices.IndexFunc(text, func(c byte) bool { return c == '"' || c == ',' || c < 14 || nonASCII && c > 127 })
			if plain < 0 {
				plain = len(text)
			}
			want := slices.Concat(output[:held], text[:plain])
			stops := simd.NewStops('"', ',', 14, nonASCII)
			if got := simd.AppendPlain(output[:held], text, &stops); !bytes.Equal(got, want) {
				t.Fatalf("%q: got %q, want %q", text, got[held:], want[held:])
			}
		}
	})
}
