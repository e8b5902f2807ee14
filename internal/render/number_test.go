package render

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
)

func TestIntegersMatchStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values := []uint64{0, math.MaxInt64, 1 << 63, math.MaxUint64}
	for _, p := range simd.PowersOfTen {
		values = append(values, p-1, p, p+1)
	}
	for range 200_000 {
		values = append(values, r.Uint64()>>r.IntN(64))
	}
	for _, v := range values {
		if got, want := string(simd.AppendUint([]byte("x"), v)), "x"+strconv.FormatUint(v, 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		if got, want := string(simd.AppendInt(nil, -int64(v))), strconv.FormatInt(-int64(v), 10); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

// plainFloat spells a finite float with strconv.
func plainFloat(v float64, size int) string {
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

// checkFloats compares a column of floats with strconv, at every SIMD level.
func checkFloats[T float32 | float64](t *testing.T, values []T) {
	typ := arrow.GetDataType[T]().(arrow.FixedWidthDataType)
	values = slices.DeleteFunc(values, func(v T) bool { return v-v != 0 })
	batch, want := batchOf("v", fromValues(typ, values...)), []string{"v"}
	for _, v := range values {
		want = append(want, plainFloat(float64(v), typ.BitWidth()))
	}
	simdtest.EachLevel(t, func(t *testing.T) {
		got := strings.Fields(asText(t, CSV, batch))
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%v: got %s, want %s", typ, got[i], want[i])
			}
		}
	})
}

func TestFloatsMatchStrconv(t *testing.T) {
	var wide []float64
	var narrow []float32
	add := func(v float64) { wide, narrow = append(wide, v), append(narrow, float32(v)) }
	around := func(v float64) {
		for _, near := range []float64{
			v, -v, math.Nextafter(v, 0), math.Nextafter(v, math.Inf(1)),
			float64(math.Nextafter32(float32(v), 0)), float64(math.Nextafter32(float32(v), math.MaxFloat32)),
		} {
			add(near)
		}
	}
	for e := -1075; e <= 1023; e++ {
		around(math.Ldexp(1, e))
	}
	for e := -323; e <= 308; e++ {
		around(math.Pow10(e))
	}
	r := rand.New(rand.NewPCG(2, 2))
	for i := range 100_000 {
		add(math.Float64frombits(r.Uint64()))
		add(math.Float64frombits(uint64(i)))
		add(float64(math.Float32frombits(r.Uint32())))
		add(float64(math.Float32frombits(uint32(i))))
		add(float64(r.Int64()>>r.IntN(63)) / math.Pow10(r.IntN(22)))
	}
	checkFloats(t, wide)
	checkFloats(t, narrow)
}

func TestHalfFloatsWidenExactly(t *testing.T) {
	for b := range uint16(0x7c00) {
		want := math.Ldexp(float64(b&0x3ff|0x400), int(b>>10)-25)
		if b < 0x400 {
			want = math.Ldexp(float64(b), -24)
		}
		if got := widen(b | 0x8000); float64(got) != -want {
			t.Fatalf("%#x: got %v, want %v", b, got, -want)
		}
	}
}

func TestDecimalsMatchBigRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		raw := make([]byte, 4<<r.IntN(4))
		fill, used := byte(-r.IntN(2)), r.IntN(len(raw)+1)
		for i := range raw {
			if raw[i] = fill; i < used {
				raw[i] = byte(r.Uint32())
			}
		}
		scale := r.IntN(100) - 23
		words, negative := magnitude(nil, raw)
		got := "-"[:negative] + string(appendDecimal(nil, words, scale))

		slices.Reverse(raw)
		v := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		exact, _ := new(big.Rat).SetString(v.String() + "e" + strconv.Itoa(-scale))
		if want := exact.FloatString(max(scale, 0)); got != want {
			t.Fatalf("scale %d: got %s, want %s", scale, got, want)
		}
	}
	if got := string(appendDecimal(nil, []uint64{15}, math.MinInt32)); got != "15e2147483648" {
		t.Errorf("an absurd scale gave %s", got)
	}
}
