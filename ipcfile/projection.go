package ipcfile

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A Pick chooses a field, or parts of it.
type Pick struct {
	Field Field
	// Only, unless nil, lists the children to keep. A struct keeps just those.
	// A list of any kind keeps its element as picked, or if Only is empty gets
	// one of the null type; a map treats its values so, and keeps its keys.
	// Other types are always read whole.
	Only []Pick
}

// A Projection is a plan for reading some fields from any batch of one reader.
// It is safe for concurrent use.
type Projection struct {
	r      *Reader
	schema *arrow.Schema
	all    bool
	// The columns are in the order of the file, without repeats.
	plan    []node
	columns int
	groups  []group
	// outputs gives, for each field of schema, its column. It is nil if they
	// are in the same order.
	outputs []int32
}

// A group is neighbouring columns that are read together.
type group struct {
	plan        []node
	firstColumn int
}

// groupSize is how many nodes make a group: enough to merge reads, and few
// enough that their entries stay in the processor's cache.
const groupSize = 2048

// Schema returns the schema of what is read, with the file's metadata. If some
// columns are left out, so is a "pandas" entry of over 256 KiB, which describes
// them all; [Reader.Metadata] has it.
func (p *Projection) Schema() *arrow.Schema { return p.schema }

// ProjectAll returns the projection of every column.
func (r *Reader) ProjectAll(ctx context.Context) (*Projection, error) {
	p := &Projection{r: r, all: true}
	err := r.withSchema(ctx, r.columns, func(b *meta.Buf, o *outline) {
		planner := planner{buf: b, plan: make([]node, 0, o.Fields.Len+o.Fields.Len/16)}
		fields, _ := planner.siblings(o.Fields, meta.Position{}, 1)
		p.finish(&planner, fields, o)
	})
	if err != nil {
		return nil, r.named(err)
	}
	return p, nil
}

// Project returns the projection of some columns, which may be in any order and
// may repeat.
func (r *Reader) Project(ctx context.Context, picks []Pick) (*Projection, error) {
	root := r.Root()
	if err := checkPicks(&root, picks); err != nil {
		return nil, r.named(err)
	}
	p := &Projection{r: r, outputs: make([]int32, len(picks))}
	err := r.withSchema(ctx, len(picks), func(b *meta.Buf, o *outline) {
		planner := planner{buf: b, plan: make([]node, 0, len(picks))}
		fields := make([]arrow.Field, len(picks))
		column, previous := int32(-1), -1
		for _, i := range fileOrder(picks) {
			if previous >= 0 && sameWhole(&picks[i], &picks[previous]) {
				fields[i] = fields[previous]
			} else {
				fields[i] = planner.pick(&picks[i])
				column++
			}
			p.outputs[i], previous = column, int(i)
		}
		p.finish(&planner, fields, o)
	})
	if err != nil {
		return nil, r.named(err)
	}
	return p, nil
}

func checkPicks(parent *Field, picks []Pick) error {
	for i := range picks {
		f := &picks[i].Field
		if f.r != parent.r || f.parent == nil || f.parent.table != parent.table {
			return errors.New("a pick must be a column of this reader, and what it keeps its own children")
		}
		if err := checkPicks(f, picks[i].Only); err != nil {
			return err
		}
	}
	return nil
}

func sameWhole(a, b *Pick) bool {
	return a.Field.position == b.Field.position && a.Only == nil && b.Only == nil
}

// fileOrder returns the numbers of picks, ordered by their fields' positions.
func fileOrder(picks []Pick) []uint64 {
	order := make([]uint64, len(picks))
	for i := range picks {
		order[i] = uint64(picks[i].Field.position)<<32 | uint64(i)
	}
	slices.Sort(order)
	for i := range order {
		order[i] = uint64(uint32(order[i]))
	}
	return order
}

func (p *Projection) finish(planner *planner, fields []arrow.Field, o *outline) {
	decode := o.metadata
	if len(fields) < o.Fields.Len {
		decode = o.abridgedMetadata
	}
	metadata := decode(planner.buf)
	if planner.buf.Err() != nil {
		return
	}
	p.schema, p.plan = arrow.NewSchema(fields, &metadata), planner.plan
	column := 0
	for start := 0; start < len(p.plan); {
		g, end := group{firstColumn: column}, start
		for ; end < len(p.plan) && end-start < groupSize; column++ {
			end += int(p.plan[end].size)
		}
		g.plan, start = p.plan[start:end], end
		p.groups = append(p.groups, g)
	}
	p.columns = column
}

// columnName is for errors.
func (p *Projection) columnName(column int) string {
	if p.outputs != nil {
		column = slices.Index(p.outputs, int32(column))
	}
	return p.schema.Field(column).Name
}
