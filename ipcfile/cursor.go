package ipcfile

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/broadhead-go/broadhead/internal/index"
	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Cursor goes through record batches in order. It holds nothing that needs
// releasing, and is for one goroutine at a time.
type Cursor struct {
	r    *Reader
	walk interface {
		// batch returns nil past the last one. Numbers must ascend.
		batch(ctx context.Context, number int) (*Batch, error)
	}
	next  int
	ended bool
	err   error
}

// Cursor returns a cursor that starts at batch number first.
func (r *Reader) Cursor(first int) *Cursor {
	c := &Cursor{r: r, next: max(first, 0)}
	if r.format == FormatStream {
		c.walk = &streamWalk{r: r}
	} else {
		c.walk = &fileWalk{list: messageList{r: r, kind: meta.KindRecordBatch}, first: c.next}
	}
	return c
}

// Next returns the next batch, or nil at the end. An error is final.
func (c *Cursor) Next(ctx context.Context) (*Batch, error) {
	if c.ended {
		return nil, c.err
	}
	var b *Batch
	err := c.r.ready(ctx)
	if err == nil {
		b, err = c.walk.batch(ctx, c.next)
	}
	if c.next++; b == nil {
		if err == nil {
			err = c.r.input.unchanged() // for callers who only count rows
		}
		c.ended, c.err = true, c.r.named(err)
	}
	return b, c.err
}

// Batches yields the record batches from number first on. An error ends it.
func (r *Reader) Batches(ctx context.Context, first int) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for c := r.Cursor(first); ; {
			if b, err := c.Next(ctx); b == nil && err == nil || !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// A fileWalk finds batches through the index, for as long as that is sound.
type fileWalk struct {
	list  messageList
	first int
}

func (w *fileWalk) batch(ctx context.Context, number int) (*Batch, error) {
	const slowRound = 1024
	r := w.list.r
	if number >= r.batches {
		return nil, nil
	}
	var m *message
	err := errNoIndex
	if x := r.indexes.stored.Load(); x != nil {
		if (number-w.first)%slowRound == batchesAhead {
			x.PrefetchBatches(ctx, number, slowRound)
		}
		m, err = r.indexedMessage(ctx, x, number)
		if err = r.indexFailed(ctx, x, err); err == nil && r.readsData.Load() {
			err = w.list.ahead.note(ctx, r.data, m.place())
			w.list.ahead.serve(m)
		}
	}
	if errors.Is(err, errNoIndex) {
		m, err = w.list.message(ctx, number)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("batch %d: %w", number, err)
	case m == nil:
		return nil, meta.Corruptf("the index has %d batches, but the footer has fewer", r.batches)
	}
	return &Batch{r: r, number: number, message: m, dictionaries: r}, nil
}

// SeekRow returns the batch that holds a row, and the number of that batch's
// first row. Past the end, it returns the numbers of batches and of rows. For a
// stream it returns zeros.
func (r *Reader) SeekRow(ctx context.Context, row int64) (batch int, firstRow int64, err error) {
	if r.format == FormatStream || row <= 0 {
		return 0, 0, r.named(r.ready(ctx))
	}
	if x := r.indexes.stored.Load(); x != nil {
		if row >= x.Rows {
			return x.Batches, x.Rows, nil
		}
		var found index.Batch
		if batch, err = x.BatchOfRow(ctx, row); err == nil {
			found, err = x.Batch(ctx, batch)
		}
		if err = r.indexFailed(ctx, x, err); !errors.Is(err, errNoIndex) {
			return batch, found.FirstRow, r.named(err)
		}
	}
	ends, err := r.rowEndsPast(ctx, row)
	if batch = sort.Search(len(ends), func(i int) bool { return ends[i] > row }); batch > 0 {
		firstRow = ends[batch-1]
	}
	return batch, firstRow, r.named(err)
}

// rowEndsPast returns the row at which each batch ends, at least up to the one
// that holds row. It remembers them for the next call.
func (r *Reader) rowEndsPast(ctx context.Context, row int64) ([]int64, error) {
	r.mu.Lock()
	ends := slices.Clip(r.rowEnds)
	r.mu.Unlock()
	var end int64
	if len(ends) > 0 {
		end = ends[len(ends)-1]
	}
	for end <= row && len(ends) < r.batches {
		// Each round adds a quarter, so that few headers are read in vain.
		blocks, err := r.footerBlocks(ctx, meta.KindRecordBatch, len(ends), max(32, min(4*len(ends), 512), len(ends)/4))
		if err != nil || len(blocks) == 0 {
			return ends, err
		}
		counts, err := r.survey(ctx, meta.KindRecordBatch, blocks, func(m *meta.Message) int64 { return m.Rows })
		if err != nil {
			return nil, err
		}
		for _, rows := range counts {
			if end += rows; end < 0 {
				return nil, errTooManyRows()
			}
			ends = append(ends, end)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(ends) > len(r.rowEnds) {
		r.rowEnds = ends
	}
	return ends, nil
}
