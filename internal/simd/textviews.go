package simd

import "encoding/binary"

const viewSize = 16

// Windows says which parts of some neighbouring data buffers of a view array
// have been copied, and where to. Of buffer First+k, the bytes from Low[k] to
// High[k] are found Shift[k] further on, modulo 2^32.
type Windows struct {
	Low, High, Shift [16]uint32
	First            uint32
}

// ViewSpans finds where the string of each view starts and ends, in memory that
// begins with the views and also holds the windows. It gives up, and returns
// false, if a string lies outside the windows.
func ViewSpans(starts, ends []int32, views []byte, w *Windows) bool {
	i := 0
	if whole := len(starts) / 64; Active() >= AVX512 {
		i = 64 * whole
		if !viewSpansAVX512(starts[:i], ends[:i], views[:i*viewSize], w.Low[:], w.High[:], w.Shift[:], w.First) {
			return false
		}
	}
	for ; i < len(starts); i++ {
		view := views[i*viewSize:][:viewSize]
		size, start := binary.LittleEndian.Uint32(view), uint32(i*viewSize+4)
		k, offset := binary.LittleEndian.Uint32(view[8:])-w.First, binary.LittleEndian.Uint32(view[12:])
		// The sign is set if the buffer has no window, or the string passes either end of it.
		outside := (15 - int64(k)) | (int64(offset) - int64(w.Low[k&15])) | (int64(w.High[k&15]) - int64(offset) - int64(size))
		long := (MaxInlineView - int64(size)) >> 63
		if outside&long < 0 {
			return false
		}
		start ^= (start ^ (offset + w.Shift[k&15])) & uint32(long)
		starts[i], ends[i] = int32(start), int32(start+size)
	}
	return true
}

// ViewsEqual sets bit i of dst if the two words of view i, under mask, equal
// value. It clears the other bits of the words that it touches.
func ViewsEqual(dst []uint64, views []byte, mask, value [2]uint64) {
	n, w := len(views)/viewSize, 0
	if Active() >= AVX512 {
		w = n / 64
		viewsEqualAVX512(dst[:w], views, mask[0], mask[1], value[0], value[1])
	}
	for ; 64*w < n; w++ {
		var word uint64
		for i := min(64*w+64, n) - 1; i >= 64*w; i-- {
			view := views[i*viewSize:][:viewSize]
			word = word<<1 | bitOf((binary.LittleEndian.Uint64(view)&mask[0]^value[0])|(binary.LittleEndian.Uint64(view[8:])&mask[1]^value[1]) == 0)
		}
		dst[w] = word
	}
}

// ViewsThatFit returns how many views, from the first on, each hold their string or
// point inside one of the buffers of the given sizes.
func ViewsThatFit(views []byte, sizes []int32) (n int) {
	if Active() >= AVX512 {
		n = viewsFitAVX512(views[:len(views)&^(16*viewSize-1)], sizes, int32(len(sizes))) / viewSize
	}
	if len(sizes) == 0 {
		sizes = []int32{0} // into which no view fits
	}
	for ; n < len(views)/viewSize; n++ {
		view := (*[viewSize]byte)(views[n*viewSize:])
		field := func(at int) int64 { return int64(int32(binary.LittleEndian.Uint32(view[at:]))) }
		// Short and long values mix unpredictably, so a mask takes the place of a
		// branch: it sends short ones to the first buffer, and excuses their bounds.
		size, offset := field(0), field(12)
		long := (MaxInlineView - size) >> 63
		buffer := field(8) & long
		if uint64(buffer) >= uint64(len(sizes)) || size|(offset|(int64(sizes[buffer])-offset-size))&long < 0 {
			break
		}
	}
	return n
}
