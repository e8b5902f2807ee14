package ipcfile

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/broadhead-go/broadhead/internal/fault"
)

// A crew lends goroutines to loops. A loop never waits for one, so loops may
// nest, and together they use no more than the crew has.
type crew struct{ idle atomic.Int64 }

// newCrew returns a crew that lets a loop run on size goroutines, counting the
// caller's own.
func newCrew(size int) *crew {
	c := new(crew)
	c.idle.Store(int64(size - 1))
	return c
}

func (c *crew) hire() bool {
	if c.idle.Add(-1) >= 0 {
		return true
	}
	c.idle.Add(1)
	return false
}

// each calls task for 0 to n-1, under [fault.Guard], and stops at the first error. A
// nil crew runs them in turn.
func (c *crew) each(ctx context.Context, n int, task func(i int) error) error {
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

type loop struct {
	crew    *crew
	n       int64
	task    func(i int) error
	next    atomic.Int64
	helpers sync.WaitGroup
	failure sync.Once
	err     error
}

func (l *loop) work(ctx context.Context) {
	err := fault.Guard(func() error {
		for i := l.next.Add(1); i <= l.n; i = l.next.Add(1) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if i < l.n && l.crew.hire() {
				l.helpers.Go(func() {
					defer l.crew.idle.Add(1)
					l.work(ctx)
				})
			}
			if err := l.task(int(i - 1)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		l.next.Store(l.n)
		l.failure.Do(func() { l.err = err })
	}
}
