//go:build !linux

package ipcfile

import "io"

// outputHints has nothing to tell this system.
type outputHints struct{}

func (*outputHints) inspect(io.Writer)        {}
func (*outputHints) reserve(io.Writer, int64) {}
