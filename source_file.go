package broadhead

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/ipcfile"
)

// fileSource is the input that an [ipcfile.Reader] is.
type fileSource struct{ *ipcfile.Reader }

func (s fileSource) name() string           { return s.Name() }
func (s fileSource) root() ipcfile.Field    { return s.Root() }
func (s fileSource) numBatches() int        { return s.NumBatches() }
func (s fileSource) access() ipcfile.Access { return s.Access() }

// maxBytesAhead bounds what a scan of a remote object holds to hide its latency.
const maxBytesAhead = 256 << 20

// concurrency takes all batches, and all columns, to be of one size.
func (s fileSource) concurrency(columns int) int {
	perColumn := s.Size() / int64(max(s.NumBatches(), 1)) / int64(max(s.Root().NumChildren(), 1))
	return int(min(int64(s.Concurrency()), max(maxBytesAhead/max(perColumn*int64(columns), 1), 2)))
}

func (s fileSource) seekRow(ctx context.Context, row int64) (int, int64, error) {
	return s.SeekRow(ctx, row)
}

func (s fileSource) cursor(first int) cursor {
	c := s.Cursor(first)
	return func(ctx context.Context) (stored, error) {
		batch, err := c.Next(ctx)
		if batch == nil {
			return nil, err
		}
		return batch, nil
	}
}

func (s fileSource) project(ctx context.Context, picks []pick[ipcfile.Field]) (projection, error) {
	p, err := s.Project(ctx, filePicks(picks))
	return fileProjection{p}, err
}

func (s fileSource) projectAll(ctx context.Context) (projection, error) {
	p, err := s.ProjectAll(ctx)
	return fileProjection{p}, err
}

func filePicks(picks []pick[ipcfile.Field]) []ipcfile.Pick {
	if picks == nil {
		return nil
	}
	out := make([]ipcfile.Pick, len(picks))
	for i, p := range picks {
		out[i] = ipcfile.Pick{Field: p.field, Only: filePicks(p.only)}
	}
	return out
}

type fileProjection struct{ *ipcfile.Projection }

func (p fileProjection) readRange(ctx context.Context, b stored, from, to int64) (arrow.RecordBatch, error) {
	return b.(*ipcfile.Batch).ReadRange(ctx, p.Projection, from, to)
}

func (p fileProjection) readWhere(ctx context.Context, b stored, from int64, mask *array.Boolean) (arrow.RecordBatch, error) {
	return b.(*ipcfile.Batch).ReadRangeWhere(ctx, p.Projection, from, mask)
}

func (p fileProjection) divisible(b stored) bool { return b.(*ipcfile.Batch).Divisible(p.Projection) }
