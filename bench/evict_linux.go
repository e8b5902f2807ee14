package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// evict drops files from the page cache.
func evict(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		// Only clean pages can be dropped.
		if err := errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
