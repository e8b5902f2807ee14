package lane

import "math"

// floatTwin blends floats as Bits, the integers of their width.
func floatTwin[T float, Bits integer](op Op) twin {
	switch op {
	case Add:
		return func(dst, x, y pointer, _ uint64) uint64 { return each(dst, x, y, func(a, b T) T { return a + b }) }
	case Subtract:
		return func(dst, x, y pointer, _ uint64) uint64 { return each(dst, x, y, func(a, b T) T { return a - b }) }
	case Multiply:
		return func(dst, x, y pointer, _ uint64) uint64 { return each(dst, x, y, func(a, b T) T { return a * b }) }
	case Divide:
		return func(dst, x, y pointer, _ uint64) uint64 { return each(dst, x, y, func(a, b T) T { return a / b }) }
	case Remainder:
		return func(dst, x, y pointer, _ uint64) uint64 {
			return each(dst, x, y, func(a, b T) T { return T(mod(float64(a), float64(b))) })
		}
	case Abs:
		return func(dst, x, _ pointer, _ uint64) uint64 {
			return each(dst, x, x, func(a, _ T) T { return T(math.Abs(float64(a))) })
		}
	case toInt64:
		return round
	case blend:
		return blendValues[Bits]
	}
	return numberTwin[T](op)
}

// each is inlined, and f with it.
func each[T any](dst, x, y pointer, f func(a, b T) T) (failed uint64) {
	out, ys := (*[BlockRows]T)(dst), (*[BlockRows]T)(y)
	for i, a := range (*[BlockRows]T)(x) {
		out[i] = f(a, ys[i])
	}
	return 0
}

func round(dst, x, _ pointer, _ uint64) uint64 {
	out := block[int64](dst)
	for i, a := range block[float64](x) {
		out[i] = int64(math.RoundToEven(a))
	}
	return 0
}

// mod is math.Mod, which takes ten times as long. A remainder is always a float,
// so a fused multiply-add gives it exactly if the whole quotient is right, and a
// result from 0 up to the divisor shows that it is.
func mod(x, y float64) float64 {
	a, b := math.Abs(x), math.Abs(y)
	if r := math.FMA(-math.Trunc(a/b), b, a); 0 <= r && r < b {
		return math.Copysign(r, x)
	}
	return math.Mod(x, y)
}
