package arrowtest

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
)

func (g generator) junk(n int) []byte {
	return integers(1, n, func(int) int { return g.Int() })
}

// fixed makes n values that are legal for t.
func (g generator) fixed(t arrow.FixedWidthDataType, n int) []byte {
	const msPerDay = 86_400_000
	var value func(int) int
	switch t.ID() {
	case arrow.FLOAT16:
		value = func(int) int { return int(float16.New(float32(g.NormFloat64() * 100)).Uint16()) }
	case arrow.FLOAT32:
		value = func(int) int { return int(math.Float32bits(float32(g.NormFloat64() * 100))) }
	case arrow.FLOAT64:
		value = func(int) int { return int(math.Float64bits(g.NormFloat64() * 100)) }
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		limit := int(math.Pow10(min(int(t.(arrow.DecimalType).GetPrecision()), 18)))
		value = func(int) int { return g.IntN(limit) - limit/2 }
	case arrow.TIME32, arrow.TIME64, arrow.DATE32, arrow.DURATION:
		value = func(int) int { return g.IntN(86_400) }
	case arrow.DATE64:
		value = func(int) int { return (g.IntN(40_000) - 10_000) * msPerDay }
	case arrow.TIMESTAMP:
		perSecond := int(1e9 / t.(*arrow.TimestampType).Unit.Multiplier())
		value = func(int) int { return g.IntN(3e9*perSecond) - 1e9*perSecond }
	default:
		return g.junk(n * t.Bytes())
	}
	return integers(t.Bytes(), n, value)
}

// text makes valid UTF-8 on both sides of a view's 12 inline bytes and, now and
// then, longer than a vector.
func (g generator) text() []byte {
	letters := []rune("abcdeXYZ019 ,\"%_é世")
	n := g.IntN(16)
	if g.IntN(30) == 0 {
		n = g.IntN(200)
	}
	runes := make([]rune, n)
	for i := range runes {
		runes[i] = letters[g.IntN(len(letters))]
	}
	return []byte(string(runes))
}

func (g generator) strings(width, n int) [][]byte {
	var data []byte
	offsets := integers(width, n+1, func(int) int {
		data = append(data, g.text()...)
		return len(data)
	})
	return [][]byte{offsets, append(data, g.text()...)}
}

// views spreads the long strings over up to three data buffers.
func (g generator) views(n int) [][]byte {
	const inline = 12
	views, data := make([]byte, 16*n), make([][]byte, 1+g.IntN(3))
	for i := range n {
		view, text := views[16*i:16*i+16], g.text()
		binary.LittleEndian.PutUint32(view, uint32(len(text)))
		copy(view[4:], text)
		if len(text) > inline {
			k := g.IntN(len(data))
			binary.LittleEndian.PutUint32(view[8:], uint32(k))
			binary.LittleEndian.PutUint32(view[12:], uint32(len(data[k])))
			data[k] = append(data[k], text...)
		}
	}
	return append([][]byte{views}, data...)
}
