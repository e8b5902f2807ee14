package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/broadhead-go/broadhead"
)

func init() {
	register(table{
		name: "breadth", order: 80, title: "Odd shapes, through each interface", run: breadthTable,
		method: "Open a file by pyarrow with no index, query it, and close. Unless a case says otherwise, the columns are " +
			"`a: int64` from 0 to 999, `b: float64` and `t: utf8`. Plain reads copy on every side; for a condition the peers may map " +
			"the file. The command is a whole process that writes its result to the null device.",
	})
}

// A breadthCase is a query on a file that breadth.generate writes.
type breadthCase struct {
	name, shape string
	columns     []string
	below       int // keeps the rows with a below it, unless 0
}

func breadthCases() []breadthCase {
	cases := []breadthCase{
		{name: "10 rows", shape: "tiny"},
		{name: "10 rows, WHERE", shape: "tiny", below: 500},
		{name: "last of 2,000 names of 10 KB", shape: "long_names", columns: []string{strings.Repeat("n", 10_000) + "1999"}},
		{name: "a name after a million equal ones", shape: "equal_names", columns: []string{"last"}},
		{name: "200,000 of 400,000 columns", shape: "wide", columns: wideQuery(widePositions(200_000, 400_000)...).Columns},
	}
	for _, shape := range [][2]string{
		{"tiny_batches", "30,000 batches of 8 rows"},
		{"one_batch", "one batch of 10 million rows"},
		{"nulls", "5 million rows, b and t all null"},
		{"feather", "5 million rows under LZ4"},
		{"stream", "a stream of 5 million rows"},
	} {
		cases = append(cases,
			breadthCase{name: shape[1], shape: shape[0]},
			breadthCase{name: shape[1] + ", WHERE 1%", shape: shape[0], below: 10},
			breadthCase{name: shape[1] + ", WHERE 50%", shape: shape[0], below: 500})
	}
	return cases
}

func breadthTable(s *session) error {
	for _, c := range breadthCases() {
		if s.wants(c.name) {
			if err := c.measure(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c breadthCase) measure(s *session) error {
	path, err := s.generated("breadth-"+c.shape+".arrow", "breadth.generate", args{"shape": c.shape})
	if err != nil {
		return err
	}
	q := broadhead.Query{Columns: c.columns}
	arguments := []string{"query", path, "--format", "arrows"}
	if c.below > 0 {
		q.Where = fmt.Sprint("a < ", c.below)
		arguments = append(arguments, "--where", q.Where)
	}
	if c.columns != nil {
		list := s.temp("columns.txt")
		if err := os.WriteFile(list, []byte(strings.Join(c.columns, "\n")), 0o666); err != nil {
			return err
		}
		arguments = append(arguments, "--columns-file", list)
	}
	command, err := s.discardingCommand(arguments...)
	if err != nil {
		return err
	}
	return s.measure(cell{
		name: c.name, group: "All", entrants: []entrant{wideScan("Library", path, q), command},
		peers: "breadth.read", args: args{"command": s.binary, "path": path, "columns": c.columns, "below": c.below},
	})
}

// discardingCommand runs the command. Only its first run, which is compared and
// not timed, keeps the output, since the peers write no file either.
func (s *session) discardingCommand(arguments ...string) (entrant, error) {
	keeping, err := s.commandEntrant(arguments...)
	return entrant{name: "Command", run: func(i int) (result, error) {
		if i == 0 {
			return keeping.run(0)
		}
		return nil, exec.Command(s.binary, arguments...).Run()
	}}, err
}
