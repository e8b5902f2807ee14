package pool

import "unsafe"

// As views b as values of T, which must hold no pointers. Length and capacity
// are both rounded down to whole values.
func As[T any](b []byte) []T {
	var value T
	size := int(unsafe.Sizeof(value))
	if cap(b) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), cap(b)/size)[:len(b)/size]
}

// Bytes views s as bytes, keeping its capacity. T must hold no pointers.
func Bytes[T any](s []T) []byte {
	var value T
	size := int(unsafe.Sizeof(value))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*size)[:len(s)*size]
}

// String views b as a string, which is valid for as long as b does not change.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Offset returns where part starts in whole, if all of it lies there.
func Offset(whole, part []byte) (offset int, inside bool) {
	distance := address(part) - address(whole) // wraps around if part comes first
	return int(distance), len(part) <= len(whole) && distance <= uintptr(len(whole)-len(part))
}
