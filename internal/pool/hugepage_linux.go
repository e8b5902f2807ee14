package pool

import (
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const hasHugePages = true

// heapStep is the unit in which Go's runtime maps its heap.
const heapStep = 4 << 20

// lastAdvised is where the latest advice ended.
var lastAdvised atomic.Uintptr

// adviseHugePages asks for huge pages under b, whose first touch in small pages
// costs several times the copy that causes it. The advice covers the heap around
// b too, which is where the next chunks will be.
func adviseHugePages(b []byte) {
	start, end := address(b)&^(heapStep-1), (address(b)+uintptr(len(b))+heapStep-1)&^(heapStep-1)
	if lastAdvised.Swap(end) != end || end-start > heapStep {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // only advice
	}
}
