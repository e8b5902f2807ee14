package pool

import "strings"

// Strings makes many short strings out of few allocations. The zero value is ready
// for use.
type Strings struct{ chunk strings.Builder }

// Copy returns b as a string, which keeps up to 16 KiB of its neighbours alive.
func (s *Strings) Copy(b []byte) string {
	const largest = 16 << 10
	if s.chunk.Cap()-s.chunk.Len() < len(b) {
		size := max(len(b), min(2*s.chunk.Cap(), largest))
		s.chunk.Reset()
		s.chunk.Grow(size)
	}
	start := s.chunk.Len()
	s.chunk.Write(b)
	return s.chunk.String()[start:]
}
