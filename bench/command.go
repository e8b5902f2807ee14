package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

func init() {
	register(table{
		name: "command", order: 60, title: "The command", run: commandTable,
		method: "Broadhead is timed as a whole process, and the peers inside a Python that is already running. " +
			"CSV and JSON Lines go from an Arrow file to a new file; in CSV, a struct is a cell of JSON. " +
			"For names, the peers stop at a list in memory, and for one column at a table.",
	})
}

func commandTable(s *session) error {
	for _, shape := range []struct {
		name string
		rows int
	}{{"mixed", 1 << 20}, {"integers", 1 << 20}, {"floats", 1 << 20}, {"strings", 1 << 20}, {"wide", 1 << 12}, {"order", 1 << 18}} {
		name := fmt.Sprintf("%s, %d rows", shape.name, shape.rows)
		if err := s.textCells(name, func() (string, error) { return s.commandFile(shape.name, shape.rows) }); err != nil {
			return err
		}
	}
	if err := commandNames(s); err != nil {
		return err
	}
	return commandOneColumn(s)
}

func (s *session) commandFile(shape string, rows int) (string, error) {
	name := fmt.Sprintf("command-%s-%d.arrow", strings.ReplaceAll(shape, " ", "_"), rows)
	return s.generated(name, "command.generate", args{"shape": shape, "rows": rows})
}

// textCells measures the conversion of a file to CSV and to JSON Lines.
func (s *session) textCells(shape string, file func() (string, error)) error {
	for _, extension := range []string{"csv", "jsonl"} {
		name := extension + ", " + shape
		if !s.wants(name) {
			continue
		}
		path, err := file()
		if err != nil {
			return err
		}
		e, err := s.commandEntrant("query", path, "--format", extension)
		if err != nil {
			return err
		}
		err = s.measure(cell{
			name: name, group: extension, entrants: []entrant{e},
			peers: "command.text", args: args{"path": path, "extension": extension, "out": s.temp("command-peer")},
		})
		if err = errors.Join(err, e.reset()); err != nil {
			return err
		}
	}
	return nil
}

const commandFields = 1_000_000

func commandNames(s *session) error {
	const name = "schema --names, a million fields"
	if !s.wants(name) {
		return nil
	}
	path, err := s.wideFile(wideFlat(commandFields))
	if err != nil {
		return err
	}
	e, err := s.commandEntrant("schema", path, "--names")
	if err != nil {
		return err
	}
	return s.measure(cell{name: name, entrants: []entrant{e}, peers: "command.names", args: args{"path": path}})
}

func commandOneColumn(s *session) error {
	const name, position = "query, one column of a million, indexed", commandFields/2 + 1
	if !s.wants(name) {
		return nil
	}
	plain, err := s.wideFile(wideFlat(commandFields))
	if err != nil {
		return err
	}
	indexed, err := s.wideIndexed(plain)
	if err != nil {
		return err
	}
	query := []string{"query", indexed, "--columns", fmt.Sprint("f", position), "--format", "arrows"}
	e, err := s.commandEntrant(query...)
	if err != nil {
		return err
	}
	return s.measure(cell{
		name: name, entrants: []entrant{e}, note: commandPeakMemory(s.binary, query),
		peers: "wide.read", args: args{"path": plain, "positions": []int{position}},
	})
}

// commandEntrant runs the command with a new file as its standard output.
func (s *session) commandEntrant(arguments ...string) (entrant, error) {
	binary, err := s.command()
	path := s.temp("command-output")
	return entrant{
		name:  "Broadhead",
		reset: func() error { return os.RemoveAll(path) },
		run: func(int) (result, error) {
			out, err := os.Create(path)
			if err != nil {
				return nil, err
			}
			defer out.Close()
			cmd := exec.Command(binary, arguments...)
			cmd.Stdout, cmd.Stderr = out, os.Stderr
			return written(path), cmd.Run()
		},
	}, err
}

// commandPeakMemory asks the command itself, since the figure that the system
// gives a parent includes the parent's own peak. It is "" where that is unknown.
func commandPeakMemory(binary string, query []string) string {
	output, _ := exec.Command(binary, append(query, "--stats")...).CombinedOutput() // measure reports a failure
	if found := regexp.MustCompile(`peak memory: +(.*)`).FindSubmatch(output); found != nil {
		return "peak memory " + string(found[1])
	}
	return ""
}
