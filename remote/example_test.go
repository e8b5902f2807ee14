package remote_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/ipcfile"
	"github.com/broadhead-go/broadhead/remote"
)

func ExampleOpen() {
	server := serveGenes()
	defer server.Close()
	ctx, url := context.Background(), server.URL+"/genes.arrow"

	source, err := remote.Open(ctx, url)
	if err != nil {
		log.Fatal(err)
	}
	reader, err := ipcfile.OpenSource(ctx, source)
	if err != nil {
		log.Fatal(err)
	}
	file := broadhead.NewFile(reader)
	defer file.Close()

	batches, err := file.Scan(ctx, broadhead.Query{Columns: []string{"tp53"}})
	if err != nil {
		log.Fatal(err)
	}
	defer batches.Release()
	fmt.Println(batches.Schema().Field(0))
	// Output: TP53: type=int16
}

func serveGenes() *httptest.Server {
	var file bytes.Buffer
	w, err := ipcfile.NewWriter(&file, arrow.NewSchema([]arrow.Field{{Name: "TP53", Type: arrow.PrimitiveTypes.Int16}}, nil))
	if err != nil || w.Close() != nil {
		log.Fatal("cannot write the example's file")
	}
	return httptest.NewServer(serve(file.Bytes(), `"v1"`))
}

func ExampleRedact() {
	fmt.Println(remote.Redact("https://me:password@example.com/genes.arrow?signature=abc"))
	// Output: https://example.com/genes.arrow
}
