package ipcfile

import (
	"context"

	"github.com/broadhead-go/broadhead/internal/pool"
)

// CopyMapped copies src to dst, which is no shorter, if src lies in the mapping
// that [WithMapping] made, and reports whether it does. It reads the bytes from the
// file. That is about twice as fast as touching mapped pages for the first time.
func (r *Reader) CopyMapped(ctx context.Context, dst, src []byte) (bool, error) {
	whole := r.retainMapping()
	if whole == nil {
		return false, nil
	}
	defer whole.Release()
	offset, inside := pool.Offset(whole.Bytes(), src)
	if !inside {
		return false, nil
	}
	return true, r.named(r.data.read(ctx, dst[:len(src)], int64(offset)))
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
