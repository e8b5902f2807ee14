package ipcfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// A dictionary is one message and the deltas that extend it. Its values are read
// when a column first needs them, and are left to the collector.
type dictionary struct {
	mu       sync.Mutex
	messages []*message
	values   arrow.ArrayData // of the first len(ends) messages
	grown    bool            // see joinDeltas
	ends     []int
	inner    []arrow.ArrayData // the dictionaries that values refers to
}

// A dictionaryVersion is a dictionary as it was after some of its messages. The
// zero version is that of a dictionary that has none.
type dictionaryVersion struct {
	*dictionary
	count int
}

// extend returns the version that follows from one more message.
func (v dictionaryVersion) extend(m *message) dictionaryVersion {
	if v.dictionary == nil || !m.IsDelta {
		v = dictionaryVersion{dictionary: new(dictionary)}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.messages = append(v.messages, m)
	return dictionaryVersion{v.dictionary, len(v.messages)}
}

// A dictionarySource knows the dictionaries that hold for a batch.
type dictionarySource interface {
	findDictionary(ctx context.Context, id int64) (dictionaryVersion, error)
}

// streamDictionaries is what a stream has defined so far. Once a batch has it,
// it does not change.
type streamDictionaries map[int64]dictionaryVersion

func (s streamDictionaries) findDictionary(_ context.Context, id int64) (dictionaryVersion, error) {
	return s[id], nil
}

// fileDictionaries is what is known of a file's dictionaries.
type fileDictionaries struct {
	found sync.Map // from ID to dictionaryVersion

	// Without an index, the first use of any dictionary lists them all.
	mu     sync.Mutex
	listed bool
	ids    []int64 // in order
	blocks []meta.Block
}

func (r *Reader) findDictionary(ctx context.Context, id int64) (v dictionaryVersion, err error) {
	if found, ok := r.dictionaries.found.Load(id); ok {
		return found.(dictionaryVersion), nil
	}
	blocks, err := r.dictionaryBlocks(ctx, id)
	if err != nil {
		return v, err
	}
	r.prefetchHeaders(ctx, blocks)
	var ahead readAhead
	for _, block := range blocks {
		m, err := r.readMessage(ctx, block, meta.KindDictionaryBatch, &ahead)
		switch {
		case err != nil:
			return v, err
		case m.DictionaryID != id:
			return v, meta.Corruptf("the message at offset %d has the ID %d", block.Offset, m.DictionaryID)
		case v.dictionary != nil && !m.IsDelta:
			return v, meta.Corruptf("it is defined twice, but a file may not replace a dictionary")
		}
		v = v.extend(m)
	}
	// The first to be stored wins, so that all batches share its values.
	found, _ := r.dictionaries.found.LoadOrStore(id, v)
	return found.(dictionaryVersion), nil
}

// dictionaryBlocks returns the messages of a dictionary, in the footer's order.
func (r *Reader) dictionaryBlocks(ctx context.Context, id int64) ([]meta.Block, error) {
	if x := r.indexes.stored.Load(); x != nil {
		blocks, err := x.Dictionary(ctx, id)
		if err = r.indexFailed(ctx, x, err); !errors.Is(err, errNoIndex) {
			return blocks, err
		}
	}
	d := &r.dictionaries
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.listed {
		if err := d.list(ctx, r); err != nil {
			return nil, err
		}
	}
	first, _ := slices.BinarySearch(d.ids, id)
	end := first
	for end < len(d.ids) && d.ids[end] == id {
		end++
	}
	return d.blocks[first:end], nil
}

// list opens every dictionary message, because the footer does not give their IDs.
func (d *fileDictionaries) list(ctx context.Context, r *Reader) error {
	blocks, err := r.footerBlocks(ctx, meta.KindDictionaryBatch, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	ids, err := r.survey(ctx, meta.KindDictionaryBatch, blocks, func(m *meta.Message) int64 { return m.DictionaryID })
	if err != nil {
		return err
	}
	d.ids, d.blocks, d.listed = ids, blocks, true
	if !slices.IsSorted(ids) {
		sort.Stable(d)
	}
	return nil
}

func (d *fileDictionaries) Len() int           { return len(d.ids) }
func (d *fileDictionaries) Less(i, j int) bool { return d.ids[i] < d.ids[j] }

func (d *fileDictionaries) Swap(i, j int) {
	d.ids[i], d.ids[j] = d.ids[j], d.ids[i]
	d.blocks[i], d.blocks[j] = d.blocks[j], d.blocks[i]
}

// preloadDictionaries overlaps the round trips for a remote file's dictionaries.
// A failure shows again when the dictionary is used.
func (g *groupReader) preloadDictionaries(plan []node) {
	if !g.message.body.Slow() {
		return
	}
	var plans []*dictionaryPlan
	for i := range plan {
		if values := plan[i].values; values != nil {
			plans = append(plans, values)
		}
	}
	_ = g.crew().Each(g.ctx, len(plans), func(i int) error {
		_, err := g.r.dictionary(g.ctx, g.dictionaries, plans[i])
		return err
	})
}

// dictionaryOf returns the dictionary of an encoded node.
func (g *groupReader) dictionaryOf(n *node) (arrow.ArrayData, error) {
	if g.dictionaries != nil {
		return g.r.dictionary(g.ctx, g.dictionaries, n.values)
	}
	next := g.inner[0]
	g.inner = g.inner[1:]
	return next, nil
}

// dictionary returns the values of a dictionary, which need no release.
func (r *Reader) dictionary(ctx context.Context, source dictionarySource, p *dictionaryPlan) (arrow.ArrayData, error) {
	// Dictionaries within the values are found before this one is locked, so
	// that IDs that form a cycle cannot deadlock.
	var inner []arrow.ArrayData
	for i := range p.plan {
		if values := p.plan[i].values; values != nil {
			data, err := r.dictionary(ctx, source, values)
			if err != nil {
				return nil, err
			}
			inner = append(inner, data)
		}
	}
	v, err := source.findDictionary(ctx, p.id)
	var values arrow.ArrayData
	switch {
	case err != nil:
	case v.dictionary == nil:
		// A column that is all null needs no dictionary.
		values, err = r.readValues(ctx, p, inner, nil)
	default:
		values, err = v.load(ctx, r, p, inner)
	}
	if err != nil {
		return nil, fmt.Errorf("dictionary %d: %w", p.id, err)
	}
	return values, nil
}

func (v dictionaryVersion) load(ctx context.Context, r *Reader, p *dictionaryPlan, inner []arrow.ArrayData) (arrow.ArrayData, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.values != nil && !arrow.TypeEqual(v.values.DataType(), p.plan[0].dataType) {
		return nil, meta.Corruptf("fields of different types share it")
	}
	if !slices.Equal(inner, v.inner) {
		v.values, v.grown, v.ends, v.inner = nil, false, nil, inner
	}
	if len(v.ends) < v.count {
		if err := v.readMore(ctx, r, p); err != nil {
			return nil, err
		}
	}
	if len(v.ends) > v.count {
		return array.NewSliceData(v.values, 0, int64(v.ends[v.count-1])), nil
	}
	return v.values, nil
}

// readMore extends the values to cover this version's messages.
func (v dictionaryVersion) readMore(ctx context.Context, r *Reader, p *dictionaryPlan) error {
	var parts []arrow.ArrayData
	ends, end := v.ends, 0
	if v.values != nil {
		parts, end = append(parts, v.values), v.values.Len()
	}
	for _, m := range v.messages[len(ends):v.count] {
		values, err := r.readValues(ctx, p, v.inner, m)
		if err != nil {
			return err
		}
		end += values.Len()
		parts, ends = append(parts, values), append(ends, end)
	}
	values, grown, err := parts[0], false, r.input.unchanged()
	if err == nil && len(parts) > 1 {
		values, grown, err = joinDeltas(values, v.grown, parts[1:])
	}
	if err == nil {
		v.values, v.grown, v.ends = values, grown, ends
	}
	return err
}

// readValues reads one message of a dictionary. A nil message has no values.
func (r *Reader) readValues(ctx context.Context, p *dictionaryPlan, inner []arrow.ArrayData, m *message) (arrow.ArrayData, error) {
	g := newGroupReader(ctx, &job{r: r, message: m, lasting: true, inner: inner}, p.plan)
	defer g.recycle()
	if m == nil {
		g.locateNothing()
		g.makeRoom()
		return g.assemble(0)
	}
	if err := g.locate(); err != nil {
		return nil, err
	}
	g.makeRoom()
	if err := g.load(0, len(p.plan)); err != nil {
		return nil, err
	}
	return g.assemble(0)
}
