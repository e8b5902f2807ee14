package ipcfile

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/crew"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/names"
	"github.com/broadhead-go/broadhead/internal/validate"
)

// A job is one read of one message, shared by the readers of its groups.
type job struct {
	r            *Reader
	message      *message
	dictionaries dictionarySource
	inner        []arrow.ArrayData // in place of dictionaries: those still to be used, in the order of the plan
	mem          memory.Allocator
	rows         *rowChoice // nil for all
	all          bool       // every column is wanted
	lasting      bool       // nobody will release the result, so it must pin nothing
	checking     bool       // contents are checked too, and nothing is kept: a batch may exceed memory

	loaded   atomic.Int64 // stored bytes
	expanded atomic.Int64 // decompressed bytes
}

func (j *job) crew() *crew.Crew {
	if j.message.body.Slow() {
		return j.message.body.crew
	}
	return j.r.crew
}

func (j *job) rowCount() int64 {
	if j.rows != nil {
		return j.rows.count
	}
	return j.message.Rows
}

func (j *job) bigEndian() bool { return j.r.schema.outline.Load().BigEndian }

// A groupReader reads the columns of one group from one message, in three steps:
// it locates their buffers, loads them, and assembles arrays.
type groupReader struct {
	*job
	ctx  context.Context
	plan []node

	entries     []entry // one for each node of plan, and one to end them
	buffers     []span  // within the body
	headerSpans []span

	// Results keep pieces of these.
	data []*memory.Buffer // one for each of buffers
	slab []array.Data     // one for each node of plan
}

var groupReaders sync.Pool

func newGroupReader(ctx context.Context, j *job, plan []node) *groupReader {
	g, ok := groupReaders.Get().(*groupReader)
	if !ok {
		g = new(groupReader)
	}
	g.job, g.ctx, g.plan = j, ctx, plan
	return g
}

// makeRoom prepares for loading what has been located.
func (g *groupReader) makeRoom() {
	g.data, g.slab = newSlab[*memory.Buffer](g.entries[len(g.plan)].first), newSlab[array.Data](len(g.plan))
}

func (g *groupReader) recycle() {
	g.job, g.ctx, g.plan, g.data, g.slab = nil, nil, nil, nil, nil
	groupReaders.Put(g)
}

// A share is some columns of a group, for one thread.
type share struct {
	firstColumn int
	first, end  int  // of its nodes
	picked      bool // it is one column, of which only the chosen rows are read
}

// shareSize is about how many stored bytes make a share, so that what is loaded
// is checked while it is still in the processor's cache. Compressed bytes take
// longer, and grow.
const shareSize, compressedShareSize = 256 << 10, 32 << 10

// readColumns reads the group into columns, from first on.
func (g *groupReader) readColumns(p *Projection, first int, columns []arrow.Array) error {
	if err := g.locate(); err != nil {
		return err
	}
	g.makeRoom()
	limit := int64(shareSize)
	if g.message.body.Slow() {
		limit = math.MaxInt64 // more requests can merge
	} else if g.message.Compression != meta.NoCompression {
		limit = compressedShareSize
	}
	shares, size := make([]share, 0, 1), limit
	for column, n := range columnsOf(g.plan, first, 0) {
		if rows := g.entries[n].length; rows != g.message.Rows {
			return columnError(p, column, meta.Corruptf("it has %d rows, but its batch has %d", rows, g.message.Rows))
		}
		picked := g.rows != nil && g.worthPicking(n)
		if size >= limit || picked {
			shares, size = append(shares, share{firstColumn: column, first: n, picked: picked}), 0
		}
		shares[len(shares)-1].end = n + int(g.plan[n].size)
		if size += sizeOf(g.buffersUnder(n)); picked {
			size = limit
		}
	}
	return g.crew().Each(g.ctx, len(shares), func(i int) error { return g.readShare(p, shares[i], columns) })
}

func (g *groupReader) readShare(p *Projection, s share, columns []arrow.Array) error {
	read := g.pickColumn
	if !s.picked {
		defer releaseBuffers(g.data[g.entries[s.first].first:g.entries[s.end].first])
		if err := g.load(s.first, s.end); err != nil {
			return g.blame(p, s, err)
		}
		g.preloadDictionaries(g.plan[s.first:s.end])
		read = g.column
	}
	for column, n := range columnsOf(g.plan[:s.end], s.firstColumn, s.first) {
		values, err := read(n)
		switch {
		case err != nil:
			return columnError(p, column, err)
		case g.checking:
			values.Release()
		default:
			columns[column] = values
		}
	}
	return nil
}

// column returns the chosen rows of a column that has been loaded whole.
func (g *groupReader) column(n int) (arrow.Array, error) {
	data, err := g.assemble(n)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	if g.checking {
		if err := validate.Full(data); err != nil {
			return nil, meta.Corruptf("%w", err)
		}
	}
	if g.rows != nil {
		return g.rows.ofColumn(data)
	}
	return array.MakeFromData(data), nil
}

// blame names the column in an error about one buffer.
func (g *groupReader) blame(p *Projection, s share, err error) error {
	if bad, ok := errors.AsType[bufferError](err); ok {
		for column, n := range columnsOf(g.plan, s.firstColumn, s.first) {
			if bad.buffer < g.entries[n+int(g.plan[n].size)].first {
				return columnError(p, column, err)
			}
		}
	}
	return err
}

// columnsOf yields the number and the node of each column in a plan, from the
// given one on.
func columnsOf(plan []node, firstColumn, firstNode int) iter.Seq2[int, int] {
	return func(yield func(column, n int) bool) {
		for column, n := firstColumn, firstNode; n < len(plan) && yield(column, n); column++ {
			n += int(plan[n].size)
		}
	}
}

func columnError(p *Projection, column int, err error) error {
	return fmt.Errorf("column %s: %w", names.Quote(p.columnName(column)), err)
}
