package simd

import "testing"

func TestRequested(t *testing.T) {
	for name, want := range map[string]Level{
		"portable": Portable, "avx2": AVX2, " AVX2 ": AVX2, "avx512": AVX512, "": AVX512, "neon": AVX512,
	} {
		if got := requested(name); got != want {
			t.Errorf("requested(%q) = %v, want %v", name, got, want)
		}
	}
}

func TestUseNeverExceedsTheProcessor(t *testing.T) {
	defer Use(Active())
	for l := Portable; l <= AVX512; l++ {
		want := min(l, Supported())
		if got := Use(l); got != want || Active() != want {
			t.Errorf("Use(%v) = %v, then Active() = %v; want %v", l, got, Active(), want)
		}
	}
}
