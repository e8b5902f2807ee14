package pool

import "sync"

// A new process spends more time on the first touch of small pages than on
// filling them, so its first chunks are cut from slabs of huge pages. One live
// chunk keeps its whole slab, which is why only so many are ever made.
const (
	slabSize = 8 << 20
	maxSlabs = 8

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
	if !hasHugePages || size < minSlabChunk || size > maxSlabChunk {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked = min(s.asked+size, slabsFrom); s.asked < slabsFrom {
		return nil
	}
	if len(s.rest) < size {
		if s.rest = nil; s.made == maxSlabs {
			return nil
		}
		s.made++
		s.rest = adviseHugePages(make([]byte, slabSize+hugePage))
	}
	b := s.rest[:size:size]
	s.rest = s.rest[size:]
	return b
}
