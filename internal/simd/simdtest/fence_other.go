//go:build !unix

package simdtest

import "testing"

// fenced returns ordinary memory: results are still compared here, and stray
// accesses are caught where the same assembly runs on Unix.
func fenced(_ testing.TB, size int) []byte {
	return make([]byte, size+64)[:(size+63)&^63]
}
