package pool

import "golang.org/x/sys/unix"

const hasHugePages = true

// adviseHugePages asks for huge pages under the part of b that can have them, and
// returns that part. The first touch of small pages costs several times the copy
// that causes it.
func adviseHugePages(b []byte) []byte {
	skip := int(-address(b) % hugePage)
	whole := (len(b) - skip) / hugePage
	if whole <= 0 {
		return nil
	}
	b = b[skip : skip+whole*hugePage]
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only advice
	return b
}
