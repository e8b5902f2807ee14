package broadhead_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/ipcfile"
)

var filtering = query{Columns: []string{"s", "Name"}, Select: "s.b * 2 AS twice", Where: "s.a < 5"}

func manyBatches(t *testing.T, opts ...ipcfile.WriterOption) string {
	return save(t, "data.arrow", orders(t, slices.Repeat([]int{20}, 200)...), opts...)
}

// The allocator of open and TestMain fail these tests if a buffer or a goroutine is left.

func TestAScanCanBeCancelledOrDroppedAnywhere(t *testing.T) {
	f := open(t, manyBatches(t), broadhead.WithThreads(4))
	for _, stopAt := range []int{0, 1, 2, 30, 100} {
		for _, drop := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			r, err := f.Scan(ctx, filtering)
			must(t, err)
			for range stopAt {
				r.Next()
			}
			if !drop {
				if cancel(); r.Next() || !errors.Is(r.Err(), context.Canceled) {
					t.Errorf("cancelled after %d batches: got %v", stopAt, r.Err())
				}
			}
			r.Release()
			cancel()
		}
	}
}

func TestAFileThatChangesDuringAScan(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	want := text(open(t, manyBatches(t)).Scan(t.Context(), filtering))
	for name, c := range map[string]struct {
		change func(path string) error
		fails  bool
	}{
		"deleted":  {os.Remove, false},
		"replaced": {func(path string) error { return os.Rename(save(t, "other", orders(t, 5)), path) }, false},
		"shrunk":   {func(path string) error { return os.Truncate(path, 5000) }, true},
		"rewritten": {func(path string) error {
			return os.WriteFile(path, make([]byte, 4<<20), 0o600)
		}, true},
	} {
		for _, opts := range [][]ipcfile.WriterOption{nil, {ipcfile.OmitIndex()}, {ipcfile.AsStream()}} {
			path := manyBatches(t, opts...)
			r, err := open(t, path).Scan(t.Context(), filtering)
			must(t, c.change(path))
			if got := text(r, err); strings.HasPrefix(got, "error: ") != c.fails || !c.fails && got != want {
				t.Errorf("%s: got %.200s", name, got)
			}
		}
	}
}

func TestManyGoroutinesShareAFileAndAPlan(t *testing.T) {
	path := save(t, "data.arrow", orders(t, slices.Repeat([]int{20}, 30)...), ipcfile.OmitIndex())
	want := text(open(t, path).Scan(t.Context(), filtering))
	f, err := broadhead.Open(t.Context(), path)
	must(t, err)
	defer f.Close()
	plan, err := broadhead.Prepare(t.Context(), filtering, f)
	must(t, err)
	var group sync.WaitGroup
	for range 64 {
		group.Go(func() {
			expect(t, filtering, text(f.Scan(t.Context(), filtering)), want)
			expect(t, filtering, text(plan.Scan(t.Context()), nil), want)
		})
	}
	group.Wait()
}

// A reader that is exported through the C data interface is called like this.
func TestNextMayComeFromAnyLockedThread(t *testing.T) {
	r, err := open(t, save(t, "data.arrow", orders(t, 1, 1, 1))).Scan(t.Context(), query{})
	must(t, err)
	defer r.Release()
	for i := range 4 {
		more := make(chan bool)
		go func() {
			runtime.LockOSThread()
			more <- r.Next()
		}()
		if <-more != (i < 3) {
			t.Fatalf("call %d: %v", i, r.Err())
		}
	}
}

// counting is a reader that counts the batches taken from it.
type counting struct {
	array.RecordReader
	taken int
}

func (c *counting) Next() bool {
	c.taken++
	return c.RecordReader.Next()
}

// The next batch of a live stream may never come.
func TestApplyTakesNoBatchAfterItsLimit(t *testing.T) {
	batches := orders(t, slices.Repeat([]int{20}, 200)...)
	all, err := array.NewRecordReader(batches[0].Schema(), batches)
	must(t, err)
	input := &counting{RecordReader: all}
	q := query{Select: "id", Where: "id >= 3000", Limit: 1}
	expect(t, q, text(broadhead.Apply(t.Context(), input, q)), "id=[3000]")
	if input.taken != 151 {
		t.Errorf("took %d batches, of which 151 were needed", input.taken)
	}
}
