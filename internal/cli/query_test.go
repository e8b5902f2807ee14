package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/ipcfile"
)

func TestHugeBatchIsCopiedFromItsMapping(t *testing.T) {
	values := make([]int64, 5<<20)
	for i := range values {
		values[i] = int64(i)
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	column := array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int64, len(values), buffers, nil, 0, 0))
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: column.DataType()}}, nil)
	source, target := filepath.Join(t.TempDir(), "in.arrow"), filepath.Join(t.TempDir(), "out.arrow")
	w, err := ipcfile.Create(source, schema)
	must(t, err)
	must(t, w.Write(array.NewRecordBatch(schema, []arrow.Array{column}, -1)))
	must(t, w.Close())
	if !hasHugeBatches(t.Context(), source) {
		t.Fatal("the file would not be mapped")
	}

	query := newQuery()
	query.SetArgs([]string{source, "-o", target})
	must(t, query.ExecuteContext(t.Context()))
	want, err := os.ReadFile(source)
	must(t, err)
	if got, err := os.ReadFile(target); err != nil || string(got) != string(want) {
		t.Errorf("the copy differs, or %v", err)
	}
}
