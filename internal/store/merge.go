package store

import (
	"context"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Cluster is one read that covers the spans from First up to Last, exclusive.
type Cluster struct {
	meta.Span
	First, Last int
}

// Merge appends the reads that cover spans, from number first on. A span joins
// the read before it if it starts within gap of it and keeps it within limit.
func Merge(reads []Cluster, spans []meta.Span, first int, gap, limit int64) []Cluster {
	for i := first; i < len(spans); {
		c := Cluster{Span: spans[i], First: i}
		for i++; i < len(spans); i++ {
			next := spans[i]
			if next.Offset < c.Offset || next.Offset > c.End()+gap || next.End()-c.Offset > limit {
				break
			}
			c.Size = max(c.Size, next.End()-c.Offset)
		}
		c.Last = i
		reads = append(reads, c)
	}
	return reads
}

// MergeGap returns the most unwanted bytes worth reading to save one read.
func (s *Store) MergeGap() int64 { return int64(s.costs.MergeGap) }

// scatteredGap is the gap for many small spans, which would otherwise drag in
// far more than they hold.
func (s *Store) scatteredGap() int64 { return min(s.MergeGap(), 16<<10) }

// ClusterSize returns how long a merged read may be. A local one is copied
// again, and so should fit the processor's cache.
func (s *Store) ClusterSize() int64 {
	if s.Slow() {
		return int64(s.costs.RequestSize)
	}
	return 256 << 10
}

// Gather fills dst with the bytes of spans that the caller has checked, one after
// another.
func (s *Store) Gather(ctx context.Context, dst []byte, spans []meta.Span) error {
	if s.memory != nil {
		copySpans(dst, s.memory.Bytes(), 0, spans)
		return nil
	}
	reads := Merge(nil, spans, 0, s.scatteredGap(), s.ClusterSize())
	targets := make([][]byte, len(reads))
	for i, c := range reads {
		targets[i], dst = dst, dst[meta.TotalSize(spans[c.First:c.Last]):]
	}
	return s.crew.If(s.Slow()).Each(ctx, len(reads), func(i int) error {
		c := reads[i]
		if c.Last-c.First == 1 {
			return s.Read(ctx, targets[i][:c.Size], c.Offset)
		}
		p, scratch, err := s.Borrow(ctx, c.Span)
		if err != nil {
			return err
		}
		defer scratch.Free()
		copySpans(targets[i], p, c.Offset, spans[c.First:c.Last])
		return nil
	})
}

// copySpans copies out of src, which holds the bytes from the given offset on.
func copySpans(dst, src []byte, offset int64, spans []meta.Span) {
	for _, part := range spans {
		dst = dst[copy(dst, src[part.Offset-offset:][:part.Size]):]
	}
}
