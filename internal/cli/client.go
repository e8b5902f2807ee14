package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/spf13/cobra"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/internal/client"
	"github.com/broadhead-go/broadhead/ipcfile"
	"github.com/broadhead-go/broadhead/remote"
)

func newClient() *cobra.Command {
	return &cobra.Command{
		Use:    "client",
		Short:  "Answer the requests of the Python package",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: action(func(ctx context.Context, _ []string) error {
			return serveClient(ctx, client.NewConn(os.Stdin, os.Stdout))
		}),
	}
}

func serveClient(ctx context.Context, conn *client.Conn) error {
	for {
		request, err := conn.Accept()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		call := clientCall{conn, request, source{threads: request.Threads}}
		// A result that is only passed on need not be copied into this process first.
		// A stream is exempt: its client uses batches before the files' last check.
		if request.Action == "read" && !request.Stream && request.Select == "" && request.Where == "" {
			call.source.mapping = mapLarge
		}
		if err = call.answer(ctx); ctx.Err() != nil {
			return nil // the client learns of the signal from the exit status
		}
		if err := conn.Finish(err); err != nil {
			return err
		}
	}
}

// A clientCall is a request of the Python package, and the way to answer it.
type clientCall struct {
	conn *client.Conn
	*client.Request
	source source
}

func (c clientCall) answer(ctx context.Context) error {
	switch c.Action {
	case "read":
		return c.withFiles(ctx, c.read)
	case "names":
		return c.withFiles(ctx, c.names)
	case "index":
		return c.index(ctx)
	case "partitions":
		return c.partitions(ctx)
	}
	return fmt.Errorf("unknown action %q; the package and the command are of different versions", c.Action)
}

func (c clientCall) withFiles(ctx context.Context, use func(context.Context, inputs) error) error {
	paths, files, err := c.open(ctx, client.Files)
	if errors.Is(err, fs.ErrNotExist) {
		paths, files, err = c.open(ctx, client.CheckedFiles) // an S3 name may be a prefix
	}
	if err != nil {
		return err
	}
	defer files.Close()
	if c.Version != "" {
		// Checked after opening, so that what was opened is no newer.
		if now, err := client.Version(ctx, paths[0]); err != nil {
			return err
		} else if now != c.Version {
			return fmt.Errorf("%s changed after the read was planned; load it again", displayName(paths[0]))
		}
	}
	err = use(ctx, files)
	if err = cmp.Or(files.unchanged(), err); err != nil { // a change is the cause of whatever else failed
		return err
	}
	return c.conn.Warn(files.indexNotices()...)
}

func (c clientCall) open(ctx context.Context, find func(context.Context, *client.Request) ([]string, error)) ([]string, inputs, error) {
	paths, err := find(ctx, c.Request)
	if err != nil {
		return nil, nil, err
	}
	files, err := c.source.openAll(ctx, paths)
	return paths, files, err
}

// query returns the request's query, and whether it asks for rows with no columns,
// which a Query cannot say.
func (c clientCall) query() (q broadhead.Query, noColumns bool, err error) {
	q = broadhead.Query{
		Columns: c.Columns, Positions: c.Positions, Select: c.Select, Where: c.Where,
		SkipMissing: c.SkipMissing, Offset: c.Offset, FirstBatch: c.FirstBatch, EndBatch: c.EndBatch,
	}
	if c.Limit != nil {
		q.Limit = *c.Limit
	}
	if c.Match != nil {
		if q.Match = *c.Match; q.Match == "" {
			q.Match = "^"
		}
	}
	if c.ColumnList != nil {
		if q.Columns, err = parseNames(*c.ColumnList); err == nil && len(q.Columns) == 0 {
			err = errors.New("the list of columns is empty; leave it out to keep them all")
		}
	}
	return q, q.Columns != nil && len(q.Columns) == 0 && q.Select == "" && q.Match == "", err
}

func (c clientCall) read(ctx context.Context, files inputs) error {
	q, noColumns, err := c.query()
	if err != nil {
		return err
	}
	if noColumns {
		q.Select = "NULL" // reads no column
	}
	plan, err := broadhead.Prepare(ctx, q, files...)
	if err != nil {
		return err
	}
	if missing := plan.Missing(); len(missing) > 0 {
		if err := c.conn.Warn(skippedNotice(missing)); err != nil {
			return err
		}
	}
	schema := plan.Schema()
	if noColumns {
		schema = arrow.NewSchema(nil, nil)
	}
	return c.send(ctx, result{plan: plan, noRows: c.Limit != nil && *c.Limit == 0, joined: !c.Stream, files: files}, schema)
}

// send sends a result as a stream with the given schema: its own, or one of no columns.
func (c clientCall) send(ctx context.Context, r result, schema *arrow.Schema) error {
	readers := make([]*ipcfile.Reader, len(r.files))
	for i, file := range r.files {
		readers[i] = file.Reader()
	}
	data := c.conn.Writer(readers)
	w, err := ipcfile.NewWriter(data, schema, ipcfile.AsStream())
	if err != nil {
		return err
	}
	defer w.Abort()
	err = r.each(ctx, func(batch arrow.RecordBatch) error {
		if schema.NumFields() == 0 {
			batch = array.NewRecordBatch(schema, nil, batch.NumRows())
			defer batch.Release()
		}
		if err := cmp.Or(w.Write(batch), data.Drain()); err != nil || !c.Stream {
			return err
		}
		return c.conn.Flush()
	})
	if err != nil {
		return err
	}
	return cmp.Or(w.Close(), data.Drain())
}

func (c clientCall) names(ctx context.Context, files inputs) error {
	var pattern *regexp.Regexp
	if c.Match != nil {
		var err error
		if pattern, err = regexp.Compile(*c.Match); err != nil {
			return err
		}
	}
	list := []string{}
	for name, err := range files[0].Reader().Root().Names(ctx) {
		if err != nil {
			return err
		}
		if pattern == nil || pattern.MatchString(name) {
			list = append(list, name)
		}
	}
	return c.conn.Value(list)
}

func (c clientCall) index(ctx context.Context) error {
	paths, err := client.Files(ctx, c.Request)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(paths, remote.IsURL) {
		return errors.New(`only local files can be indexed in place; for a URL, run "python -m broadhead index URL -o FILE.bhx"`)
	}
	for _, path := range paths {
		if _, err := c.source.index(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

func (c clientCall) partitions(ctx context.Context) error {
	parts, err := client.Partitions(ctx, c.Request, func(path string) (batches int, err error) {
		file, err := c.source.open(ctx, path)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		return file.Reader().NumBatches(), nil
	})
	if err != nil {
		return err
	}
	return c.conn.Value(parts)
}
