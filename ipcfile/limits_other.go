//go:build !linux

package ipcfile

import "math"

func addressSpaceLimit() uint64 { return math.MaxUint64 }
