package main

import (
	"fmt"
	"strings"
)

// A headline is a result for the README: one cell, or a group's geometric mean.
type headline struct {
	label, table, cell, group string
	entrant                   string // the first of ours, if empty
}

func headlines() []headline {
	return []headline{}
}

// A bar is a headline with its measured ratio.
type bar struct {
	label string
	ratio float64
}

func headlineBars(run results) ([]bar, error) {
	var bars []bar
	for _, h := range headlines() {
		ratio := h.ratio(run.Rows[h.table])
		if ratio == 0 {
			return nil, fmt.Errorf("the run has no result for %q", h.label)
		}
		bars = append(bars, bar{h.label, ratio})
	}
	return bars, nil
}

func (h headline) ratio(rows []row) float64 {
	if own := entrants(rows, ours); h.entrant == "" && len(own) > 0 {
		h.entrant = own[0]
	}
	if h.group != "" {
		mean, _ := summarise(rows, h.group, h.entrant)
		return mean
	}
	for _, r := range rows {
		if r.Name == h.cell {
			return r.ratio(h.entrant)
		}
	}
	return 0
}

func headlineTable(bars []bar) string {
	var out strings.Builder
	out.WriteString("| Job | Speed against the fastest peer |\n| --- | --: |\n")
	for _, b := range bars {
		fmt.Fprintf(&out, "| %s | %s× |\n", b.label, figure(b.ratio))
	}
	return out.String()
}
