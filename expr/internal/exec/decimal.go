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

// decimalArithmetic works on decimals of 128 or 256 bits. Their scales are
// settled, so it is integer arithmetic that must stay within the precision.
func (c *compiler) decimalArithmetic(t *typed.Term) node {
	precision := t.Type.(arrow.DecimalType).GetPrecision()
	if t.Type.ID() == arrow.DECIMAL128 {
		return rowwise(c, t, decimalOperation(operatorOf(t), precision))
	}
	exact := exactOperation(operatorOf(t), precision)
	return rowwise(c, t, func(x, y decimal256.Num) (decimal256.Num, bool) {
		result, ok := exact(x.BigInt(), y.BigInt())
		if !ok {
			return decimal256.Num{}, false
		}
		return decimal256.FromBigInt(result), true
	})
}

// rowwise calls op for each row. If t has one operand, op gets it twice.
func rowwise[T any](c *compiler, t *typed.Term, op func(x, y T) (T, bool)) node {
	return c.applyLone(t.Args, func(f frame, args []arrow.ArrayData) (arrow.ArrayData, error) {
		x, y := args[0], args[len(args)-1]
		a, b, aMask, bMask := valuesOf[T](x), valuesOf[T](y), rowMask(x), rowMask(y)
		valid := f.allValid(args...)
		buffer, out := newBuffer[T](f.evaluation, f.rows)
		for row := range out {
			var ok bool
			if out[row], ok = op(a[row&aMask], b[row&bMask]); !ok && valid.Has(row) && f.active.Has(row) {
				operands := [][]byte{pool.Bytes(a[row&aMask:][:1]), pool.Bytes(b[row&bMask:][:1])}
				return nil, &RowError{row, explainer(t)(operands[:len(args)]...)}
			}
		}
		return f.newData(t.Type, f.rows, valid, buffer), nil
	})
}

type int128 = decimal128.Num

func decimalOperation(op fused.Operator, precision int32) func(x, y int128) (int128, bool) {
	limit := decimal128.GetScaleMultiplier(int(min(precision, decimal128.MaxPrecision)))
	// A sum of two values within the limit that wraps around is still outside it.
	checked := func(v int128) (int128, bool) {
		if magnitude := v.Abs(); magnitude.HighBits() < 0 || !magnitude.Less(limit) {
			return int128{}, false
		}
		return v, true
	}
	switch op {
	case fused.Add:
		return func(x, y int128) (int128, bool) { return checked(x.Add(y)) }
	case fused.Subtract:
		return func(x, y int128) (int128, bool) { return checked(x.Sub(y)) }
	case fused.Negate:
		return func(x, _ int128) (int128, bool) { return x.Negate(), true }
	case fused.Abs:
		return func(x, _ int128) (int128, bool) { return x.Abs(), true }
	case fused.Multiply:
		return func(x, y int128) (int128, bool) {
			if product, ok := multiply128(x, y); ok {
				return checked(product)
			}
			return int128{}, false
		}
	}
	return division128(op, precision)
}

func multiply128(x, y int128) (int128, bool) {
	large, small := x.Abs(), y.Abs()
	if large.HighBits() == 0 {
		large, small = small, large
	}
	carry, low := bits.Mul64(large.LowBits(), small.LowBits())
	lost, high := bits.Mul64(uint64(large.HighBits()), small.LowBits())
	high, overflow := bits.Add64(high, carry, 0)
	product := decimal128.New(int64(high), low)
	if x.HighBits()^y.HighBits() < 0 {
		product = product.Negate()
	}
	return product, small.HighBits() == 0 && lost|overflow|high>>63 == 0
}

func division128(op fused.Operator, precision int32) func(x, y int128) (int128, bool) {
	exact := exactOperation(op, precision)
	return func(x, y int128) (int128, bool) {
		a, b := int64(x.LowBits()), int64(y.LowBits())
		switch isSmall := x.HighBits() == a>>63 && y.HighBits() == b>>63 && b > 0; {
		case isSmall && op == fused.Remainder:
			return decimal128.FromI64(a % b), true
		case isSmall:
			return decimal128.FromI64(a / b), true
		}
		result, ok := exact(x.BigInt(), y.BigInt())
		if !ok {
			return int128{}, false
		}
		return decimal128.FromBigInt(result), true
	}
}

// exactOperation returns op on integers of any size. It overwrites x.
func exactOperation(op fused.Operator, precision int32) func(x, y *big.Int) (*big.Int, bool) {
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
