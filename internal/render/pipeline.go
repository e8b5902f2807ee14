package render

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/simd"
)

const (
	// blockBytes is the text aimed at per block: enough to hide the hand-over
	// and the system call, and still in the L2 cache when the kernel copies it.
	blockBytes = 256 << 10
	// spillBytes bounds the text that a thread holds when rows prove far longer
	// than those before them. It leaves room for a row of a million numbers.
	spillBytes = 32 << 20
	// guessedCellBytes sizes the first blocks, before any row has been measured.
	guessedCellBytes = 32
)

// A block is a range of rows, and its place in the order of the output.
type block struct {
	batch    arrow.RecordBatch // retained; nil for the header
	line     appender
	from, to int
	turn     <-chan struct{} // closed once all earlier blocks are written
	written  chan<- struct{}
}

// A pipeline renders blocks on several threads. Each thread writes its own
// block when that block's turn comes, so it holds one buffer and never queues.
type pipeline struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	dst      io.Writer
	blocks   chan block
	last     <-chan struct{} // the turn of the next block to be sent
	unused   int             // threads not started yet
	threads  sync.WaitGroup
	rowBytes atomic.Int64 // the mean length of a line in the latest block
	guarded  atomic.Int64
}

func newPipeline(ctx context.Context, dst io.Writer, threads, columns int) *pipeline {
	first := make(chan struct{})
	close(first)
	p := &pipeline{dst: dst, blocks: make(chan block), last: first, unused: threads}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	p.rowBytes.Store(int64(max(blockBytes, guessedCellBytes*columns))) // one cell may be a long list
	return p
}

func (p *pipeline) err() error { return context.Cause(p.ctx) }

func (p *pipeline) sendLine(line appender) { p.send(block{line: line, to: 1}) }

func (p *pipeline) sendRows(batch arrow.RecordBatch, line appender) {
	for from, rows := 0, int(batch.NumRows()); from < rows && p.ctx.Err() == nil; {
		to := from + min(rows-from, p.blockRows())
		batch.Retain()
		p.send(block{batch: batch, line: line, from: from, to: to})
		from = to
	}
}

// blockRows returns how many rows to put in the next block: a whole number of
// tiles, unless one tile would far exceed the block size.
func (p *pipeline) blockRows() int {
	rowBytes := int(p.rowBytes.Load())
	if rowBytes > 2*blockBytes {
		return 1
	}
	return (1 + blockBytes/rowBytes/simd.SpellLanes) * simd.SpellLanes
}

func (p *pipeline) send(b block) {
	written := make(chan struct{})
	b.turn, b.written, p.last = p.last, written, written
	if p.unused > 0 {
		p.unused--
		p.threads.Go(p.work)
	}
	p.blocks <- b
}

func (p *pipeline) close() error {
	close(p.blocks)
	p.threads.Wait()
	defer p.fail(nil)
	return p.err()
}

func (p *pipeline) work() {
	var buf []byte
	out := &output{limit: spillBytes}
	for b := range p.blocks {
		buf = p.render(b, out, buf)
	}
	p.guarded.Add(out.guarded)
}

// render writes one block, and returns buf, emptied, for the next.
func (p *pipeline) render(b block, out *output, buf []byte) []byte {
	defer close(b.written)
	size := 0
	out.drain = func(text []byte) []byte {
		size += len(text)
		<-b.turn
		out.stopped = !p.write(text)
		return text[:0]
	}
	for row := b.from; row < b.to && !out.stopped; row++ {
		buf = append(b.line(out, buf, row), '\n')
	}
	if b.batch != nil {
		b.batch.Release()
		p.rowBytes.Store(int64(1 + (size+len(buf))/(b.to-b.from)))
	}
	return out.drain(buf)
}

// write reports whether the output is still good.
func (p *pipeline) write(text []byte) bool {
	if p.ctx.Err() == nil {
		if _, err := p.dst.Write(text); err != nil {
			p.fail(err)
		}
	}
	return p.ctx.Err() == nil
}
