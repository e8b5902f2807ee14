package ipcfile

import (
	"cmp"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/crew"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
)

const (
	// Up to fewBuffers, local reads merge only across padding, so that no byte
	// of another field is read.
	fewBuffers = 64
	maxPadding = 7
	// A local buffer of directSize is read straight into its place, since a
	// read costs less than copying it again.
	directSize = 8 << 10
	// Buffers up to smallSize share a slab that the collector frees. Counting
	// references to each would cost more than its bytes do.
	smallSize = 512
	// The stored bytes that are worth waking another thread for.
	heavyCopy, heavyDecompression = 1 << 20, 64 << 10
	// Buffers may overlap, but not so that a small file fills memory.
	maxOverlap, overlapAllowance = 16, 64 << 20
)

// A loader brings some of a group's buffers into memory.
type loader struct {
	*groupReader
	wanted   []int32 // numbers of buffers
	spans    []span  // their places in the store
	clusters []cluster
}

var loaders sync.Pool

// load fills g.data with the buffers of the nodes from first up to end,
// decompressed and aligned.
func (g *groupReader) load(first, end int) error {
	l, ok := loaders.Get().(*loader)
	if !ok {
		l = new(loader)
	}
	l.groupReader, l.wanted = g, l.wanted[:0]
	for i := g.entries[first].first; i < g.entries[end].first; i++ {
		if g.buffers[i].Size > 0 {
			l.wanted = append(l.wanted, int32(i))
		}
	}
	l.dropShared()
	err := l.loadWanted()
	l.groupReader = nil
	loaders.Put(l)
	return err
}

func (l *loader) loadWanted() error {
	m := l.message
	byOffset := func(a, b int32) int { return cmp.Compare(l.buffers[a].Offset, l.buffers[b].Offset) }
	if !slices.IsSortedFunc(l.wanted, byOffset) {
		slices.SortFunc(l.wanted, byOffset)
	}
	l.spans = l.spans[:0]
	for _, i := range l.wanted {
		l.spans = append(l.spans, span{Offset: m.bodyOffset + l.buffers[i].Offset, Size: l.buffers[i].Size})
	}
	total := sizeOf(l.spans)
	if loaded := l.loaded.Add(total); loaded > maxOverlap*m.BodySize+overlapAllowance {
		return meta.Corruptf("its buffers overlap: they take %d bytes of a body of %d", loaded, m.BodySize)
	}
	heavy := total >= heavyCopy || m.Compression != meta.NoCompression && total >= heavyDecompression
	l.planReads()
	var hands *crew.Crew
	if heavy || m.body.Slow() {
		hands = l.crew()
	}
	return hands.Each(l.ctx, len(l.clusters), func(i int) error { return l.loadCluster(l.clusters[i]) })
}

// dropShared serves the wanted buffers that need no copy, because the body is mapped
// by request or came from a pipe, and leaves the rest wanted.
func (l *loader) dropShared() {
	m := l.message
	if m.Compression != meta.NoCompression || l.lasting || l.bigEndian() {
		return
	}
	whole, least := m.body.memory, int64(0)
	switch {
	case l.r.pipe != nil && !l.all:
		least = m.BodySize / 8 // a small column should not pin a large body
	case l.r.pipe != nil:
	case m.body != l.r.data:
		return
	default:
		if whole = l.r.retainMapping(); whole == nil {
			return
		}
		defer whole.Release()
	}
	rest := l.wanted[:0]
	for _, i := range l.wanted {
		s := l.buffers[i]
		if offset := m.bodyOffset + s.Offset; offset%8 == 0 && s.Size >= least {
			l.data[i] = memory.SliceBuffer(whole, int(offset), int(s.Size))
		} else {
			rest = append(rest, i)
		}
	}
	l.wanted = rest
}

