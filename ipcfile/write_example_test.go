package ipcfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/ipcfile"
)

func ExampleCreate() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "gene", Type: arrow.BinaryTypes.String}}, nil)
	batch, _, _ := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"gene": "TP53"}, {"gene": "MYC"}]`))
	defer batch.Release()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "genes.arrow")

	w, err := ipcfile.Create(path, schema, ipcfile.WithCompression(ipcfile.Zstd))
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abort() // leaves no file behind on an early return
	if err := w.Write(batch); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := ipcfile.Open(context.Background(), path)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	info, _ := r.Info(context.Background())
	fmt.Println(info.Rows, "rows,", info.Compression, "with index", info.Index.Kind)
	// Output: 2 rows, zstd with index embedded
}
