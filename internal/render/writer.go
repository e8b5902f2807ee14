package render

import (
	"context"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
)

// Format is a text format with one line per row.
type Format uint8

// The formats of a [Writer].
const (
	CSV       Format = iota // RFC 4180 with a header; an empty cell is null
	TSV                     // the same, with tabs between cells
	JSONLines               // one object per row
)

// Options configure a [Writer].
type Options struct {
	Format  Format
	Raw     bool // leave CSV cells that a spreadsheet would run as they are
	Threads int  // 0 means one per core
}

// A Writer writes record batches as text. It renders blocks of rows on all of
// its threads and writes them in order, so Write returns before the text is out.
// It must be closed, and is not safe for concurrent use.
type Writer struct {
	binder  *binder
	keys    [][]byte // of JSON objects
	renamed int
	blocks  *pipeline
}

// NewWriter returns a writer of batches with the given schema. It stops with
// ctx's error once ctx is done.
func NewWriter(ctx context.Context, dst io.Writer, schema *arrow.Schema, opts Options) *Writer {
	if opts.Threads <= 0 {
		opts.Threads = runtime.GOMAXPROCS(0)
	}
	w := &Writer{blocks: newPipeline(ctx, dst, opts.Threads, schema.NumFields())}
	switch opts.Format {
	case CSV:
		w.binder = newBinder(delimitedDialect(',', !opts.Raw))
		w.writeHeader(schema)
	case TSV:
		w.binder = newBinder(delimitedDialect('\t', false))
		w.writeHeader(schema)
	case JSONLines:
		names := make([]string, schema.NumFields())
		for i := range names {
			names[i] = schema.Field(i).Name
		}
		w.binder = newBinder(jsonDialect())
		w.keys, w.renamed = w.binder.keys(names)
	}
	return w
}

func (w *Writer) writeHeader(schema *arrow.Schema) {
	if schema.NumFields() == 0 {
		return
	}
	d := &w.binder.dialect
	w.blocks.sendLine(func(out *output, dst []byte, _ int) []byte {
		for i := range schema.NumFields() {
			dst = append(d.appendCell(out, dst, []byte(schema.Field(i).Name)), d.delimiter)
		}
		return dst[:len(dst)-1]
	})
}

// Write renders the rows of a batch, which the caller may release on return.
// Its error may belong to an earlier batch.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	switch {
	case batch.NumRows() == 0:
	case w.binder.syntax == jsonSyntax:
		w.blocks.sendRows(batch, object(w.keys, w.binder.columns(batch), 0))
	case batch.NumCols() > 0: // a line of CSV cannot have no cells
		w.blocks.sendRows(batch, delimited(w.binder.columns(batch), w.binder.delimiter))
	}
	return w.blocks.err()
}

// Close waits until every row is written. It does not close the destination.
func (w *Writer) Close() error { return w.blocks.close() }

// Guarded returns how many cells of CSV, header included, were marked as text
// so that a spreadsheet does not run them. It is complete after Close.
func (w *Writer) Guarded() int64 { return w.blocks.guarded.Load() }

// Renamed returns how many columns were given a suffix in JSON Lines because
// an earlier column has the same name.
func (w *Writer) Renamed() int { return w.renamed }
