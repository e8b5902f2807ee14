package remote_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/internal/arrowtest"
	"github.com/broadhead-go/broadhead/ipcfile"
)

const (
	maxRoundTrips = 6
	maxOverhead   = 512 << 10
)

func TestCostOfOneColumnInAMillion(t *testing.T) {
	const width = 1_000_000
	batch := wideBatch(t, width)
	var sent atomic.Int64
	objects := map[string][]byte{"embedded": encode(t, batch), "plain": encode(t, batch, ipcfile.OmitIndex())}
	s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		if data, found := objects[strings.TrimPrefix(r.URL.Path, "/bucket/")]; found {
			serve(data, `"v1"`)(countingWriter{w, &sent}, r)
		} else {
			http.NotFound(w, r)
		}
	})
	s.useS3(t)
	objects["plain"+ipcfile.SidecarSuffix] = sidecarOf(t, open(t, newClient(t), "s3://bucket/plain"))

	for _, key := range []string{"embedded", "plain"} {
		for _, column := range []int{0, 1, width / 2, 777_777, width - 1} {
			sent.Store(0)
			s.requests.Store(0)
			name := batch.ColumnName(column)
			trips := countRoundTrips(t, open(t, newClient(t), "s3://bucket/"+key), func(t *testing.T, source ipcfile.Source) {
				wantColumn(t, source, name, batch.Column(column))
			})
			t.Logf("%s, %s: %d round trips, %d requests, %d bytes", key, name, trips, s.requests.Load(), sent.Load())
			if trips > maxRoundTrips || sent.Load() > maxOverhead || s.requests.Load() > 20 {
				t.Errorf("%s, %s: that is too many", key, name)
			}
		}
	}
}

// wideBatch has the columns f0: int32, f1: utf8, and so on.
func wideBatch(t *testing.T, width int) arrow.RecordBatch {
	kinds := []arrow.Array{
		arrowtest.FromJSON(t, arrow.PrimitiveTypes.Int32, `[1, 2]`),
		arrowtest.FromJSON(t, arrow.BinaryTypes.String, `["a", "bc"]`),
	}
	fields, columns := make([]arrow.Field, width), make([]arrow.Array, width)
	for i := range fields {
		columns[i] = kinds[i%2]
		fields[i] = arrow.Field{Name: "f" + strconv.Itoa(i), Type: columns[i].DataType()}
	}
	batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 2)
	t.Cleanup(batch.Release)
	return batch
}

// encode returns a file that holds batch twice.
func encode(t *testing.T, batch arrow.RecordBatch, opts ...ipcfile.WriterOption) []byte {
	var file bytes.Buffer
	file.Grow(400 * int(batch.NumCols()))
	w, err := ipcfile.NewWriter(&file, batch.Schema(), opts...)
	check(t, err)
	check(t, w.Write(batch))
	check(t, w.Write(batch))
	check(t, w.Close())
	return file.Bytes()
}

func sidecarOf(t *testing.T, source ipcfile.Source) []byte {
	r, err := ipcfile.OpenSource(t.Context(), source)
	check(t, err)
	defer r.Close()
	path := filepath.Join(t.TempDir(), "index"+ipcfile.SidecarSuffix)
	check(t, r.WriteSidecar(t.Context(), path))
	sidecar, err := os.ReadFile(path)
	check(t, err)
	return sidecar
}

func wantColumn(t *testing.T, source ipcfile.Source, name string, want arrow.Array) {
	r, err := ipcfile.OpenSource(t.Context(), source)
	check(t, err)
	file := broadhead.NewFile(r)
	defer file.Close()
	batches, err := file.Scan(t.Context(), broadhead.Query{Columns: []string{name}})
	check(t, err)
	defer batches.Release()
	n := 0
	for ; batches.Next(); n++ {
		if got := batches.RecordBatch().Column(0); !array.Equal(got, want) {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
	if n != 2 || batches.Err() != nil {
		t.Errorf("%s: got %d batches and error %v", name, n, batches.Err())
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// countRoundTrips runs read under a fake clock, on which every request takes one
// second and all else no time. The seconds that pass are then the length of the
// longest chain of requests, however busy the machine is.
func countRoundTrips(t *testing.T, source ipcfile.Source, read func(*testing.T, ipcfile.Source)) (trips int) {
	// Sockets would stop the fake clock, so requests are made outside its bubble.
	outside, done := make(chan func()), make(chan struct{})
	defer close(outside)
	go func() {
		for request := range outside {
			request()
			done <- struct{}{}
		}
	}()
	delay := func(request func()) {
		time.Sleep(time.Second)
		outside <- request
		<-done
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		read(t, delayed{source, delay})
		trips = int(time.Since(start) / time.Second)
	})
	return trips
}

type delayed struct {
	ipcfile.Source
	delay func(request func())
}

func (d delayed) Tail(_ context.Context, n int) (tail []byte, size int64, err error) {
	d.delay(func() { tail, size, err = d.Source.Tail(context.Background(), n) })
	return tail, size, err
}

func (d delayed) ReadAt(_ context.Context, p []byte, offset int64) (err error) {
	d.delay(func() { err = d.Source.ReadAt(context.Background(), p, offset) })
	return err
}

func (d delayed) Sidecar() (ipcfile.Source, error) {
	sidecar, err := d.Source.Sidecar()
	return delayed{sidecar, d.delay}, err
}
