package pool

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

// adviseHugePages asks for huge pages under the part of b that can have them.
// The first touch of small pages costs several times the copy that causes it.
func adviseHugePages(b []byte) {
	skip := int(-address(b) % hugePage)
	if whole := (len(b) - skip) / hugePage; whole > 0 {
		_ = unix.Madvise(b[skip:skip+whole*hugePage], unix.MADV_HUGEPAGE) // only advice
	}
}
