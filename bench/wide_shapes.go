package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/broadhead-go/broadhead"
)

// A wideCase is one cell of the table of shapes.
type wideCase struct {
	name  string
	shape wideShape
	query broadhead.Query
	peers string
	args  args
	cold  bool
	note  string
}

func wideCases() []wideCase {
	const million, many = 1_000_000, 100_000
	column := func(name string, shape wideShape, position int) wideCase {
		return wideCase{name: name, shape: shape, query: wideQuery(position), peers: "wide.read", args: args{"positions": []int{position}}}
	}
	tall := wideShape{"flat", 100, 10_000, 32}
	oneBatch := wideCase{name: "one of 10000 batches", shape: tall, query: wideQuery(51), peers: "wide.read_batch", args: args{"position": 51, "batch": 7777}}
	oneBatch.query.FirstBatch, oneBatch.query.EndBatch = 7777, 7778
	byRow := wideCase{name: "rows by number in 10000 batches", shape: tall, query: wideQuery(51), peers: "wide.read_rows", args: args{"position": 51, "first": 7777 * tall.rows}}
	byRow.query.Offset, byRow.query.Limit = int64(7777*tall.rows), int64(tall.rows)
	dictionaries := column("one of 100000 dictionary columns", wideShape{"dictionaries", many, 2, 32}, many/2)
	dictionaries.args["polars"], dictionaries.note = false, "Polars is left out: a run takes it many seconds"
	cases := []wideCase{
		{
			name: "one child of a million", shape: wideShape{"struct", million, 2, 32},
			query: broadhead.Query{Select: fmt.Sprint("s.f", million/2+1)}, peers: "wide.read_child", args: args{"position": million/2 + 1},
		},
		column("all 10000 batches", tall, 51),
		oneBatch,
		byRow,
		column("after 100000 view columns", wideShape{"views", many + 1, 2, 32}, many),
		dictionaries,
	}
	if runtime.GOOS == "linux" {
		cold := column("cold cache, a million fields", wideFlat(million), million/2+1)
		cold.cold, cold.args["cold"] = true, true
		cases = append(cases, cold)
	}
	return cases
}

func wideShapes(s *session) error {
	for _, c := range wideCases() {
		if !s.wants(c.name) {
			continue
		}
		plain, err := s.wideFile(c.shape)
		if err != nil {
			return err
		}
		entrants, files, err := s.wideEntrants(plain, c.query)
		if err != nil {
			return err
		}
		for i := 0; c.cold && i < len(entrants); i++ {
			entrants[i].reset = func() error { return evict(files...) }
		}
		c.args["path"] = plain
		if err := s.measure(cell{name: c.name, entrants: entrants, peers: c.peers, args: c.args, note: c.note}); err != nil {
			return err
		}
	}
	return wideIndexing(s)
}

func wideIndexing(s *session) error {
	const name = "indexing a million fields"
	if !s.wants(name) {
		return nil
	}
	path, err := s.wideFile(wideFlat(1_000_000))
	if err != nil {
		return err
	}
	sidecar := s.temp("wide.bhx")
	run := func(int) (result, error) { return nil, wideWriteSidecar(path, sidecar) }
	return s.measure(cell{
		name: name, entrants: []entrant{{name: "sidecar", run: run, reset: func() error { return os.RemoveAll(sidecar) }}},
		peers: "wide.read", args: args{"path": path, "positions": []int{1}},
	})
}
