package ipcfile_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/broadhead-go/broadhead/ipcfile"
)

type requestLog struct {
	delay  time.Duration
	bytes  atomic.Int64
	opened atomic.Int64 // sidecars, less all sources closed
}

// A slowSource is an object in memory, with a delay on each request.
type slowSource struct {
	content, sidecar []byte
	log              *requestLog
}

func (s *slowSource) Name() string         { return "remote" }
func (s *slowSource) Stamp() string        { return "v1" }
func (s *slowSource) Hints() ipcfile.Hints { return ipcfile.Hints{} }

func (s *slowSource) Close() error {
	s.log.opened.Add(-1)
	return nil
}

func (s *slowSource) Sidecar() (ipcfile.Source, error) {
	s.log.opened.Add(1)
	return &slowSource{content: s.sidecar, log: s.log}, nil
}

func (s *slowSource) Tail(ctx context.Context, n int) ([]byte, int64, error) {
	tail := make([]byte, min(n, len(s.content)))
	if err := s.ReadAt(ctx, tail, int64(len(s.content)-len(tail))); err != nil || s.content != nil {
		return tail, int64(len(s.content)), err
	}
	return nil, 0, fs.ErrNotExist
}

func (s *slowSource) ReadAt(ctx context.Context, p []byte, offset int64) error {
	time.Sleep(s.log.delay)
	s.log.bytes.Add(int64(copy(p, s.content[offset:][:len(p)])))
	return ctx.Err()
}

func TestManyPositionsTakeTheRoundTripsOfOne(t *testing.T) {
	content := encoded(twice(numbered(100_000)))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		r := ok(ipcfile.OpenSource(t.Context(), &slowSource{content: content, log: &requestLog{delay: time.Second}}))
		defer r.Close()
		positions := []int{90_000, 7, 40_000, 7, 60_000, 20_000}
		for i, field := range ok(r.Root().ChildrenAt(t.Context(), positions)) {
			assertSame(t, field.Name(), fmt.Sprint("f", positions[i]))
		}
		if trips := time.Since(start) / time.Second; trips > 5 {
			t.Errorf("took %d round trips", trips)
		}
	})
}

func TestRoundTrips(t *testing.T) {
	batches := twice(numbered(100_000))
	plain, sidecar := encoded(batches, ipcfile.OmitIndex()), saved(t, nil)
	succeed(ok(ipcfile.OpenSource(t.Context(), &slowSource{content: plain, log: new(requestLog)})).WriteSidecar(t.Context(), sidecar))
	for name, source := range map[string]slowSource{
		"embedded": {content: encoded(batches)},
		"sidecar":  {content: plain, sidecar: ok(os.ReadFile(sidecar))},
	} {
		for _, count := range []int{1, 10} {
			// The clock of synctest advances only when every goroutine waits.
			synctest.Test(t, func(t *testing.T) {
				source.log = &requestLog{delay: time.Second}
				start := time.Now()
				r := ok(ipcfile.OpenSource(t.Context(), &source))
				var names []string
				for i := range count {
					names = append(names, fmt.Sprint("f", 50_000+i*4000))
				}
				p := ok(projectNames(r, names...))
				var reads sync.WaitGroup
				for b, err := range r.Batches(t.Context(), 0) {
					reads.Go(func() {
						if got := ok(ok(b, err).Read(t.Context(), p)).Column(0).ValueStr(0); got != "50000" {
							t.Errorf("read %s", got)
						}
					})
				}
				reads.Wait()
				trips, bytes := int(time.Since(start)/time.Second), source.log.bytes.Load()
				if trips > 6+count/10 || count == 1 && bytes > 512<<10 {
					t.Errorf("%s: %d columns took %d round trips and %d bytes", name, count, trips, bytes)
				}
				succeed(r.Close())
				assertSame(t, source.log.opened.Load(), int64(-1))
			})
		}
	}
}
