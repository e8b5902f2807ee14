package ipcfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/internal/validate"
	"github.com/broadhead-go/broadhead/ipcfile"
)

// A dataset is the whole content of a file or stream.
type dataset struct {
	schema  *arrow.Schema
	batches []arrow.RecordBatch
}

// datasetOf makes a batch of one column, named "c", from each array.
func datasetOf(t testing.TB, arrays ...arrow.Array) dataset {
	d := dataset{schema: arrow.NewSchema([]arrow.Field{{Name: "c", Type: arrays[0].DataType(), Nullable: true}}, nil)}
	for _, a := range arrays {
		d.add(t, array.NewRecordBatch(d.schema, []arrow.Array{a}, int64(a.Len())))
	}
	return d
}

func (d *dataset) add(t testing.TB, batch arrow.RecordBatch) {
	t.Cleanup(batch.Release)
	d.batches = append(d.batches, batch)
}

// values returns the logical values of a column, batch by batch.
func (d dataset) values(column int) [][]any {
	var values [][]any
	for _, batch := range d.batches {
		values = append(values, arrowtest.Values(batch.Column(column)))
	}
	return values
}

func (d dataset) mustEqual(t testing.TB, want dataset, context string) {
	t.Helper()
	if d.schema.String() != want.schema.String() {
		t.Fatalf("%s: got %s\nwant %s", context, d.schema, want.schema)
	}
	d.mustHaveValues(t, want, context)
}

func (d dataset) mustHaveValues(t testing.TB, want dataset, context string) {
	t.Helper()
	if len(d.batches) != len(want.batches) {
		t.Fatalf("%s: got %d batches, want %d", context, len(d.batches), len(want.batches))
	}
	for i, batch := range d.batches {
		if batch.NumRows() != want.batches[i].NumRows() {
			t.Fatalf("%s: batch %d has %d rows, want %d", context, i, batch.NumRows(), want.batches[i].NumRows())
		}
	}
	for i, field := range want.schema.Fields() {
		if !d.sameColumn(i, want, i) {
			t.Fatalf("%s: %s\ngot  %.500s\nwant %.500s", context, field, fmt.Sprint(d.values(i)), fmt.Sprint(want.values(i)))
		}
	}
}

// sameColumn compares column i of d with column j of other. For flat types,
// arrow-go's comparison is sound, and much the quicker.
func (d dataset) sameColumn(i int, other dataset, j int) bool {
	return slices.EqualFunc(d.batches, other.batches, func(x, y arrow.RecordBatch) bool {
		a, b := x.Column(i), y.Column(j)
		id := a.DataType().ID()
		return (arrow.IsPrimitive(id) || arrow.IsBaseBinary(id)) && array.Equal(a, b) ||
			reflect.DeepEqual(arrowtest.Values(a), arrowtest.Values(b))
	})
}

// tryWrite checks on the way that the writer keeps no memory.
func (d dataset) tryWrite(t testing.TB, opts ...ipcfile.WriterOption) ([]byte, error) {
	var out bytes.Buffer
	w, err := ipcfile.NewWriter(&out, d.schema, append(opts, ipcfile.WithWriterAllocator(arrowtest.Allocator(t)))...)
	if err != nil {
		return nil, err
	}
	for _, batch := range d.batches {
		_ = w.Write(batch) // Close repeats a failure
	}
	err = w.Close()
	return out.Bytes(), err
}

func (d dataset) write(t testing.TB, opts ...ipcfile.WriterOption) []byte {
	t.Helper()
	data, err := d.tryWrite(t, opts...)
	if err != nil {
		t.Fatalf("%s: %v", d.schema, err)
	}
	return data
}

// everyEncoding names each combination of format and compression.
func everyEncoding() map[string][]ipcfile.WriterOption {
	encodings := map[string][]ipcfile.WriterOption{}
	for _, c := range []ipcfile.Compression{ipcfile.Uncompressed, ipcfile.LZ4, ipcfile.Zstd} {
		encodings["file-"+c.String()] = []ipcfile.WriterOption{ipcfile.WithCompression(c)}
		encodings["stream-"+c.String()] = []ipcfile.WriterOption{ipcfile.WithCompression(c), ipcfile.AsStream()}
	}
	return encodings
}

