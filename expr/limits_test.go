package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/sql"
)

func extremesBatch() arrow.RecordBatch {
	return batchOf([]string{"a", "s"}, []arrow.Array{int32s([]int32{1, 2}), stringsOf([]string{"1", "2"})}, 2)
}

// A form that mentions its operand twice must not bind or run it twice, or these
// would never end.
func TestDeepestExpressions(t *testing.T) {
	for form, want := range map[string]string{
		"% + 0":                             "1 | 2",
		"abs(%)":                            "1 | 2",
		"NULLIF(%, 2)":                      "1 | NULL",
		"COALESCE(%, 0)":                    "1 | 2",
		"CASE % WHEN 0 THEN a ELSE a END":   "1 | 2",
		"CASE WHEN a = 3 THEN 0 ELSE % END": "1 | 2",
		"CASE % WHEN a THEN a WHEN a + 1 THEN 0 END":     "1 | 2",
		"(% BETWEEN 1 AND 1)::INT":                       "1 | 0",
		"(% IN (a, a + 1))::INT":                         "1 | 0",
		"(% IS DISTINCT FROM 0)::INT":                    "1 | 1",
		"(%::TEXT || '')::INT":                           "1 | 2",
		"[%][1]":                                         "1 | 2",
		"list_transform([a], lambda a: %)[1]":            "1 | 2",
		"list_filter([%], lambda e: e > 0)[1]":           "1 | 2",
		"len(CASE WHEN a = 1 THEN s ELSE (%)::TEXT END)": "1 | 1",
	} {
		text := "a"
		for range sql.MaxDepth/3 - 1 {
			text = strings.Replace(form, "%", text, 1)
		}
		if got := outcome(t, text, extremesBatch()).String(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", form, got, want)
		}
	}
}

func TestWidestExpressions(t *testing.T) {
	const n = 3000
	for _, c := range [][4]string{
		{"a IN (", "%d, ", ")", "false | true"},
		{"s IN (", "'%d', ", ")", "false | true"},
		{"a IN (", "a + %d, ", ")", "false | false"},
		{"", "a = %d OR ", "FALSE", "false | true"},
		{"", "s <> '%d' AND ", "TRUE", "true | false"},
		{"CASE a ", "WHEN %d THEN 'x' ", "END", "NULL | x"},
		{"CASE ", "WHEN a = %d THEN a ", "END", "NULL | 2"},
		{"CASE ", "WHEN s = '%d' THEN s || 'x' ", "END", "NULL | 2x"},
		{"COALESCE(", "NULLIF(a, %d), ", ")", "1 | 2"},
		{"[", "a + %d, ", "][1]", "3 | 4"},
	} {
		var items strings.Builder
		for i := range n {
			fmt.Fprintf(&items, c[1], i+2)
		}
		if got := outcome(t, c[0]+items.String()+c[2], extremesBatch()).String(); !strings.HasSuffix(got, ": "+c[3]) {
			t.Errorf("%s: got %s, want %s", c[:3], got, c[3])
		}
	}
}
