package main

import (
	"strings"
	"testing"
)

func TestEveryLossNeedsAReason(t *testing.T) {
	against := func(name string, seconds float64) row {
		return row{Name: name, Timings: []timing{{"Broadhead", ours, seconds}, {"pyarrow", peer, 2}, {"floor", reference, 0.1}}}
	}
	run := map[string][]row{"read": {against("wide", 1), against("tall", 3)}}
	known := []loss{{"/wide/", "Wide files", "They are wide."}, {"^read/tall/Broadhead$", "Tall files", "They are tall."}}
	if table, err := lossTable(known, run); err != nil || !strings.HasSuffix(table, "--- |\n| Tall files | They are tall. |\n") {
		t.Errorf("got %q, with error %v", table, err)
	}
	if _, err := lossTable(known[:1], run); err == nil || !strings.Contains(err.Error(), "read/tall/Broadhead") {
		t.Errorf("got error %v", err)
	}
}
