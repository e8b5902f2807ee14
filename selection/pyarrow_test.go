package selection_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/ipcfile"
	"github.com/broadhead-go/broadhead/selection"
)

const compareWithPyarrow = `
import sys
import pyarrow as pa
import pyarrow.compute as pc

def read(name):
    return pa.ipc.open_file(f"{sys.argv[1]}/{name}").get_batch(0).columns

values, (mask,), (indices,) = read("values"), read("mask"), read("indices")
compared = 0
for name, kernel in {
    "dropped": lambda a: pc.filter(a, mask),
    "emitted": lambda a: pc.filter(a, mask, "emit_null"),
    "taken": lambda a: pc.take(a, indices),
}.items():
    for column, got in zip(values, read(name), strict=True):
        got.validate(full=True)
        try:
            want = kernel(column)
        except pa.ArrowNotImplementedError:
            continue
        compared += 1
        # A null in a union may be held by any child, which equals tells apart.
        assert got.equals(want) or got.to_pylist() == want.to_pylist(), f"{name}: {column.type}"
assert compared > 2 * len(values), f"only {compared} results were compared"
`

func TestAgreesWithPyarrow(t *testing.T) {
	python, dir := arrowtest.Python(t), t.TempDir()
	c := trial{T: t, Rand: rand.New(rand.NewPCG(5, 5)), mem: memory.DefaultAllocator, owned: new([]interface{ Release() })}
	batchOf := func(columns ...arrow.Array) arrow.RecordBatch {
		var fields []arrow.Field
		for i, column := range columns {
			fields = append(fields, arrow.Field{Name: fmt.Sprint(i), Type: column.DataType(), Nullable: true})
		}
		return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
	}
	save := func(name string) func(arrow.RecordBatch, error) {
		return func(batch arrow.RecordBatch, err error) {
			if err != nil {
				t.Fatal(err)
			}
			w, err := ipcfile.Create(filepath.Join(dir, name), batch.Schema())
			if err != nil {
				t.Fatal(err)
			}
			if err1, err2 := w.Write(batch), w.Close(); err1 != nil || err2 != nil {
				t.Fatal(err1, err2)
			}
		}
	}

	const rows = 300
	var columns []arrow.Array
	for _, typ := range append(arrowtest.Types(), orderType(), arrow.ListOf(arrow.MapOf(utf8, arrow.FixedSizeListOf(2, boolean)))) {
		columns = append(columns, arrowtest.Array(c.Rand, nil, typ, rows))
	}
	values, mask := batchOf(columns...), c.mask(rows)
	for mask.NullN() == 0 || len(keptRows(mask, false)) < rows/4 {
		mask = c.mask(rows)
	}
	indices, _ := c.indices(rows)
	for indices.NullN() == 0 {
		indices, _ = c.indices(rows)
	}
	save("values")(values, nil)
	save("mask")(batchOf(mask), nil)
	save("indices")(batchOf(indices), nil)
	save("dropped")(selection.FilterBatch(values, mask))
	save("emitted")(selection.FilterBatch(values, mask, selection.EmitNulls()))
	save("taken")(selection.TakeBatch(values, indices))
	if out, err := exec.Command(python, "-c", compareWithPyarrow, dir).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
