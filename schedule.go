package broadhead

import (
	"context"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/ipcfile"
)

const (
	// jobTime is the work that makes waking another thread worth its cost. A scan
	// stays on the caller's goroutine until it has taken this long, and then
	// hands out about this much at a time.
	jobTime = 200 * time.Microsecond

	// These bound a job when batches turn out to be costlier than those before.
	maxJobTasks = 64
	maxJobRows  = 1 << 16
)

// A job is some neighbouring tasks for one thread.
type job struct {
	tasks []task
	out   []arrow.RecordBatch
	err   error // follows out
	took  time.Duration
	done  chan struct{}
}

// A scheduler runs the tasks of a scan, a bounded number ahead of the caller, and
// returns their results in order. Tasks are drawn only within next, so an input
// is never touched behind the caller's back.
type scheduler struct {
	ctx      context.Context
	cancel   context.CancelFunc
	executor *executor

	walk    walk
	drained bool

	threads int
	eager   bool          // whether to hand out jobs from the start
	spent   time.Duration // on all tasks so far
	perTask time.Duration // in the latest job

	ahead   []*job // handed out, oldest first
	queue   chan *job
	started int // workers
	workers sync.WaitGroup
}

func (s *scheduler) init(ctx context.Context, e *executor) {
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.executor, s.threads = e, e.options.threads
	s.walk = newWalk(e.Plan)
	for _, b := range e.bindings {
		switch kind, concurrency := b.source.access(); kind {
		case ipcfile.AccessSequential:
			// Waiting for a later batch would hold back this one's result.
			s.threads = 1
			return
		case ipcfile.AccessRemote:
			// With a limit, the first batch may be all that is needed.
			s.threads, s.eager = max(s.threads, concurrency), e.request.Limit == 0
		}
	}
}

// next returns the next job, finished, or nil after the last.
func (s *scheduler) next() *job {
	var j *job
	if s.threads == 1 || !s.eager && s.spent < jobTime {
		if j = s.draw(1); j != nil {
			s.run(j)
		}
	} else {
		j = s.await()
	}
	if j != nil && len(j.tasks) > 0 {
		s.spent += j.took
		s.perTask = j.took / time.Duration(len(j.tasks))
	}
	return j
}

// await tops up the jobs that are handed out, and waits for the oldest.
func (s *scheduler) await() *job {
	size, window := 1, s.threads+1
	if s.perTask > 0 && s.perTask < jobTime {
		// Quick jobs are small too, and need a longer queue to keep threads busy.
		size, window = min(int(jobTime/s.perTask), maxJobTasks), 2*s.threads
	}
	for len(s.ahead) < window {
		j := s.draw(size)
		if j == nil {
			break
		}
		s.handOut(j)
	}
	if len(s.ahead) == 0 {
		return nil
	}
	j := s.ahead[0]
	s.ahead[0], s.ahead = nil, s.ahead[1:]
	<-j.done
	return j
}

// draw makes a job of up to size tasks, or returns nil if none is left.
func (s *scheduler) draw(size int) *job {
	j := &job{}
	for rows := int64(0); !s.drained && len(j.tasks) < size && rows < maxJobRows; {
		t, err := s.walk.next(s.ctx)
		if s.drained, j.err = t.batch == nil, err; !s.drained {
			j.tasks = append(j.tasks, t)
			rows += t.to - t.from
		}
	}
	if j.tasks == nil && j.err == nil {
		return nil
	}
	return j
}

func (s *scheduler) handOut(j *job) {
	if s.queue == nil {
		s.queue = make(chan *job, 2*s.threads)
	}
	if s.started < s.threads {
		s.started++
		s.workers.Go(func() {
			for j := range s.queue {
				s.run(j)
				close(j.done)
			}
		})
	}
	j.done = make(chan struct{})
	s.ahead = append(s.ahead, j)
	s.queue <- j
}

func (s *scheduler) run(j *job) {
	start := time.Now()
	err := s.ctx.Err()
	for _, t := range j.tasks {
		if err == nil {
			j.out, err = s.executor.execute(s.ctx, j.out, t)
		}
		t.batch.Release()
	}
	if err != nil {
		j.err = err
	}
	j.took = time.Since(start)
}

// stop ends all work and drops its results. It must be called exactly once.
func (s *scheduler) stop() {
	s.cancel()
	if s.queue != nil {
		close(s.queue)
		s.workers.Wait()
	}
	for _, j := range s.ahead {
		release(j.out)
	}
	s.ahead = nil
}
