package exec

import (
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
	"github.com/broadhead-go/broadhead/expr/internal/fused"
	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/pool"
)

type int128 = decimal128.Num

// decimalArithmetic works on decimals of 128 or 256 bits. Their scales are
// settled, so it is integer arithmetic that must stay within the precision.
func (c *compiler) decimalArithmetic(t *typed.Term) node {
	op, precision := operatorOf(t), t.Type.(arrow.DecimalType).GetPrecision()
	exact := exactOperation(op, precision)
	if t.Type.ID() == arrow.DECIMAL128 {
		return decimalNode(c, t, quickOperation(op, precision), decimal128.FromBigInt, exact)
	}
	doubtAll := func(_ []decimal256.Num, doubtful bitset.Set, _, _ []decimal256.Num) { doubtful.Not(doubtful) }
	return decimalNode(c, t, doubtAll, decimal256.FromBigInt, exact)
}

// A quick operation does the rows that it can, and adds the others to doubtful.
// An operand may be a lone value. One that takes a single operand gets it twice.
type quick[T any] func(dst []T, doubtful bitset.Set, x, y []T)

// An exact operation takes integers of any size, and overwrites x.
type exact func(x, y *big.Int) (*big.Int, bool)

func decimalNode[T interface{ BigInt() *big.Int }](c *compiler, t *typed.Term, first quick[T], fromBig func(*big.Int) T, then exact) node {
	return c.applyLone(t.Args, func(f frame, args []arrow.ArrayData) (arrow.ArrayData, error) {
		x, y := valuesOf[T](args[0]), valuesOf[T](args[len(args)-1])
		valid, doubtful := f.allValid(args...), f.newSet(f.rows)
		buffer, out := newBuffer[T](f.evaluation, f.rows)
		first(out, doubtful, x, y)
		doubtful.Trim(f.rows)
		for row := range doubtful.Rows() {
			if out[row] = *new(T); !valid.Has(row) || !f.active.Has(row) {
				continue
			}
			a, b := x[min(row, len(x)-1):][:1], y[min(row, len(y)-1):][:1]
			result, ok := then(a[0].BigInt(), b[0].BigInt())
			if !ok {
				return nil, &RowError{row, explainer(t)([][]byte{pool.Bytes(a), pool.Bytes(b)}[:len(args)]...)}
			}
			out[row] = fromBig(result)
		}
		return f.newData(t.Type, f.rows, valid, buffer), nil
	})
}

func quickOperation(op fused.Operator, precision int32) quick[int128] {
	// A value is in range if adding the greatest leaves it from 0 to twice that. A
	// sum that wraps around is still out of range, since 10^38 is below 2^127.
	greatest := decimal128.GetMaxValue(min(precision, decimal128.MaxPrecision))
	span := greatest.Add(greatest)
	return func(dst []int128, doubtful bitset.Set, x, y []int128) {
		for row := range dst {
			a, b, ok := x[min(row, len(x)-1)], y[min(row, len(y)-1)], true
			switch op {
			case fused.Add:
				a = a.Add(b)
			case fused.Subtract:
				a = a.Sub(b)
			case fused.Negate:
				a = a.Negate()
			case fused.Abs:
				a = a.Abs()
			case fused.Multiply:
				a, ok = multiply128(a, b)
			default:
				a, ok = divide128(op, a, b)
			}
			if dst[row] = a; !ok || isBelow(span, a.Add(greatest)) {
				doubtful.Add(row)
			}
		}
	}
}

// isBelow compares without sign.
func isBelow(x, y int128) bool {
	_, borrow := bits.Sub64(x.LowBits(), y.LowBits(), 0)
	_, borrow = bits.Sub64(uint64(x.HighBits()), uint64(y.HighBits()), borrow)
	return borrow != 0
}

func fits64(x int128) bool { return x.HighBits() == int64(x.LowBits())>>63 }

func multiply128(x, y int128) (int128, bool) {
	high, low := bits.Mul64(x.LowBits(), y.LowBits())
	product := decimal128.New(int64(high+uint64(x.HighBits())*y.LowBits()+x.LowBits()*uint64(y.HighBits())), low)
	return product, fits64(x) && fits64(y) || bitLength(x)+bitLength(y) < 127
}

// bitLength returns a power of two that the magnitude of x does not pass.
func bitLength(x int128) int {
	sign := uint64(x.HighBits() >> 63)
	if high := uint64(x.HighBits()) ^ sign; high != 0 {
		return 64 + bits.Len64(high)
	}
	return bits.Len64(x.LowBits() ^ sign)
}

func divide128(op fused.Operator, x, y int128) (int128, bool) {
	switch a, b := int64(x.LowBits()), int64(y.LowBits()); {
	case !fits64(x) || !fits64(y) || b <= 0:
		return int128{}, false
	case op == fused.Remainder:
		return decimal128.FromI64(a % b), true
	default:
		return decimal128.FromI64(a / b), true
	}
}

func exactOperation(op fused.Operator, precision int32) exact {
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	return func(x, y *big.Int) (*big.Int, bool) {
		switch {
		case op == fused.Add:
			x.Add(x, y)
		case op == fused.Subtract:
			x.Sub(x, y)
		case op == fused.Multiply:
			x.Mul(x, y)
		case op == fused.Negate:
			x.Neg(x)
		case op == fused.Abs:
			x.Abs(x)
		case y.Sign() == 0:
			return nil, false
		case op == fused.Remainder:
			x.Rem(x, y)
		default:
			x.Quo(x, y)
		}
		return x, x.CmpAbs(limit) < 0
	}
}

// relateDecimals sets the rows in which x < y, or x = y.
func relateDecimals(holds bitset.Set, less bool, x, y arrow.ArrayData, n int) {
	a, b, aMask, bMask := valuesOf[int128](x), valuesOf[int128](y), rowMask(x), rowMask(y)
	for w := range holds {
		var below, same uint64
		for row := 64 * w; row < min(64*w+64, n); row++ {
			// With the sign bits flipped, the borrow of x - y says which is less.
			p, q := a[row&aMask], b[row&bMask]
			low, borrow := bits.Sub64(p.LowBits(), q.LowBits(), 0)
			high, borrow := bits.Sub64(uint64(p.HighBits())^1<<63, uint64(q.HighBits())^1<<63, borrow)
			_, isZero := bits.Sub64(low|high, 1, 0)
			below, same = below|borrow<<(row&63), same|isZero<<(row&63)
		}
		if holds[w] = same; less {
			holds[w] = below
		}
	}
}
