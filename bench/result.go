package main

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/ipcfile"
)

// A result is what one run gives: an [arrow.Array], an [arrow.RecordBatch],
// an [arrow.Table], batches, arrays, or the file that it wrote.
type result interface{ Release() }

// batches are the rows of a table.
type batches []arrow.RecordBatch

// arrays are the chunks of one column.
type arrays []arrow.Array

// written is the path of a file that holds the result. It must stay as it is
// for the rest of the cell.
type written string

func (b batches) Release() { releaseAll(b) }
func (a arrays) Release()  { releaseAll(a) }
func (written) Release()   {}

func releaseAll[T result](all []T) {
	for _, r := range all {
		r.Release()
	}
}

// collect takes all the batches of a reader, and releases it. It accepts the two
// results of a Scan.
func collect(r array.RecordReader, err error) (result, error) {
	if err != nil {
		return nil, err
	}
	defer r.Release()
	var out batches
	for r.Next() {
		r.RecordBatch().Retain()
		out = append(out, r.RecordBatch())
	}
	return out, r.Err()
}

// An answer is a result stored for Python to compare.
type answer struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Kind string `json:"kind"` // "table" or "column" in an Arrow stream, or "file"
}

func (a *answer) save(r result) error {
	switch r := r.(type) {
	case written:
		a.Kind, a.Path = "file", string(r)
		return nil
	case arrow.RecordBatch:
		return a.save(batches{r})
	case arrow.Table:
		rows, err := collect(array.NewTableReader(r, 0), nil)
		if err != nil {
			return err
		}
		defer rows.Release()
		return a.save(rows)
	case arrow.Array:
		return a.save(arrays{r})
	case arrays:
		var rows batches
		for _, chunk := range r {
			schema := arrow.NewSchema([]arrow.Field{{Name: "value", Type: chunk.DataType(), Nullable: true}}, nil)
			rows = append(rows, array.NewRecordBatch(schema, []arrow.Array{chunk}, int64(chunk.Len())))
		}
		defer rows.Release()
		a.Kind = "column"
		return writeBatches(a.Path, rows, ipcfile.AsStream())
	case batches:
		a.Kind = "table"
		return writeBatches(a.Path, r, ipcfile.AsStream())
	}
	return fmt.Errorf("a %T cannot be compared", r)
}

func writeBatches(path string, rows batches, opts ...ipcfile.WriterOption) error {
	if len(rows) == 0 {
		return fmt.Errorf("the result has no batches")
	}
	w, err := ipcfile.Create(path, rows[0].Schema(), opts...)
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, batch := range rows {
		if err := w.Write(batch); err != nil {
			return err
		}
	}
	return w.Close()
}
