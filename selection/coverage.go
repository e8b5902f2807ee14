package selection

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// coverage is the union of ranges that may overlap and come in any order.
// Copying it, rather than each range, keeps shared values shared.
type coverage struct {
	runs     []simd.Run
	unsorted bool
	latest   int // the run that find last returned

	// If the ranges came unsorted, their positions are split into about as many
	// buckets, which makes sorting and finding close to linear. Bucket b holds
	// the runs from firsts[b] up to firsts[b+1].
	firsts []int
	shift  int
}

func (c *coverage) add(start, size int64) {
	if n := len(c.runs); n > 0 {
		last := &c.runs[n-1]
		if last.Start <= start && start <= last.End {
			last.End = max(last.End, start+size)
			return
		}
		c.unsorted = c.unsorted || start < last.Start
	}
	c.runs = append(c.runs, simd.Run{Start: start, End: start + size})
}

// settle makes the runs ascend without touching.
func (c *coverage) settle() {
	if !c.unsorted {
		return
	}
	c.countBuckets()
	ranges := make([]simd.Run, len(c.runs))
	for _, run := range c.runs {
		next := &c.firsts[run.Start>>c.shift]
		ranges[*next] = run
		*next++
	}
	c.runs = c.runs[:0]
	first := 0
	for _, end := range c.firsts {
		bucket := ranges[first:end]
		slices.SortFunc(bucket, func(a, b simd.Run) int { return cmp.Compare(a.Start, b.Start) })
		for _, run := range bucket {
			c.add(run.Start, run.End-run.Start)
		}
		first = end
	}
	c.countBuckets()
}

func (c *coverage) countBuckets() {
	var end int64
	for _, run := range c.runs {
		end = max(end, run.End)
	}
	c.shift = bits.Len64(uint64(end) / uint64(len(c.runs)))
	c.firsts = make([]int, end>>c.shift+2)
	for _, run := range c.runs {
		c.firsts[run.Start>>c.shift+1]++
	}
	for b := 1; b < len(c.firsts); b++ {
		c.firsts[b] += c.firsts[b-1]
	}
}

// find returns the run that holds a position, and how far in that is. Positions
// must come as the starts of the ranges did.
func (c *coverage) find(position int64) (run int, within int64) {
	if c.unsorted {
		first, end := c.firsts[position>>c.shift], c.firsts[position>>c.shift+1]
		c.latest = first - 1 + sort.Search(end-first, func(i int) bool { return c.runs[first+i].Start > position })
	} else if position >= c.runs[c.latest].End {
		c.latest++
	}
	return c.latest, position - c.runs[c.latest].Start
}
