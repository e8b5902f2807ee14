// Package fault lets code touch a mapped file that may shrink under it.
package fault

import (
	"errors"
	"runtime/debug"
)

// Err is what [Guard] makes of a fault.
var Err = errors.New("the file shrank or became unreadable while it was being read")

// Guard runs f, and turns a fault in a memory mapping into an error. It covers
// only the calling goroutine.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			if _, isFault := p.(interface{ Addr() uintptr }); !isFault {
				panic(p)
			}
			err = Err
		}
	}()
	return f()
}
