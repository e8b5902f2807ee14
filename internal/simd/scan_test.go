package simd_test

import (
	"math"
	"slices"
	"testing"

	"github.com/broadhead-go/broadhead/internal/simd"
)

func TestMinMax(t *testing.T) {
	eachTrial(t, func(c trial) {
		for _, test := range []func(trial){
			testMinMax[int8], testMinMax[int16], testMinMax[int32], testMinMax[int64],
			testMinMax[uint8], testMinMax[uint16], testMinMax[uint32], testMinMax[uint64],
		} {
			test(c)
		}
	})
}

func testMinMax[T simd.Integer](c trial) {
	s, want := exactly[T](c, c.n), []T{0, 0}
	for i := range s {
		s[i] = T(c.IntN(20))
	}
	if c.n > 0 {
		s[c.IntN(c.n)], s[c.IntN(c.n)] = T(c.Uint64()), T(c.Uint64())
		want = []T{slices.Min(s), slices.Max(s)}
	}
	lo, hi := simd.MinMax(s)
	expect(c, "MinMax", []T{lo, hi}, want)
}

func TestSpansAndShifts(t *testing.T) {
	eachTrial(t, func(c trial) {
		testSpansAndShifts[int32](c, math.MaxInt32)
		testSpansAndShifts[int64](c, math.MaxInt64)
	})
}

func testSpansAndShifts[T simd.Offset](c trial, highest T) {
	const limit = 100
	starts, sizes, shifted, want := exactly[T](c, c.n), exactly[T](c, c.n), exactly[T](c, c.n), make([]T, c.n)
	for i := range starts {
		starts[i] = T(c.IntN(limit + 1))
		sizes[i], want[i] = T(c.IntN(limit+1-int(starts[i]))), starts[i]-7
	}
	simd.ShiftOffsets(shifted, starts, -7)
	expect(c, "ShiftOffsets", shifted, want)
	if !simd.SpansWithin(starts, sizes, limit) {
		c.Error("SpansWithin refuses sound spans")
	}
	if c.n == 0 {
		return
	}
	i := c.IntN(c.n)
	for _, stray := range [][2]T{{-1, 1}, {5, -1}, {limit, 1}, {limit + 1, 0}, {highest, highest}, {-highest, 0}} {
		if starts[i], sizes[i] = stray[0], stray[1]; simd.SpansWithin(starts, sizes, limit) {
			c.Errorf("SpansWithin accepts %v", stray)
		}
	}
}

func TestOffsetScans(t *testing.T) {
	eachTrial(t, func(c trial) {
		testOffsetScans[int32](c)
		testOffsetScans[int64](c)
	})
}

func testOffsetScans[T simd.Offset](c trial) {
	offsets := randomOffsets[T](c)
	var wantLengths, wantSums []T
	var wantCopy []uint32
	for i, offset := range offsets[1:] {
		wantLengths, wantSums = append(wantLengths, offset-offsets[i]), append(wantSums, offset-offsets[0])
		wantCopy = append(wantCopy, uint32(offset))
	}
	lengths, copied := exactly[T](c, c.n), exactly[uint32](c, c.n)
	simd.OffsetLengths(lengths, offsets)
	expect(c, "OffsetLengths", lengths, wantLengths)
	simd.RunningSum(lengths)
	expect(c, "RunningSum", lengths, wantSums)
	simd.CopyIntegers(copied, offsets[1:])
	expect(c, "CopyIntegers", copied, wantCopy)

	if !simd.Ascending(offsets) || !simd.Ascending(offsets[:0]) {
		c.Error("Ascending refuses ascending offsets")
	}
	for i := range c.n {
		right := offsets[i+1]
		if offsets[i+1] = offsets[i] - 1; simd.Ascending(offsets) {
			c.Errorf("Ascending misses a decrease after %d", i)
		}
		offsets[i+1] = right
	}
}
