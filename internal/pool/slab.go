package pool

import "sync"

// A new process spends more time on the first touch of small pages than on
// filling them, so its first chunks are cut from slabs of huge pages. One live
// chunk keeps its whole slab, which is why only so many are ever made. Later chunks
// make do with advice, which comes too late for a page that is partly in use.
const (
	slabSize = 8 << 20
	maxSlabs = 4

	// slabsFrom spares a process that needs little memory its first huge page.
	slabsFrom = 512 << 10

	// Smaller chunks share pages anyway, and larger ones get their own huge pages.
	minSlabChunk, maxSlabChunk = 4 << 10, 2 * hugePage
)

var slabs slabCutter

type slabCutter struct {
	mu    sync.Mutex
	asked int // bytes, up to slabsFrom
	made  int
	rest  []byte // of the latest slab
}

// cut returns size bytes of a slab, or nil if they should come from elsewhere.
func (s *slabCutter) cut(size int) []byte {
	if !hasHugePages || size < minSlabChunk {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked = min(s.asked+size, slabsFrom); s.asked < slabsFrom || size > maxSlabChunk {
		return nil
	}
	if len(s.rest) < size {
		if s.rest = nil; s.made == maxSlabs {
			return nil
		}
		s.made++
		slab := make([]byte, slabSize+hugePage)
		s.rest = slab[-address(slab)%hugePage:][:slabSize]
		adviseHugePages(s.rest)
	}
	b := s.rest[:size:size]
	s.rest = s.rest[size:]
	return b
}

// waiting reports whether the process has yet to need enough memory for huge pages.
func (s *slabCutter) waiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked < slabsFrom
}
