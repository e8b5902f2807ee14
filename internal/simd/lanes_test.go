package simd_test

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/broadhead-go/broadhead/internal/simd"
	"github.com/broadhead-go/broadhead/internal/simd/simdtest"
)

func TestLanes(t *testing.T) {
	simdtest.EachGuard(t, func(t *testing.T, side simdtest.Side) {
		testWholeLanes[int8](t, side)
		testWholeLanes[int16](t, side)
		testWholeLanes[int32](t, side)
		testWholeLanes[int64](t, side)
		testWholeLanes[uint8](t, side)
		testWholeLanes[uint16](t, side)
		testWholeLanes[uint32](t, side)
		testWholeLanes[uint64](t, side)
		testFloatLanes[float32](t, side)
		testFloatLanes[float64](t, side)
	})
}

// A laneCase is a pair of operands with room for the results.
type laneCase[T simd.Lane] struct {
	*testing.T
	a, b, dst []T
	bits      []uint64
}

func eachLaneCase[T simd.Lane](t *testing.T, side simdtest.Side, draw func(*rand.Rand) T, test func(laneCase[T])) {
	r := rand.New(rand.NewPCG(1, 2))
	operand := func(n int) []T {
		values := simdtest.Make[T](t, side, n, 0)
		for i := range values {
			values[i] = draw(r)
		}
		return values
	}
	for _, n := range []int{0, 1, 63, 64, 65, 128, 1000} {
		for _, sizes := range [][2]int{{n, n}, {1, n}, {n, 1}, {1, 1}} {
			c := laneCase[T]{t, operand(sizes[0]), operand(sizes[1]), operand(n), simdtest.Make[uint64](t, side, (n+63)/64, 0)}
			c.testOrderAndBlend(r)
			test(c)
		}
	}
}

// check verifies every row, given its operands, its result and its bit.
func (c laneCase[T]) check(name string, right func(x, y, got T, bit bool) bool) {
	c.Helper()
	for i, got := range c.dst {
		x, y, bit := c.a[i%len(c.a)], c.b[i%len(c.b)], c.bits[i/64]>>(i%64)&1 != 0
		if !right(x, y, got, bit) {
			c.Fatalf("%s of %T %v and %v in row %d of %d: value %v, bit %v", name, x, x, y, i, len(c.dst), got, bit)
		}
	}
	if n := len(c.dst); n%64 != 0 && c.bits[n/64]>>(n%64) != 0 {
		c.Fatalf("%s of %d rows set a bit past the end", name, n)
	}
}

// sqlOrder differs from cmp.Compare in putting NaN last.
func sqlOrder[T simd.Lane](x, y T) int {
	if math.IsNaN(float64(x)) || math.IsNaN(float64(y)) {
		return cmp.Compare(y, x)
	}
	return cmp.Compare(x, y)
}

func (c laneCase[T]) testOrderAndBlend(r *rand.Rand) {
	simd.Equal(c.bits, c.a, c.b, len(c.dst))
	c.check("Equal", func(x, y, _ T, bit bool) bool { return bit == (sqlOrder(x, y) == 0) })
	simd.Less(c.bits, c.a, c.b, len(c.dst))
	c.check("Less", func(x, y, _ T, bit bool) bool { return bit == (sqlOrder(x, y) < 0) })
	for i := range c.dst {
		c.bits[i/64] ^= r.Uint64N(2) << (i % 64)
	}
	simd.Blend(c.dst, c.bits, c.a, c.b)
	c.check("Blend", func(x, y, got T, bit bool) bool {
		return bit && sqlOrder(got, x) == 0 || !bit && sqlOrder(got, y) == 0
	})
}

func testWholeLanes[T simd.Whole](t *testing.T, side simdtest.Side) {
	// Values of every magnitude, and those beside each power of two.
	draw := func(r *rand.Rand) T {
		v := T(r.Uint64() >> r.UintN(64))
		if r.IntN(2) == 0 {
			v = T(uint64(1)<<r.UintN(65) + r.Uint64N(3) - 1)
		}
		return v * (1 - 2*T(r.UintN(2)))
	}
	exact := func(v T) *big.Int {
		if v < 0 {
			return big.NewInt(int64(v))
		}
		return new(big.Int).SetUint64(uint64(v))
	}
	eachLaneCase(t, side, draw, func(c laneCase[T]) {
		for _, op := range []struct {
			name     string
			kernel   func([]T, []uint64, []T, []T)
			wrapping func(x, y T) T
			exact    func(z, x, y *big.Int) *big.Int
		}{
			{"Add", simd.Add[T], func(x, y T) T { return x + y }, (*big.Int).Add},
			{"Subtract", simd.Subtract[T], func(x, y T) T { return x - y }, (*big.Int).Sub},
			{"Multiply", simd.Multiply[T], func(x, y T) T { return x * y }, (*big.Int).Mul},
		} {
			op.kernel(c.dst, c.bits, c.a, c.b)
			c.check(op.name, func(x, y, got T, overflow bool) bool {
				return got == op.wrapping(x, y) && overflow == (op.exact(new(big.Int), exact(x), exact(y)).Cmp(exact(got)) != 0)
			})
		}
		simd.Divide(c.dst, c.bits, c.a, c.b)
		c.check("Divide", func(x, y, got T, failed bool) bool {
			if y == 0 || new(big.Int).Quo(exact(x), exact(y)).Cmp(exact(x/y)) != 0 {
				return failed
			}
			return !failed && got == x/y
		})
		simd.Remainder(c.dst, c.bits, c.a, c.b)
		c.check("Remainder", func(x, y, got T, failed bool) bool { return failed == (y == 0) && (failed || got == x%y) })
	})
}

func testFloatLanes[T simd.Float](t *testing.T, side simdtest.Side) {
	values := []float64{0, math.Copysign(0, -1), 1, -1, 0.1, 3e38, -7.5, 1e-40, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN()}
	draw := func(r *rand.Rand) T { return T(values[r.IntN(len(values))]) }
	eachLaneCase(t, side, draw, func(c laneCase[T]) {
		for _, op := range []struct {
			name   string
			kernel func(dst, a, b []T)
			want   func(x, y T) T
		}{
			{"AddFloats", simd.AddFloats[T], func(x, y T) T { return x + y }},
			{"SubtractFloats", simd.SubtractFloats[T], func(x, y T) T { return x - y }},
			{"MultiplyFloats", simd.MultiplyFloats[T], func(x, y T) T { return x * y }},
			{"DivideFloats", simd.DivideFloats[T], func(x, y T) T { return x / y }},
		} {
			op.kernel(c.dst, c.a, c.b)
			c.check(op.name, func(x, y, got T, _ bool) bool { return sqlOrder(got, op.want(x, y)) == 0 })
		}
	})
}
