//go:build unix

package simdtest

import (
	"runtime/debug"
	"testing"
	"unsafe"
)

var sink byte

func faults(p unsafe.Pointer) (faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { faulted = recover() != nil }()
	sink = *(*byte)(p)
	return false
}

func TestOneStrayByteFaults(t *testing.T) {
	for _, n := range []int{0, 1, 1024} {
		back := unsafe.Pointer(unsafe.SliceData(Guard(t, Back, make([]int32, n))))
		if !faults(unsafe.Add(back, 4*n)) {
			t.Errorf("the byte after %d elements is readable", n)
		}
		front := unsafe.Pointer(unsafe.SliceData(Guard(t, Front, make([]int32, n))))
		if !faults(unsafe.Add(front, -1)) {
			t.Errorf("the byte before %d elements is readable", n)
		}
	}
}
