package render

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// blockBytes is the text aimed at per block: enough to hide the hand-over
	// and the system call, and still in the L2 cache when the kernel copies it.
	blockBytes = 256 << 10
	// spillBytes bounds the text that a thread holds, before its turn, when rows prove
	// far longer than those before them. It leaves room for a row of a million numbers.
	spillBytes = 32 << 20
	// wideRows is the least number of rows in a block, unless they would take more
	// than wideBytes. Each column costs a tile a few cache misses, whatever its height.
	wideRows, wideBytes = 64, draftBytes / 2
	// guessedCellBytes sizes the first blocks, before any row has been measured.
	guessedCellBytes = 32
)

// A rowsAppender appends the lines of a range of rows.
type rowsAppender func(out *output, dst []byte, from, to int) []byte

// A block is a range of rows, and its place in the order of the output.
type block struct {
	batch    arrow.RecordBatch // retained; nil for the header
	text     rowsAppender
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

func (p *pipeline) sendHeader(text rowsAppender) { p.send(block{text: text}) }

func (p *pipeline) sendRows(batch arrow.RecordBatch, text rowsAppender) {
	for from, rows := 0, int(batch.NumRows()); from < rows && p.ctx.Err() == nil; {
		to := from + min(rows-from, p.blockRows())
		batch.Retain()
		p.send(block{batch: batch, text: text, from: from, to: to})
		from = to
	}
}

// blockRows returns how many rows to put in the next block.
func (p *pipeline) blockRows() int {
	const vector = 16 // of numbers
	rowBytes := int(p.rowBytes.Load())
	rows := max(blockBytes/rowBytes, min(wideRows, wideBytes/rowBytes), 1)
	if rows > vector {
		rows -= rows % vector
	}
	return rows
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
	buf := make([]byte, 0, 2*blockBytes)
	out := &output{limit: 2 * blockBytes, draft: newCapped(draftBytes)}
	for b := range p.blocks {
		buf = p.render(b, out, buf)
	}
	p.guarded.Add(out.guarded)
}

// render writes one block, and returns buf, emptied, for the next.
func (p *pipeline) render(b block, out *output, buf []byte) []byte {
	defer close(b.written)
	size := 0
	flush := func(text []byte) []byte {
		size += len(text)
		<-b.turn
		out.stopped = !p.write(text)
		return text[:0]
	}
	out.drain = func(text []byte) []byte {
		if len(text) <= spillBytes && !isClosed(b.turn) {
			return text
		}
		return flush(text)
	}
	buf = b.text(out, buf, b.from, b.to)
	if b.batch != nil {
		b.batch.Release()
		p.rowBytes.Store(int64(1 + (size+len(buf))/(b.to-b.from)))
	}
	return flush(buf)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// write reports whether the output is still good.
func (p *pipeline) write(text []byte) bool {
	if p.ctx.Err() == nil && len(text) > 0 {
		if _, err := p.dst.Write(text); err != nil {
			p.fail(err)
		}
	}
	return p.ctx.Err() == nil
}