// retainMapping returns the mapping that results may point into, or nil.
func (r *Reader) retainMapping() *memory.Buffer {
	if !r.mapping {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mapped != nil {
		r.mapped.Retain()
	}
	return r.mapped
}

// planReads merges l.spans into l.clusters.
func (l *loader) planReads() {
	body := l.message.body
	gap, limit := int64(body.hints.MergeGap), body.clusterSize()
	if l.clusters = l.clusters[:0]; body.Slow() {
		l.clusters = merge(l.clusters, l.spans, gap, limit)
		return
	}
	if len(l.buffers) <= fewBuffers {
		gap = maxPadding
	}
	if l.message.Compression != meta.NoCompression {
		limit = heavyDecompression / 2
	}
	for start := 0; start < len(l.spans); {
		end := start + 1
		for end < len(l.spans) && l.spans[start].Size < directSize && l.spans[end].Size < directSize {
			end++
		}
		merged := len(l.clusters)
		l.clusters = merge(l.clusters, l.spans[start:end], gap, limit)
		for i := range l.clusters[merged:] {
			l.clusters[merged+i].first += start
			l.clusters[merged+i].end += start
		}
		start = end
	}
}

func (l *loader) loadCluster(c cluster) error {
	m, wanted, spans := l.message, l.wanted[c.first:c.end], l.spans[c.first:c.end]
	if len(wanted) == 1 && c.Size > smallSize && m.Compression == meta.NoCompression {
		block := pool.Get(l.mem, int(c.Size))
		err := m.body.read(l.ctx, block.Bytes, c.Offset)
		l.data[wanted[0]] = block.Buffer()
		return err
	}
	raw, scratch, err := m.body.borrow(l.ctx, c.span)
	if err != nil {
		return err
	}
	defer scratch.Free()
	stored := func(i int) []byte { return raw[spans[i].Offset-c.Offset:][:spans[i].Size] }
	if m.Compression == meta.NoCompression {
		out := newBufferMaker(l.mem, spans)
		for i, slot := range wanted {
			l.data[slot] = out.copy(stored(i))
		}
		return nil
	}
	// A remote cluster is long, and its buffers are worth spreading over threads.
	var hands *crew.Crew
	if m.body.Slow() && c.Size >= heavyDecompression {
		hands = l.r.crew
	}
	return hands.Each(l.ctx, len(wanted), func(i int) (err error) {
		if l.data[wanted[i]], err = l.decompress(stored(i)); err != nil {
			return bufferError{err, int(wanted[i])}
		}
		return nil
	})
}

// A bufferError is a fault in one of a group's buffers.
type bufferError struct {
	error
	buffer int
}

func (e bufferError) Unwrap() error { return e.error }

// A bufferMaker copies bytes into buffers. Without an allocator of the caller's,
// small ones are cut from slabs.
type bufferMaker struct {
	mem     memory.Allocator
	bytes   []byte
	buffers []memory.Buffer
}

// smallAlignment suits every type, up to decimals that C reads as 128-bit words.
const smallAlignment = 16

func alignSmall(size int) int { return (size + smallAlignment - 1) &^ (smallAlignment - 1) }

func newBufferMaker(mem memory.Allocator, spans []span) bufferMaker {
	var count, size int
	for _, s := range spans {
		if s.Size <= smallSize && mem == nil {
			count, size = count+1, size+alignSmall(int(s.Size))
		}
	}
	return bufferMaker{mem, make([]byte, size), newSlab[memory.Buffer](count)}
}

func (m *bufferMaker) copy(p []byte) *memory.Buffer {
	if len(p) > smallSize || m.mem != nil {
		block := pool.Get(m.mem, len(p))
		copy(block.Bytes, p)
		return block.Buffer()
	}
	buffer := &m.buffers[0]
	buffer.Reset(m.bytes[:copy(m.bytes, p):len(p)])
	m.buffers, m.bytes = m.buffers[1:], m.bytes[alignSmall(len(p)):]
	return buffer
}

// newSlab is make for values that will be read before they are written. Reading
// a fresh page first would fault it twice.
func newSlab[T any](n int) []T {
	slab := make([]T, n)
	clear(slab)
	return slab
}
