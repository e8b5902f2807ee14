package broadhead_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/ipcfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	int64s  = arrow.PrimitiveTypes.Int64
	texts   = arrow.BinaryTypes.String
	itemsOf = arrow.ListOf(arrow.StructOf(column("x", int64s), column("y", texts)))
)

func column(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// batchOf builds a batch from a JSON array of rows.
func batchOf(t testing.TB, fields []arrow.Field, rows string) arrow.RecordBatch {
	t.Helper()
	return array.RecordFromStructArray(arrowtest.FromJSON(t, arrow.StructOf(fields...), rows).(*array.Struct), nil)
}

// orders makes batches of the given sizes. Row i has id i, and s.a = i % 10
// unless i % 7 is 6, where s is null.
func orders(t testing.TB, sizes ...int) (batches []arrow.RecordBatch) {
	t.Helper()
	fields := []arrow.Field{
		column("id", int64s), column("Name", texts),
		column("s", arrow.StructOf(column("a", int64s), column("b", int64s), column("items", itemsOf))),
	}
	id := 0
	for _, size := range sizes {
		rows := make([]string, size)
		for i := range rows {
			s := fmt.Sprintf(`{"a": %d, "b": %d, "items": [{"x": %[2]d, "y": "y"}%s]}`, id%10, id, strings.Repeat(", null", id%3))
			if id%7 == 6 {
				s = "null"
			}
			rows[i] = fmt.Sprintf(`{"id": %d, "Name": "n%[1]d", "s": %s}`, id, s)
			id++
		}
		batches = append(batches, batchOf(t, fields, "["+strings.Join(rows, ",")+"]"))
	}
	return batches
}

func save(t testing.TB, name string, batches []arrow.RecordBatch, opts ...ipcfile.WriterOption) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	w, err := ipcfile.Create(path, batches[0].Schema(), opts...)
	must(t, err)
	for _, batch := range batches {
		must(t, w.Write(batch))
	}
	must(t, w.Close())
	return path
}

// open opens a file whose memory is checked for leaks, and closes it in the end.
func open(t testing.TB, path string, opts ...broadhead.Option) *broadhead.File {
	t.Helper()
	f, err := broadhead.Open(t.Context(), path, append(opts, broadhead.WithAllocator(arrowtest.Allocator(t)))...)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

// A runner runs queries on some batches, in one of the ways that there are.
type runner func(broadhead.Query) (array.RecordReader, error)

// everyWay calls test with each way of querying the batches.
func everyWay(t *testing.T, batches []arrow.RecordBatch, test func(*testing.T, runner)) {
	for name, opts := range map[string][]ipcfile.WriterOption{
		"indexed": nil, "plain": {ipcfile.OmitIndex()}, "stream": {ipcfile.AsStream()}, "zstd": {ipcfile.WithCompression(ipcfile.Zstd)},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, save(t, "data.arrow", batches, opts...), broadhead.WithThreads(3))
			test(t, func(q broadhead.Query) (array.RecordReader, error) { return f.Scan(t.Context(), q) })
		})
	}
	t.Run("several files", func(t *testing.T) {
		half := (len(batches) + 1) / 2
		files := []*broadhead.File{
			open(t, save(t, "data.arrow", batches[:half])),
			open(t, save(t, "data.arrow", batches[half:], ipcfile.AsStream())),
		}
		test(t, func(q broadhead.Query) (array.RecordReader, error) { return scanAll(t, q, files...) })
	})
	t.Run("memory", func(t *testing.T) {
		mem := arrowtest.Allocator(t)
		test(t, func(q broadhead.Query) (array.RecordReader, error) {
			r, err := array.NewRecordReader(batches[0].Schema(), batches)
			must(t, err)
			defer r.Release()
			return broadhead.Apply(t.Context(), r, q, broadhead.WithAllocator(mem), broadhead.WithThreads(3))
		})
	})
}

func scanAll(t testing.TB, q broadhead.Query, files ...*broadhead.File) (array.RecordReader, error) {
	plan, err := broadhead.Prepare(t.Context(), q, files...)
	if err != nil {
		return nil, err
	}
	return plan.Scan(t.Context()), nil
}

// text shows a result as "name=[values]" for each column, or as its error.
func text(r array.RecordReader, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	defer r.Release()
	values := make([][]any, r.Schema().NumFields())
	for r.Next() {
		if batch := r.RecordBatch(); batch.NumRows() == 0 || !batch.Schema().Equal(r.Schema()) {
			return fmt.Sprintf("a batch of %d rows, with %s", batch.NumRows(), batch.Schema())
		}
		for i, c := range r.RecordBatch().Columns() {
			values[i] = append(values[i], arrowtest.Values(c)...)
		}
	}
	if r.Err() != nil {
		return "error: " + r.Err().Error()
	}
	columns := make([]string, len(values))
	for i, v := range values {
		columns[i] = fmt.Sprintf("%s=%v", r.Schema().Field(i).Name, v)
	}
	return strings.Join(columns, " ")
}

// expect compares a result's text with want. An error need only contain it.
func expect(t testing.TB, q broadhead.Query, got, want string) {
	t.Helper()
	if part, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
		t.Errorf("%+v\n got %.600s\nwant %.600s", q, got, want)
	}
}
