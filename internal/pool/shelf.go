package pool

import (
	"runtime"
	"sync"
	"time"
)

const (
	// maxIdleBytes bounds the large chunks that wait for reuse.
	maxIdleBytes = 1<<31 - 1

	// idlePeriod is the longest that a generation of idle chunks lasts.
	idlePeriod = 5 * time.Second

	// classReach is how many classes up a request looks before it allocates.
	// Results of nearly one size often fall on both sides of a class's edge.
	classReach = 2
)

// A shelf keeps large idle chunks in two generations. Each garbage collection,
// or idlePeriod without one, drops the old generation and makes the young one
// old. So chunks in steady use stay, and those of a burst go soon after it.
type shelf struct {
	mu         sync.Mutex
	young, old generation
	epoch      int         // counts the generations that have passed
	timer      *time.Timer // set while the end of this epoch is scheduled
}

type generation struct {
	chunks [numClasses + classReach][]*chunk
	bytes  int
}

func (g *generation) take(class int) *chunk {
	for i := class; i <= class+classReach; i++ {
		if last := len(g.chunks[i]) - 1; last >= 0 {
			c := g.chunks[i][last]
			g.chunks[i][last] = nil
			g.chunks[i] = g.chunks[i][:last]
			g.bytes -= len(c.bytes)
			return c
		}
	}
	return nil
}

// take returns an idle chunk of at least the given class, or nil.
func (s *shelf) take(class int) *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.young.take(class); c != nil {
		return c
	}
	return s.old.take(class)
}

func (s *shelf) put(c *chunk) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(c.bytes) > maxIdleBytes-s.young.bytes-s.old.bytes {
		return
	}
	s.young.chunks[c.class] = append(s.young.chunks[c.class], c)
	s.young.bytes += len(c.bytes)
	if s.timer == nil {
		s.scheduleAging()
	}
}

// scheduleAging has the timer and the next collection race to end this epoch.
func (s *shelf) scheduleAging() {
	epoch := s.epoch
	s.timer = time.AfterFunc(idlePeriod, func() { s.age(epoch) })
	runtime.AddCleanup(new(*byte), s.age, epoch)
}

func (s *shelf) age(epoch int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if epoch != s.epoch {
		return
	}
	s.epoch++
	s.timer.Stop()
	s.old, s.young, s.timer = s.young, generation{}, nil
	if s.old.bytes > 0 {
		s.scheduleAging()
	}
}
