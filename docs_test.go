package broadhead_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readAll(t *testing.T, patterns ...string) map[string]string {
	contents := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			contents[path] = string(content)
		}
	}
	return contents
}

func pages(t *testing.T) map[string]string { return readAll(t, "README.md", "*/*.md") }

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoInTheDocsComesFromExamples(t *testing.T) {
	var examples strings.Builder
	for _, code := range readAll(t, "example*_test.go", "*/example*_test.go", "*/*/example*_test.go") {
		examples.WriteString(squeeze(code))
	}
	for path, page := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(page, -1) {
			if !strings.Contains(examples.String(), squeeze(block[1])) {
				t.Errorf("%s has code that is in no example:\n%s", path, block[1])
			}
		}
	}
}

func TestLinksInTheDocsLeadToFiles(t *testing.T) {
	for path, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
