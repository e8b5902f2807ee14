package simd

// Offset is the type of Arrow's small and large offsets.
type Offset interface{ int32 | int64 }

// Integer is any integer of a fixed size.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Ascending reports whether no element of s is less than the one before it.
func Ascending[T Offset](s []T) bool {
	for i := 1; i < len(s); i++ {
		if s[i] < s[i-1] {
			return false
		}
	}
	return true
}

// MinMax returns the least and the greatest element of s, or zeros if it is
// empty.
func MinMax[T Integer](s []T) (lo, hi T) {
	if len(s) == 0 {
		return 0, 0
	}
	lo, hi = s[0], s[0]
	for _, x := range s {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}

// OffsetLengths sets dst[i] to offsets[i+1] - offsets[i].
func OffsetLengths[T Offset](dst, offsets []T) {
	offsets = offsets[:len(dst)+1]
	for i := range dst {
		dst[i] = offsets[i+1] - offsets[i]
	}
}

// RunningSum replaces each element of s by the sum of those up to it.
func RunningSum[T Offset](s []T) {
	var sum T
	for i, x := range s {
		sum += x
		s[i] = sum
	}
}
