package expr

import (
	"fmt"
	"testing"
)

func benchmarkEval(b *testing.B, name, sql string, rows int) {
	b.Run(name, func(b *testing.B) {
		batch := counting(rows)
		p, err := Compile(sql, batch.Schema())
		if err != nil {
			b.Fatal(err)
		}
		b.ReportAllocs()
		for b.Loop() {
			result, err := p.Eval(batch)
			if err != nil {
				b.Fatal(err)
			}
			result.Release()
		}
	})
}

// BenchmarkIn shows where a hash table overtakes comparisons.
func BenchmarkIn(b *testing.B) {
	for _, size := range []int{2, 7, 8, 1000} {
		list := joined(size, ", ", func(i int) string { return fmt.Sprint(7 * i) })
		benchmarkEval(b, fmt.Sprint(size), "n IN ("+list+")", 8192)
	}
}

// BenchmarkCall shows what a call costs apart from its rows.
func BenchmarkCall(b *testing.B) {
	benchmarkEval(b, "comparison", "n < 5", 64)
	benchmarkEval(b, "fused CASE", "CASE WHEN n < 5 THEN n + 1 WHEN n < 9 THEN n * 2 ELSE n END", 64)
	benchmarkEval(b, "other CASE", "CASE WHEN n < 5 THEN [n] END", 64)
}

// BenchmarkChain shows that compiling takes linear time.
func BenchmarkChain(b *testing.B) {
	schema := counting(0).Schema()
	for _, size := range []int{1000, 100_000} {
		for name, sql := range map[string]string{
			"IN":   "n IN (" + joined(size, ", ", func(i int) string { return fmt.Sprint(i) }) + ")",
			"OR":   joined(size, " OR ", func(i int) string { return fmt.Sprint("n = ", i) }),
			"CASE": "CASE n " + joined(size, " ", func(i int) string { return fmt.Sprintf("WHEN %d THEN 'v%[1]d'", i) }) + " END",
		} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if _, err := Compile(sql, schema); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
