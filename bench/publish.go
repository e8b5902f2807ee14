package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// results is one complete run, as it is kept for -publish.
type results struct {
	Setting string           // the machine and the versions
	Rows    map[string][]row // by table
}

func resultsPath(data string) string { return filepath.Join(data, "results.json") }

// keep stores the rows of a complete run.
func (s *session) keep(rows map[string][]row) error {
	var peers []string
	if err := s.ask(false, request{Verb: "versions"}, &peers); err != nil {
		return err
	}
	setting := fmt.Sprintf("Measured on %s (family %d), %d cores, at SIMD level %s, with %s on %s/%s, against %s.",
		cpuid.CPU.BrandName, cpuid.CPU.Family, runtime.NumCPU(), simd.Active(),
		runtime.Version(), runtime.GOOS, runtime.GOARCH, strings.Join(peers, ", "))
	encoded, err := json.Marshal(results{setting, rows})
	if err != nil {
		return err
	}
	return os.WriteFile(resultsPath(s.data), encoded, 0o666)
}

// publish writes the last complete run into the documentation.
func publish(root, data string) error {
	encoded, err := os.ReadFile(resultsPath(data))
	if err != nil {
		return fmt.Errorf("there is no complete run to publish: %w", err)
	}
	var run results
	if err := json.Unmarshal(encoded, &run); err != nil {
		return err
	}
	bars, err := headlineBars(run)
	if err != nil {
		return err
	}
	slower, err := lossTable(losses(), run.Rows)
	if err != nil {
		return err
	}
	sections := []string{"## Where Broadhead is slower\n", slower, "## Results\n", run.Setting + "\n"}
	for _, t := range tables {
		sections = append(sections, markdown(t, run.Rows[t.name]))
	}
	return errors.Join(
		replaceGenerated(filepath.Join(root, "docs", "performance.md"), strings.Join(sections, "\n")),
		replaceGenerated(filepath.Join(root, "README.md"), headlineTable(bars)),
		os.WriteFile(filepath.Join(root, "docs", "ratios.svg"), []byte(chart(bars)), 0o666),
	)
}

// replaceGenerated replaces the part of a page that lies between two marks.
func replaceGenerated(path, content string) error {
	const begin, end = "<!-- begin: written by go run ./bench -publish -->\n", "<!-- end -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, ok := strings.Cut(rest, end)
	if !ok {
		return fmt.Errorf("%s lacks the marks of its generated part", path)
	}
	return os.WriteFile(path, []byte(before+begin+"\n"+content+"\n"+end+after), 0o666)
}
