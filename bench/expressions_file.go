package main

import (
	"context"
	"fmt"
	"os"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/expr"
	"github.com/broadhead-go/broadhead/ipcfile"
)

func init() {
	register(table{
		name: "compile", order: 52, title: "Compiling against many columns", run: runCompile,
		method: "An expression that names three columns. `Compile` is given a schema that is already in memory. " +
			"`Prepare` opens an indexed file, finds the names and compiles.",
	})
}

func evalFromFile(s *session, w exprWorkload, name string) error {
	if !s.wants(name) {
		return nil
	}
	path, err := w.path(s)
	if err != nil {
		return err
	}
	return s.measure(cell{
		name:     name,
		entrants: []entrant{wideScan("Scan", path, broadhead.Query{Select: arithmeticCase})},
		peers:    "expressions.from_file", args: args{"path": path, "sql": arithmeticCase, "job": "nested"},
	})
}

func copyWhere(s *session) error {
	for _, w := range []exprWorkload{{"order", 64, 4}, {"order", 8, 128}} {
		for _, percent := range []int{1, 50} {
			name := fmt.Sprintf("WHERE keeping %d%%, %d items", percent, w.items)
			if !s.wants(name) {
				continue
			}
			path, err := w.path(s)
			if err != nil {
				return err
			}
			out, below := s.temp("kept"), 10*percent
			q := broadhead.Query{Where: fmt.Sprint("s.a < ", below)}
			if err := s.measure(cell{
				name: name, group: "all",
				entrants: []entrant{{
					name:  "Scan",
					reset: func() error { return os.RemoveAll(out) },
					run:   func(int) (result, error) { return written(out), copyRows(path, out, q) },
				}},
				peers: "expressions.file_to_file", args: args{"path": path, "out": out, "below": below},
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyRows writes the result of a query on one file to another.
func copyRows(from, to string, q broadhead.Query, opts ...ipcfile.WriterOption) error {
	ctx := context.Background()
	f, err := broadhead.Open(ctx, from)
	if err != nil {
		return err
	}
	defer f.Close()
	rows, err := f.Scan(ctx, q)
	if err != nil {
		return err
	}
	defer rows.Release()
	w, err := ipcfile.Create(to, rows.Schema(), opts...)
	if err != nil {
		return err
	}
	defer w.Abort()
	for rows.Next() {
		if err := w.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.Close()
}

func runCompile(s *session) error {
	for _, fields := range []int{1000, 1_000_000} {
		if name := fmt.Sprint(fields, " fields"); s.wants(name) {
			if err := compileAgainst(s, name, fields); err != nil {
				return err
			}
		}
	}
	return nil
}

func compileAgainst(s *session, name string, fields int) error {
	plain, err := s.wideFile(wideFlat(fields))
	if err != nil {
		return err
	}
	path, err := s.wideIndexed(plain)
	if err != nil || s.prepare {
		return err
	}
	data, err := load(path)
	if err != nil {
		return err
	}
	defer data.Release()
	ctx := context.Background()
	sql := fmt.Sprintf("CASE WHEN f0 < 500 THEN f%d + 1 ELSE len(f%d) END", fields/2, fields-1)
	return s.measure(cell{name: name, entrants: []entrant{
		{name: "Compile", run: func(int) (result, error) {
			_, err := expr.Compile(sql, data[0].Schema())
			return nil, err
		}},
		{name: "Prepare", run: func(int) (result, error) {
			f, err := broadhead.Open(ctx, path)
			if err != nil {
				return nil, err
			}
			defer f.Close()
			_, err = broadhead.Prepare(ctx, broadhead.Query{Select: sql}, f)
			return nil, err
		}},
	}})
}
