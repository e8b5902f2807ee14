package main

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A loss gives the reason why a peer is faster in some cells.
type loss struct {
	cells        string // a regular expression, for "table/case/entrant"
	what, reason string
}

// lossTable lists the losses that a run shows, each cell under the first that matches
// it. A cell that loses without a reason is an error.
func lossTable(known []loss, run map[string][]row) (string, error) {
	seen := make([]bool, len(known))
	var unexplained []error
	for _, cell := range losingCells(run) {
		i := slices.IndexFunc(known, func(l loss) bool { return regexp.MustCompile(l.cells).MatchString(cell) })
		if i < 0 {
			unexplained = append(unexplained, fmt.Errorf("%s is slower than a peer, and reasons.go does not say why", cell))
		} else {
			seen[i] = true
		}
	}
	var out strings.Builder
	out.WriteString("Every ratio below 1 in the results has its reason here.\n\n| Case | Reason |\n| --- | --- |\n")
	for i, l := range known {
		if seen[i] {
			fmt.Fprintf(&out, "| %s | %s |\n", l.what, l.reason)
		}
	}
	return out.String(), errors.Join(unexplained...)
}

func losingCells(run map[string][]row) (cells []string) {
	for _, table := range slices.Sorted(maps.Keys(run)) {
		for _, r := range run[table] {
			for _, t := range r.Timings {
				if ratio := r.ratio(t.Name); t.Role == ours && ratio > 0 && ratio < 1 {
					cells = append(cells, table+"/"+r.Name+"/"+t.Name)
				}
			}
		}
	}
	return cells
}
