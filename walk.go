package broadhead

import (
	"context"
	"iter"
	"math"
)

// A task is the work on one batch of an input.
type task struct {
	binding *binding
	batch   stored
	number  int // of the batch in its input

	// firstRow numbers the batch's first row in its input, for messages. It is
	// -1 if earlier batches were skipped unseen.
	firstRow int64

	// from and to are the rows to return, if there is no condition. With one,
	// no row is needed after the first most that meet it.
	from, to, most int64
}

// A walk goes through the batches that a query covers. Without a condition it
// also applies the offset and the limit, and skips what they leave out unread.
type walk struct {
	plan *Plan
	// What remains of each, as the walk goes on.
	skipBatches, batches int
	skipRows, rows       int64
	most                 int64
}

func (p *Plan) tasks(ctx context.Context) iter.Seq2[task, error] {
	q := p.request
	w := walk{plan: p, skipBatches: q.FirstBatch, batches: math.MaxInt, rows: math.MaxInt64, most: math.MaxInt64}
	if q.EndBatch > 0 {
		w.batches = q.EndBatch - q.FirstBatch
	}
	switch {
	case q.Where == "":
		w.skipRows, w.rows = q.Offset, q.rowLimit()
	case q.Limit > 0 && q.Limit < math.MaxInt64-q.Offset:
		w.most = q.Offset + q.Limit
	}
	return func(yield func(task, error) bool) {
		for _, b := range p.bindings {
			if w.finished() {
				return
			}
			if more, err := w.through(ctx, b, func(t task) bool { return yield(t, nil) }); err != nil {
				yield(task{}, err)
				return
			} else if !more {
				return
			}
		}
	}
}

func (r *request) rowLimit() int64 {
	if r.Limit == 0 {
		return math.MaxInt64
	}
	return r.Limit
}

func (w *walk) finished() bool { return w.batches <= 0 || w.rows == 0 }

// through yields the tasks of one input, and reports whether to go on.
func (w *walk) through(ctx context.Context, b *binding, yield func(task) bool) (more bool, err error) {
	number, row, err := w.seek(ctx, b.source)
	if err != nil || w.finished() {
		return false, err
	}
	for batch, err := range b.source.batches(ctx, number) {
		if err != nil {
			return false, err
		}
		t := task{binding: b, batch: batch, number: number, firstRow: row, most: w.most}
		if number++; row >= 0 {
			row += batch.NumRows()
		}
		if !w.cover(&t) {
			batch.Release()
		} else if !yield(t) {
			return false, nil
		}
		if err := ctx.Err(); err != nil || w.finished() {
			return false, err
		}
	}
	return true, nil
}

// seek skips as much of the start of an input as it can without looking.
func (w *walk) seek(ctx context.Context, s source) (batch int, row int64, err error) {
	switch {
	case w.skipBatches > 0 && s.numBatches() > 0:
		batch, row = min(w.skipBatches, s.numBatches()), -1
		w.skipBatches -= batch
	case w.skipBatches == 0 && w.skipRows > 0:
		batch, row, err = s.seekRow(ctx, w.skipRows)
		w.skipRows -= row
		w.batches -= batch
		w.plan.batchesRead.Add(int64(batch))
	}
	return batch, row, err
}

// cover sets the rows of a task, and reports whether there are any.
func (w *walk) cover(t *task) bool {
	if w.skipBatches > 0 {
		w.skipBatches--
		return false
	}
	t.from = min(w.skipRows, t.batch.NumRows())
	t.to = t.from + min(w.rows, t.batch.NumRows()-t.from)
	w.batches--
	w.skipRows -= t.from
	w.rows -= t.to - t.from
	if t.from == t.to {
		w.plan.batchesRead.Add(1)
	}
	return t.from < t.to
}
