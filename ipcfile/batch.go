package ipcfile

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Batch is a handle on one record batch, none of whose data has been decoded.
// It stays valid until it is released or its reader is closed, and several may
// be read at once.
type Batch struct {
	r            *Reader
	number       int
	message      *message
	dictionaries dictionarySource
	released     atomic.Bool
}

// NumRows returns the number of rows.
func (b *Batch) NumRows() int64 { return b.message.Rows }

// Release frees the body of a batch that came from a pipe. Other batches hold
// nothing. What has been read stays valid.
func (b *Batch) Release() {
	if !b.released.Swap(true) && b.r.pipe != nil {
		b.message.head.memory.Release()
		b.message.body.memory.Release()
	}
}

// Read reads the projection's columns.
func (b *Batch) Read(ctx context.Context, p *Projection) (arrow.RecordBatch, error) {
	return b.read(ctx, p, nil)
}

// ReadRange reads the rows from one up to another. Where the data is not
// compressed, it leaves the bytes of other rows alone.
func (b *Batch) ReadRange(ctx context.Context, p *Projection, from, to int64) (arrow.RecordBatch, error) {
	if err := b.checkRange(from, to); err != nil {
		return nil, err
	}
	if to-from == b.NumRows() {
		return b.Read(ctx, p)
	}
	return b.read(ctx, p, rangeOfRows(from, to))
}

// ReadWhere reads the rows at which mask is true. Where the data is not
// compressed and it pays, it leaves the bytes of other rows alone.
func (b *Batch) ReadWhere(ctx context.Context, p *Projection, mask *array.Boolean) (arrow.RecordBatch, error) {
	if int64(mask.Len()) != b.NumRows() {
		return nil, b.failed(fmt.Errorf("the mask has %d rows, but the batch has %d", mask.Len(), b.NumRows()))
	}
	return b.ReadRangeWhere(ctx, p, 0, mask)
}

// ReadRangeWhere is [Batch.ReadWhere] for a mask over only the rows that start
// at from.
func (b *Batch) ReadRangeWhere(ctx context.Context, p *Projection, from int64, mask *array.Boolean) (arrow.RecordBatch, error) {
	if err := b.checkRange(from, from+int64(mask.Len())); err != nil {
		return nil, err
	}
	rows := maskOfRows(from, mask, b.r.mem)
	defer rows.release()
	if rows.count == b.NumRows() {
		return b.Read(ctx, p)
	}
	return b.read(ctx, p, rows)
}

func (b *Batch) checkRange(from, to int64) error {
	if from < 0 || from > to || to > b.NumRows() {
		return b.failed(fmt.Errorf("rows %d to %d are out of range: there are %d", from, to, b.NumRows()))
	}
	return nil
}

// Divisible reports whether reading the projection a range at a time costs no
// more than reading it at once. Such a batch holds nothing to release.
func (b *Batch) Divisible(p *Projection) bool {
	return b.r.Access() == AccessLocal && !b.r.mapping && (&job{r: b.r, message: b.message}).canPick(p.plan)
}

// Size returns how many bytes the projection's buffers take in the file,
// dictionaries aside.
func (b *Batch) Size(ctx context.Context, p *Projection) (int64, error) {
	var total atomic.Int64
	err := b.eachColumnSize(ctx, p, func(_ int, size int64) { total.Add(size) })
	return total.Load(), err
}

// eachColumnSize calls add, from any goroutine, for each column of p.
func (b *Batch) eachColumnSize(ctx context.Context, p *Projection, add func(column int, size int64)) error {
	if err := b.usable(ctx, p); err != nil {
		return err
	}
	job := &job{r: b.r, message: b.message}
	return b.failed(job.crew().Each(ctx, len(p.groups), func(i int) error {
		g := newGroupReader(ctx, job, p.groups[i].plan)
		defer g.recycle()
		if err := g.locate(); err != nil {
			return err
		}
		for column, n := range columnsOf(g.plan, p.groups[i].firstColumn, 0) {
			add(column, sizeOf(g.buffersUnder(n)))
		}
		return nil
	}))
}

func (b *Batch) usable(ctx context.Context, p *Projection) error {
	switch {
	case p.r != b.r:
		return b.failed(errors.New("the projection belongs to another reader"))
	case b.released.Load():
		return b.failed(errors.New("the batch has been released"))
	}
	return b.failed(b.r.ready(ctx))
}

func (b *Batch) failed(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return b.r.named(fmt.Errorf("batch %d: %w", b.number, err))
}

func (b *Batch) read(ctx context.Context, p *Projection, rows *rowChoice) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, p.columns)
	defer func() {
		for _, column := range columns {
			if column != nil {
				column.Release()
			}
		}
	}()
	job := &job{mem: b.r.mem, rows: rows}
	if err := b.run(ctx, job, p, columns); err != nil {
		return nil, err
	}
	return p.record(columns, job.rowCount()), nil
}

// run points a job at the batch, and has it fill columns.
func (b *Batch) run(ctx context.Context, job *job, p *Projection, columns []arrow.Array) error {
	if err := b.usable(ctx, p); err != nil {
		return err
	}
	if p.all && b.message.Nodes.Len != len(p.plan) {
		return b.failed(meta.Corruptf("it has %d field nodes, but the schema has %d fields", b.message.Nodes.Len, len(p.plan)))
	}
	if p.columns > 0 && !b.r.readsData.Load() {
		b.r.readsData.Store(true)
	}
	job.r, job.message, job.dictionaries, job.all = b.r, b.message, b.dictionaries, p.all
	err := job.crew().Each(ctx, len(p.groups), func(i int) error {
		g := newGroupReader(ctx, job, p.groups[i].plan)
		defer g.recycle()
		return g.readColumns(p, p.groups[i].firstColumn, columns)
	})
	if err == nil && b.message.body.memory == nil { // else it was checked when it was read
		err = b.r.input.unchanged()
	}
	return b.failed(err)
}

// record puts columns in the order of the projection's schema.
func (p *Projection) record(columns []arrow.Array, rows int64) arrow.RecordBatch {
	if p.outputs != nil {
		ordered := make([]arrow.Array, len(p.outputs))
		for i, column := range p.outputs {
			ordered[i] = columns[column]
		}
		columns = ordered
	}
	return array.NewRecordBatch(p.schema, columns, rows)
}
