package ipcfile

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A readAhead serves a long series of small messages from few large reads. Each
// would otherwise take several reads, which cost more than all its bytes do.
type readAhead struct {
	small  int // how many messages in a row have been
	place  span
	window *store // the bytes at place
}

// smallSeries is how many small messages make a series. Until then, nothing is
// read that was not asked for.
const smallSeries = 32

// note is told where the next message is, or is likely to be, and reads on from
// there if that pays. It leaves the bytes in the store's cache too.
func (a *readAhead) note(ctx context.Context, s *store, next span) error {
	small, size := int64(8<<10), int64(localCacheSize/2)
	if s.Slow() {
		small, size = 64<<10, 4<<20
	}
	if next = s.clamp(next); next.Size > small || s.memory != nil {
		a.small = 0
		return nil
	}
	if a.small++; a.small <= smallSeries || a.holds(next) {
		return nil
	}
	start, bytes, err := s.window(ctx, next, span{Offset: next.Offset, Size: size}, true)
	if err != nil {
		return err
	}
	a.place, a.window = span{Offset: start, Size: int64(len(bytes))}, newMemoryStore(memory.NewBufferBytes(bytes))
	return s.unchanged()
}

func (a *readAhead) holds(s span) bool {
	return a.window != nil && s.Offset >= a.place.Offset && s.End() <= a.place.End()
}

// serve makes a message read from the window, if that holds its body.
func (a *readAhead) serve(m *message) {
	if m.head == m.body && a.holds(m.headerPlace) {
		m.head, m.headerPlace.Offset = a.window, m.headerPlace.Offset-a.place.Offset
	}
	if a.holds(span{Offset: m.bodyOffset, Size: m.BodySize}) {
		m.body, m.bodyOffset = a.window, m.bodyOffset-a.place.Offset
	}
}
