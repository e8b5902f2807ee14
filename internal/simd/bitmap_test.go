package simd_test

import (
	"testing"

	"github.com/broadhead-go/broadhead/internal/simd"
)

func TestCombineBits(t *testing.T) {
	eachTrial(t, func(c trial) {
		for _, offsets := range [][2]int{{0, 0}, {c.IntN(20), c.IntN(20)}} {
			i, j := offsets[0], offsets[1]
			a, b := c.bitmap(i+c.n), c.bitmap(j+c.n)
			check := func(name string, kernel func(dst, a []byte), want func(x, y bool) bool) {
				wanted := packBits(c.n, func(k int) bool { return want(bitAt(a, i+k), bitAt(b, j+k)) })
				dst := c.bitmap(c.n)
				kernel(dst, a)
				expect(c, name, dst, wanted)
				if i == 0 {
					dst = fence(c, a)
					kernel(dst, dst)
					expect(c, name+" in place", dst, wanted)
				}
			}
			check("AndBits", func(dst, a []byte) { simd.AndBits(dst, a, i, b, j, c.n) }, func(x, y bool) bool { return x && y })
			check("OrBits", func(dst, a []byte) { simd.OrBits(dst, a, i, b, j, c.n) }, func(x, y bool) bool { return x || y })
			check("NotBits", func(dst, a []byte) { simd.NotBits(dst, a, i, c.n) }, func(x, _ bool) bool { return !x })
		}
	})
}

func TestCountBits(t *testing.T) {
	eachTrial(t, func(c trial) {
		offset, want := c.IntN(20), 0
		bitmap := c.bitmap(offset + c.n)
		for i := range c.n {
			if bitAt(bitmap, offset+i) {
				want++
			}
		}
		expect(c, "CountBits", []int{simd.CountBits(bitmap, offset, c.n)}, []int{want})
	})
}

func TestWritesKeepOtherBits(t *testing.T) {
	eachTrial(t, func(c trial) {
		to, from, value := c.IntN(20), c.IntN(20), c.IntN(2) == 0
		src := c.bitmap(from + c.n)
		check := func(name string, kernel func(dst []byte), bit func(i int) bool) {
			dst := c.bitmap(to + c.n)
			want := packBits(8*len(dst), func(i int) bool {
				if i < to || i >= to+c.n {
					return bitAt(dst, i)
				}
				return bit(i - to)
			})
			kernel(dst)
			expect(c, name, dst, want)
		}
		check("CopyBits", func(dst []byte) { simd.CopyBits(dst, to, src, from, c.n) }, func(i int) bool { return bitAt(src, from+i) })
		check("FillBits", func(dst []byte) { simd.FillBits(dst, to, c.n, value) }, func(int) bool { return value })
	})
}
