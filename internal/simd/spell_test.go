package simd_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
)

// plainNumber spells a word with strconv. It returns "" for NaN and infinities.
func plainNumber(kind simd.NumberKind, word uint64, scale int) string {
	v, size := math.Float64frombits(word), 64
	switch kind {
	case simd.SignedNumber:
		return strconv.FormatInt(int64(word), 10)
	case simd.UnsignedNumber:
		return strconv.FormatUint(word, 10)
	case simd.DecimalNumber:
		return big.NewRat(int64(word), int64(simd.PowersOfTen[scale])).FloatString(scale)
	case simd.Float32Number:
		v, size = float64(math.Float32frombits(uint32(word))), 32
	}
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, size), "e")
	if e, _ := strconv.Atoi(exponent); e < -5 || e > 15 {
		return mantissa + "e" + strconv.Itoa(e)
	}
	text := strconv.FormatFloat(v, 'f', -1, size)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// numbersToSpell returns the edges of a kind of number, and random ones.
func numbersToSpell(kind simd.NumberKind) (words []uint64) {
	r := rand.New(rand.NewPCG(1, uint64(kind)))
	around := func(word uint64) { words = append(words, word-1, word, word+1) }
	if kind != simd.Float32Number && kind != simd.Float64Number {
		around(0)
		around(1 << 63)
		for _, power := range simd.PowersOfTen {
			around(power)
			around(-power)
		}
		for range 10_000 {
			around(uint64(int64(r.Uint64()) >> r.IntN(64)))
			around(r.Uint64() >> r.IntN(64) / 1e8 * 1e8)
		}
		return words
	}
	aroundFloat := func(v float64) {
		if v = math.Copysign(v, r.NormFloat64()); kind == simd.Float32Number {
			around(uint64(math.Float32bits(float32(v))))
			words[len(words)-3] &= math.MaxUint32
		} else {
			around(math.Float64bits(v))
		}
	}
	for e := -1076; e <= 1024; e++ {
		aroundFloat(math.Ldexp(1, e))
		aroundFloat(math.Pow10(e))
	}
	for range 5_000 {
		aroundFloat(math.Float64frombits(r.Uint64()))
		aroundFloat(float64(math.Float32frombits(r.Uint32())))
		aroundFloat(float64(r.Int64()>>r.IntN(63)) / math.Pow10(r.IntN(22)))
		aroundFloat(math.Ldexp(float64(r.Int64()>>r.IntN(63)), -r.IntN(12)))
	}
	return words
}

func scaleAt(i int) int { return 1 + i/simd.SpellLanes%simd.MaxDecimalScale }

func TestSpellMatchesStrconv(t *testing.T) {
	for kind := simd.SignedNumber; kind <= simd.DecimalNumber; kind++ {
		words := numbersToSpell(kind)
		want := make([]string, len(words))
		for i, word := range words {
			want[i] = plainNumber(kind, word, scaleAt(i))
		}
		simdtest.EachGuard(t, func(t *testing.T, side simdtest.Side) {
			values := (*[simd.SpellLanes]uint64)(simdtest.Make[uint64](t, side, simd.SpellLanes, 0))
			spelled := &simdtest.Make[simd.Spelled](t, side, 1, 0)[0]
			for from := 0; from < len(words); from += simd.SpellLanes {
				count := copy(values[:], words[from:])
				how := simd.Spelling{Kind: kind, Scale: scaleAt(from), Null: '?', NullLength: 1}
				for _, nulls := range []uint16{0, uint16(from * 40503 >> 4), math.MaxUint16} {
					checkLanes(t, spelled, spelled.Spell(&how, values, nulls), nulls, want[from:from+count])
				}
			}
		})
	}
}

func checkLanes(t *testing.T, spelled *simd.Spelled, nonFinite, nulls uint16, texts []string) {
	for lane, want := range texts {
		var text [simd.SpelledBytes]byte
		got := ""
		if nonFinite>>lane&1 == 0 {
			got = string(text[:spelled.Put(&text, lane)])
		}
		if nulls>>lane&1 != 0 {
			want = "?"
		}
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
