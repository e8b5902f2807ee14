package broadhead_test

import (
	"flag"
	"os"
	"runtime"
	"testing"
)

var opens = flag.Int("opens", 5000, "how often TestRepeatedUseKeepsMemoryFlat opens and filters a file")

func TestRepeatedUseKeepsMemoryFlat(t *testing.T) {
	path := save(t, "data.arrow", orders(t, 32, 32))
	use := func(times int) (heap int64, descriptors int) {
		for range times {
			drain(t, path, filtering)
		}
		entries, _ := os.ReadDir("/proc/self/fd") // only Linux has it
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc), len(entries)
	}
	heap, descriptors := use(100)
	heapAfter, descriptorsAfter := use(*opens)
	t.Logf("the heap went from %d to %d bytes in %d opens", heap, heapAfter, *opens)
	if heapAfter > heap+1<<20 || descriptorsAfter > descriptors {
		t.Errorf("the heap grew by %d bytes, and the descriptors by %d", heapAfter-heap, descriptorsAfter-descriptors)
	}
}
