package cast

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/simd"
)

// A speller formats the rows of an array of numbers in order, several at a time.
type speller struct {
	how     simd.Spelling
	load    func(dst []uint64, first int) (odd uint16) // the odd ones are left to format
	format  formatter
	rows    int
	end     int // of the rows that are spelled
	odd     uint16
	values  [simd.SpellLanes]uint64
	spelled simd.Spelled
}

// sequentialFormatter is [formatterOf] for a caller that asks for rows in ascending order.
func sequentialFormatter(d arrow.ArrayData) formatter {
	s := &speller{format: formatterOf(d), rows: d.Len()}
	switch t, scale := d.DataType(), scaleOf(d.DataType()); {
	case t.ID() == arrow.FLOAT64:
		s.how.Kind, s.load = simd.Float64Number, loadFloats(valuesOf[float64](d), valuesOf[uint64](d), 64)
	case t.ID() == arrow.FLOAT32:
		s.how.Kind, s.load = simd.Float32Number, loadFloats(valuesOf[float32](d), valuesOf[uint32](d), 32)
	case kindOf(t).isExact() && scale == 0:
		s.how.Kind, s.load = simd.SignedNumber, loadExacts(d)
	case kindOf(t) == decimal && 0 < scale && scale <= simd.MaxDecimalScale && WholeDigits(t) > 0:
		s.how, s.load = simd.Spelling{Kind: simd.DecimalNumber, Scale: scale}, loadExacts(d)
	default:
		return s.format
	}
	return s.append
}

func loadFloats[T float32 | float64, Bits uint32 | uint64](values []T, raw []Bits, size int) func([]uint64, int) uint16 {
	return func(dst []uint64, first int) (odd uint16) {
		for i := range dst {
			if dst[i] = uint64(raw[first+i]); !isPlainFloat(float64(values[first+i]), size) {
				odd |= 1 << i
			}
		}
		return odd
	}
}

func loadExacts(d arrow.ArrayData) func([]uint64, int) uint16 {
	e := exactOf(d.DataType())
	raw := e.bytesOf(d)
	return func(dst []uint64, first int) (odd uint16) {
		values := pool.As[int64](pool.Bytes(dst))
		e.loadPiece(values, raw, first)
		for i, v := range values {
			if v == tooWide {
				odd |= 1 << i
			}
		}
		return odd
	}
}

func (s *speller) append(dst []byte, row int) []byte {
	lane := row % simd.SpellLanes
	if row >= s.end {
		first := row - lane
		s.end = min(first+simd.SpellLanes, s.rows)
		s.odd = s.load(s.values[:s.end-first], first)
		s.spelled.Spell(&s.how, &s.values, s.odd)
	}
	if s.odd>>lane&1 != 0 || cap(dst)-len(dst) < simd.SpelledBytes {
		return s.format(dst, row)
	}
	return dst[:len(dst)+s.spelled.Put((*[simd.SpelledBytes]byte)(dst[len(dst):][:simd.SpelledBytes]), lane)]
}
