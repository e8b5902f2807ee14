package ipcfile

import (
	"os"

	"github.com/broadhead-go/broadhead/internal/pool"
)

// Mapped returns the file and the offset from which p is mapped, or nil if p does not
// lie in the mapping that [WithMapping] made. To pass bytes on, reading them from
// there is about twice as fast as touching their pages. The file remains r's.
func (r *Reader) Mapped(p []byte) (file *os.File, offset int64) {
	whole := r.retainMapping()
	if whole == nil {
		return nil, 0
	}
	defer whole.Release()
	start, inside := pool.Offset(whole.Bytes(), p)
	if !inside {
		return nil, 0
	}
	return r.data.file.File, int64(start)
}

// Unchanged fails if the file has been written to since it was opened. Reads check
// this themselves, but results that point into a mapping change with the file: call
// it after their last use.
func (r *Reader) Unchanged() error {
	if r.input == nil { // a pipe
		return nil
	}
	return r.named(r.input.unchanged())
}
