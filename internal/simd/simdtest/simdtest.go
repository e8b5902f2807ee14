// Package simdtest runs tests at every SIMD level, on memory where one stray
// byte faults.
package simdtest

import (
	"testing"
	"unsafe"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// EachLevel runs test as a subtest at every level that the processor
// supports. The level is global, so the caller must not be a parallel test.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer simd.Use(simd.Active())
	for l := simd.Portable; l <= simd.Supported(); l++ {
		simd.Use(l)
		t.Run(l.String(), test)
	}
}

// A Side is the end of a slice that touches an inaccessible page.
type Side int

// The two sides of a slice.
const (
	Back Side = iota
	Front
)

// EachGuard runs test at every level, once for each side.
func EachGuard(t *testing.T, test func(t *testing.T, side Side)) {
	t.Helper()
	EachLevel(t, func(t *testing.T) {
		t.Run("back", func(t *testing.T) { test(t, Back) })
		t.Run("front", func(t *testing.T) { test(t, Front) })
	})
}

// Guard returns a copy of s, with no spare capacity, whose given side touches
// an inaccessible page. It is valid until the test ends. T must hold no
// pointers.
func Guard[T any](t testing.TB, side Side, s []T) []T {
	t.Helper()
	guarded := Make[T](t, side, len(s), 0)
	copy(guarded, s)
	return guarded
}

// Make returns n guarded elements followed by slack bytes of capacity. All are
// filled with junk, as memory from the pool would be.
func Make[T any](t testing.TB, side Side, n, slack int) []T {
	t.Helper()
	width := int(unsafe.Sizeof(*new(T)))
	capacity := n + (slack+width-1)/width
	size := capacity * width
	pages := fenced(t, size+1)
	if side == Back {
		pages = pages[len(pages)-size-1:]
	}
	for i := range size + 1 {
		pages[i] = 0xa5
	}
	first := unsafe.Pointer(unsafe.SliceData(pages))
	if side == Back {
		// Slicing would not move the pointer of an empty result to the fence.
		first = unsafe.Add(first, 1)
	}
	return unsafe.Slice((*T)(first), capacity)[:n]
}
