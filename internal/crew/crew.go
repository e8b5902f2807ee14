// Package crew spreads the turns of a loop over a bounded number of goroutines.
package crew

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/broadhead-go/broadhead/internal/fault"
)

// A Crew lends goroutines to loops. A loop never waits for one, so loops may
// nest, and together they use no more than the crew has.
type Crew struct{ idle atomic.Int64 }

// New returns a crew that lets a loop run on size goroutines, counting the
// caller's own.
func New(size int) *Crew {
	c := new(Crew)
	c.idle.Store(int64(size - 1))
	return c
}

// If returns c if the work is heavy enough to be worth waking a thread, and
// otherwise nil.
func (c *Crew) If(heavy bool) *Crew {
	if !heavy {
		return nil
	}
	return c
}

// Each calls task for 0 to n-1, under [fault.Guard], until one fails or ctx ends.
// Of several errors it returns that of the lowest number, as a plain loop would.
// A nil crew is such a loop.
func (c *Crew) Each(ctx context.Context, n int, task func(i int) error) error {
	if c == nil || n <= 1 {
		return fault.Guard(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				if err = ctx.Err(); err == nil {
					err = task(i)
				}
			}
			return err
		})
	}
	l := &loop{crew: c, n: int64(n), task: task}
	l.work(ctx)
	l.helpers.Wait()
	return l.err
}

func (c *Crew) hire() bool {
	if c.idle.Add(-1) >= 0 {
		return true
	}
	c.idle.Add(1)
	return false
}

// A loop is one call of [Crew.Each].
type loop struct {
	crew    *Crew
	n       int64
	task    func(i int) error
	claimed atomic.Int64 // turns, which are taken in order
	helpers sync.WaitGroup

	mu       sync.Mutex
	err      error
	failedAt int64
}

// work takes turns until none is left, and hires a helper while there are more.
func (l *loop) work(ctx context.Context) {
	var turn int64
	err := fault.Guard(func() error {
		for turn = l.claimed.Add(1) - 1; turn < l.n; turn = l.claimed.Add(1) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if turn+1 < l.n && l.crew.hire() {
				l.helpers.Go(func() {
					defer l.crew.idle.Add(1)
					l.work(ctx)
				})
			}
			if err := l.task(int(turn)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		l.fail(turn, err)
	}
}

func (l *loop) fail(turn int64, err error) {
	l.claimed.Store(l.n)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil || turn < l.failedAt {
		l.err, l.failedAt = err, turn
	}
}
