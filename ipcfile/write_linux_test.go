package ipcfile_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/ipcfile"
)

// Compression reads the batch on other threads, where a fault must be caught too.
func TestWriteFromAMappedFileThatShrank(t *testing.T) {
	fields := []arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int64}, {Name: "b", Type: arrow.PrimitiveTypes.Int64}}
	var a arrow.Array
	for r := rand.New(rand.NewPCG(1, 2)); a == nil || a.NullN() > 0; { // a bitmap would be touched first
		a = arrowtest.Array(r, nil, arrow.StructOf(fields...), 20_000)
	}
	path := filepath.Join(t.TempDir(), "in.arrow")
	if err := os.WriteFile(path, datasetOf(t, a).write(t), 0o600); err != nil {
		t.Fatal(err)
	}
	mapped := readDataset(t, openCorpusFile(t, path, ipcfile.WithMapping()))
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	for encoding, opts := range everyEncoding() {
		w, _ := ipcfile.NewWriter(io.Discard, mapped.schema, append(opts, ipcfile.WithWriterThreads(2))...)
		if err := w.Write(mapped.batches[0]); err == nil || !strings.Contains(err.Error(), "shrank") {
			t.Errorf("%s: got %v", encoding, err)
		}
	}
}
