package ipcfile

import "testing"

// AlwaysPick makes reads of chosen rows pick them out of the smallest columns.
func AlwaysPick(t *testing.T) {
	alwaysPick = true
	t.Cleanup(func() { alwaysPick = false })
}
