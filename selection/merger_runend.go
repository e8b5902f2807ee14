package selection

import (
	"cmp"
	"slices"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// mergeRunEnds cuts the parts' runs where the source changes, and merges the
// values behind the pieces.
func (m merger) mergeRunEnds(out result, parts []part) error {
	pickers := make([]runPicker, len(parts))
	for i := range parts {
		if err := pickers[i].open(m.mem, &parts[i].node); err != nil {
			return err
		}
	}
	encoder := runEncoder{mem: m.mem}
	defer encoder.free()
	choice, err := encodeSegments(&encoder, pickers, segmentsOf(parts), int64(out.Len()))

	values := make([]part, len(parts))
	defer releaseParts(values)
	for i := range pickers {
		err = values[i].adopt(pickers[i].pickUsed(picker{mem: m.mem}, err))
	}
	if err != nil {
		return err
	}
	merged, err := m.mergeByChoice(values, choice)
	if out.setChild(1, merged, err) != nil {
		return err
	}
	ends, err := encoder.finish(&pickers[0].endsNode)
	return out.setChild(0, ends, err)
}

// A segment is a stretch of a merge's result that comes from one part.
type segment struct {
	simd.Run
	part int32
}

func segmentsOf(parts []part) (segments []segment) {
	for i := range parts {
		for _, run := range parts[i].to.runs() {
			if run.Start < run.End {
				segments = append(segments, segment{run, int32(i)})
			}
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.Start, b.Start) })
	return segments
}

// encodeSegments returns the part that each run of the result comes from, or -1
// for a run of nulls.
func encodeSegments(e *runEncoder, pickers []runPicker, segments []segment, length int64) (choice []int32, err error) {
	nullsUpTo := func(row int64) {
		if e.rows < row {
			e.add(row-e.rows, true)
			choice = append(choice, -1)
		}
	}
	next := make([]int64, len(pickers))
	for _, s := range segments {
		nullsUpTo(s.Start)
		from := next[s.part]
		next[s.part] += s.End - s.Start
		pickers[s.part].last = -1
		if err := pickers[s.part].emitRange(e, from, next[s.part]); err != nil {
			return nil, err
		}
		for len(choice) < len(e.ends) {
			choice = append(choice, s.part)
		}
	}
	nullsUpTo(length)
	return choice, nil
}
