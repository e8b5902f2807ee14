package broadhead_test

import (
	"slices"
	"testing"

	"github.com/broadhead-go/broadhead"
)

// BenchmarkOverhead times scans whose data is so small that all else shows.
func BenchmarkOverhead(b *testing.B) {
	few, many := save(b, "few", orders(b, 32, 32)), save(b, "many", orders(b, slices.Repeat([]int{8}, 5000)...))
	for _, c := range []struct {
		name, path string
		q          query
	}{
		{"one column", few, query{Columns: []string{"id"}}},
		{"expressions", few, filtering},
		{"one column of many batches", many, query{Columns: []string{"id"}}},
		{"expressions on many batches", many, filtering},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				drain(b, c.path, c.q)
			}
		})
	}
}

// drain opens a file, scans it and closes it.
func drain(t testing.TB, path string, q query) {
	f, err := broadhead.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := f.Scan(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Release()
	for r.Next() {
		continue
	}
	if err := r.Err(); err != nil {
		t.Fatal(err)
	}
}
