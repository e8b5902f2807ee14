package ipcfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/crew"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
)

type span = meta.Span

// A store is bytes that can be read at any offset: a file, a remote object or
// memory. It hides what reads cost, and caches metadata.
type store struct {
	size  int64
	hints Hints
	crew  *crew.Crew    // for reads in parallel
	count *atomic.Int64 // of the bytes read

	// One of these holds the bytes.
	memory *memory.Buffer
	at     io.ReaderAt
	source Source

	file     *localFile    // set if at is a regular file
	requests chan struct{} // bounds those in flight to source
	cache    cache
}

// A read from the page cache costs as much as copying 6 KiB more, and one of
// 512 KiB is long enough to be worth another thread.
const (
	localMergeGap    = 6 << 10
	localRequestSize = 512 << 10
)

func newMemoryStore(data *memory.Buffer) *store {
	return &store{size: int64(data.Len()), memory: data}
}

func (r *Reader) newLocalStore(at io.ReaderAt, size int64) *store {
	return &store{
		size: size, at: at, crew: r.crew, count: &r.bytesRead,
		hints: Hints{MergeGap: localMergeGap, RequestSize: localRequestSize, Parallel: r.threads},
		cache: cache{limit: localCacheSize},
	}
}

// tailSize holds the whole footer of a file of about a thousand fields.
const tailSize = 64 << 10

// newRemoteStore makes the first request to source.
func (r *Reader) newRemoteStore(ctx context.Context, source Source) (*store, error) {
	tail, size, err := source.Tail(ctx, tailSize)
	if err != nil {
		return nil, err
	}
	if int64(len(tail)) != min(size, tailSize) {
		return nil, fmt.Errorf("the source gave %d bytes as the last %d of %d", len(tail), tailSize, size)
	}
	hints := source.Hints()
	hints.MergeGap = cmp.Or(max(hints.MergeGap, 0), 128<<10)
	hints.RequestSize = cmp.Or(max(hints.RequestSize, 0), 8<<20)
	hints.Parallel = cmp.Or(max(hints.Parallel, 0), 32)
	s := &store{
		size: size, source: source, hints: hints, crew: crew.New(hints.Parallel), count: &r.bytesRead,
		requests: make(chan struct{}, hints.Parallel), cache: cache{limit: remoteCacheSize},
	}
	s.count.Add(int64(len(tail)))
	s.cache.add(size-int64(len(tail)), tail)
	return s, nil
}

// Slow reports whether each read is a round trip.
func (s *store) Slow() bool { return s.source != nil }

func (s *store) close() error {
	s.cache.clear()
	switch {
	case s.file != nil:
		return s.file.close()
	case s.source != nil:
		return s.source.Close()
	}
	return nil
}

// read fills p from offset, a range that the caller has checked.
func (s *store) read(ctx context.Context, p []byte, offset int64) error {
	switch step := s.hints.RequestSize; {
	case s.memory != nil:
		copy(p, s.memory.Bytes()[offset:])
		return nil
	case len(p) <= step:
		return s.request(ctx, p, offset)
	default:
		return s.crew.Each(ctx, (len(p)+step-1)/step, func(i int) error {
			return s.request(ctx, p[i*step:min(len(p), (i+1)*step)], offset+int64(i*step))
		})
	}
}