func openEncoded(t testing.TB, data []byte, opts ...ipcfile.Option) *ipcfile.Reader {
	t.Helper()
	r, err := ipcfile.NewReader(t.Context(), bytes.NewReader(data), int64(len(data)), opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

// readDataset reads the picks, or with none everything, and validates it in full.
func readDataset(t testing.TB, r *ipcfile.Reader, picks ...ipcfile.Pick) dataset {
	t.Helper()
	projection, err := r.ProjectAll(t.Context())
	if len(picks) > 0 {
		projection, err = r.Project(t.Context(), picks)
	}
	if err != nil {
		t.Fatal(err)
	}
	d := dataset{schema: projection.Schema()}
	for handle, err := range r.Batches(t.Context(), 0) {
		if err != nil {
			t.Fatal(err)
		}
		batch, err := handle.Read(t.Context(), projection)
		if handle.Release(); err != nil {
			t.Fatalf("%s: %v", d.schema, err)
		}
		d.add(t, batch)
		for _, column := range batch.Columns() {
			if err := validate.Full(column.Data()); err != nil {
				t.Fatalf("%s: %v", column.DataType(), err)
			}
		}
	}
	return d
}

// readWithArrowGo reports false for what arrow-go is known to fail on.
func readWithArrowGo(t testing.TB, data []byte, schema *arrow.Schema) (d dataset, supported bool) {
	t.Helper()
	for _, field := range schema.Fields() {
		if troublesArrowGo(field.Type, false) {
			return d, false
		}
	}
	var r interface {
		Schema() *arrow.Schema
		Read() (arrow.RecordBatch, error)
	}
	var err error
	if bytes.HasPrefix(data, []byte("ARROW1")) {
		r, err = ipc.NewFileReader(bytes.NewReader(data))
	} else {
		r, err = ipc.NewReader(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatalf("arrow-go: %s: %v", schema, err)
	}
	d.schema = r.Schema()
	// A failure shows as missing batches.
	for batch, err := r.Read(); err == nil; batch, err = r.Read() {
		batch.Retain()
		d.add(t, batch)
	}
	return d, true
}

// troublesArrowGo finds unions and runs in dictionaries, which arrow-go reads
// with the layout of V4.
func troublesArrowGo(t arrow.DataType, inDictionary bool) bool {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return troublesArrowGo(t.StorageType(), inDictionary)
	case *arrow.DictionaryType:
		return troublesArrowGo(t.ValueType, true)
	case arrow.NestedType:
		for _, field := range t.Fields() {
			if troublesArrowGo(field.Type, inDictionary) {
				return true
			}
		}
	}
	return inDictionary && (arrow.IsUnion(t.ID()) || t.ID() == arrow.RUN_END_ENCODED)
}

// A peerCase is an item of the input of testdata/compare.py.
type peerCase struct {
	Original, Rewrite string
	Copies            []string
}

// writeCopies writes d in every encoding, checks that we and arrow-go read each
// back, and saves them in dir for other readers.
func writeCopies(t *testing.T, d dataset, dir, name string) (paths []string) {
	t.Helper()
	for encoding, opts := range everyEncoding() {
		data := d.write(t, opts...)
		r := openEncoded(t, data)
		readDataset(t, r).mustEqual(t, d, encoding)
		if err := r.Check(t.Context(), nil); err != nil {
			t.Fatalf("%s: %v", encoding, err)
		}
		if got, supported := readWithArrowGo(t, data, d.schema); supported {
			got.mustHaveValues(t, d, encoding+" in arrow-go")
		}
		paths = append(paths, filepath.Join(dir, name+"."+encoding))
		if err := os.WriteFile(paths[len(paths)-1], data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func compareInPython(t *testing.T, cases []peerCase) {
	t.Helper()
	input, _ := json.Marshal(cases)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), arrowtest.Python(t), filepath.Join("testdata", "compare.py"))
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	if len(out) > 0 {
		t.Errorf("%.5000s", out)
	}
}