func (s *store) request(ctx context.Context, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	if s.source == nil {
		n, err := s.at.ReadAt(p, offset)
		s.count.Add(int64(n))
		switch {
		case n == len(p):
			return nil
		case err == nil || errors.Is(err, io.EOF):
			return fmt.Errorf("the file was truncated while it was being read: it had %d bytes, and now has at most %d",
				s.size, offset+int64(n))
		}
		return err
	}
	if start, cached := s.cache.find(span{Offset: offset, Size: int64(len(p))}); cached != nil {
		copy(p, cached[offset-start:])
		return nil
	}
	select {
	case s.requests <- struct{}{}:
		defer func() { <-s.requests }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s.count.Add(int64(len(p)))
	return s.source.ReadAt(ctx, p, offset)
}

// borrow returns the bytes of a span, and the scratch block to free after use.
func (s *store) borrow(ctx context.Context, want span) ([]byte, pool.Block, error) {
	if s.memory != nil {
		return s.memory.Bytes()[want.Offset:want.End():want.End()], pool.Block{}, nil
	}
	block := pool.Get(nil, int(want.Size))
	if err := s.read(ctx, block.Bytes, want.Offset); err != nil {
		block.Free()
		return nil, pool.Block{}, err
	}
	return block.Bytes, block, nil
}

// clamp returns the part of a span that the store has.
func (s *store) clamp(want span) span {
	start := min(max(want.Offset, 0), s.size)
	return span{Offset: start, Size: max(min(want.End(), s.size)-start, 0)}
}

// window returns bytes that cover need, and the offset at which they start. If
// the cache lacks them it reads all of wide, which contains need.
func (s *store) window(ctx context.Context, need, wide span, keep bool) (int64, []byte, error) {
	if !need.Within(s.size) {
		return 0, nil, meta.Corruptf("it has %d bytes, but refers to %d at offset %d", s.size, need.Size, need.Offset)
	}
	if s.memory != nil {
		return 0, s.memory.Bytes(), nil
	}
	if start, cached := s.cache.find(need); cached != nil {
		return start, cached, nil
	}
	wide = s.clamp(wide)
	p := make([]byte, wide.Size)
	if err := s.read(ctx, p, wide.Offset); err != nil {
		return 0, nil, err
	}
	if keep {
		s.cache.add(wide.Offset, p)
	}
	return wide.Offset, p, nil
}

// Bytes returns the bytes of a span of metadata.
func (s *store) Bytes(ctx context.Context, want span) ([]byte, error) {
	return s.bytesWithin(ctx, want, want)
}

// bytesWithin is Bytes for a caller who expects to need more of wide.
func (s *store) bytesWithin(ctx context.Context, want, wide span) ([]byte, error) {
	start, p, err := s.window(ctx, want, wide, true)
	if err != nil {
		return nil, err
	}
	return p[want.Offset-start:][:want.Size], nil
}

// prefetchGap keeps guesses at metadata from dragging in much else.
const prefetchGap = 16 << 10

// Prefetch brings spans of metadata into the cache in one round trip. It may
// reorder spans. A failure shows when the bytes are asked for.
func (s *store) Prefetch(ctx context.Context, spans []span) {
	missing := spans[:0]
	for _, want := range spans {
		if want = s.clamp(want); want.Size > 0 {
			if _, cached := s.cache.find(want); cached == nil {
				missing = append(missing, want)
			}
		}
	}
	slices.SortFunc(missing, func(a, b span) int { return cmp.Compare(a.Offset, b.Offset) })
	reads := merge(nil, missing, int64(min(s.hints.MergeGap, prefetchGap)), int64(s.hints.RequestSize))
	_ = s.crew.Each(ctx, len(reads), func(i int) error {
		_, err := s.Bytes(ctx, reads[i].span)
		return err
	})
}

// A cluster is one read that covers the spans from first up to end.
type cluster struct {
	span
	first, end int
}

// merge appends the reads that cover spans. A span joins the read before it if
// it starts within gap of it and keeps it within limit.
func merge(reads []cluster, spans []span, gap, limit int64) []cluster {
	for i := 0; i < len(spans); {
		c := cluster{span: spans[i], first: i}
		for i++; i < len(spans); i++ {
			next := spans[i]
			if next.Offset < c.Offset || next.Offset > c.End()+gap || next.End()-c.Offset > limit {
				break
			}
			c.Size = max(c.Size, next.End()-c.Offset)
		}
		c.end = i
		reads = append(reads, c)
	}
	return reads
}

// gather fills dst with the bytes of spans, one after another.
func (s *store) gather(ctx context.Context, dst []byte, spans []span) error {
	reads := merge(nil, spans, int64(min(s.hints.MergeGap, prefetchGap)), s.clusterSize())
	targets := make([][]byte, len(reads))
	for i, c := range reads {
		targets[i] = dst
		for _, part := range spans[c.first:c.end] {
			dst = dst[part.Size:]
		}
	}
	return s.crewIf(false).Each(ctx, len(reads), func(i int) error {
		c, dst := reads[i], targets[i]
		if c.end-c.first == 1 {
			return s.read(ctx, dst[:c.Size], c.Offset)
		}
		p, scratch, err := s.borrow(ctx, c.span)
		if err != nil {
			return err
		}
		defer scratch.Free()
		for _, part := range spans[c.first:c.end] {
			dst = dst[copy(dst, p[part.Offset-c.Offset:][:part.Size]):]
		}
		return nil
	})
}

// clusterSize returns how long a merged read may be. A local one is copied
// again, and so should fit the processor's cache.
func (s *store) clusterSize() int64 {
	if s.Slow() {
		return int64(s.hints.RequestSize)
	}
	return 256 << 10
}

// crewIf returns a crew for reads that are slow or heavy, and otherwise nil.
func (s *store) crewIf(heavy bool) *crew.Crew {
	if heavy || s.Slow() {
		return s.crew
	}
	return nil
}
