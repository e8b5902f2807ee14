// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A File collects content for a path. Until Commit succeeds, whatever was at
// that path stays as it was.
type File struct {
	*os.File
	path   string // where the content goes; "" if File is the destination itself
	temp   string // where the content waits; "" while it has no name
	closed bool
}

// readOnlyError is the cause of a refusal to replace a file.
type readOnlyError struct{}

func (readOnlyError) Error() string { return "the file is read-only" }
func (readOnlyError) Unwrap() error { return fs.ErrPermission }

// Create starts a file that will replace path, or the file that path links to,
// with that file's permissions, unless they let nobody write. A device or a pipe
// cannot be replaced, so it is written directly.
func Create(path string) (*File, error) {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if old != nil && !old.Mode().IsRegular() {
		return direct(path)
	}
	f := &File{path: path}
	if old != nil {
		if old.Mode().Perm()&0o222 == 0 { // a rename would not ask
			return nil, &fs.PathError{Op: "replace", Path: path, Err: readOnlyError{}}
		}
		if f.path, err = filepath.EvalSymlinks(path); err != nil {
			return direct(path) // an open file that has no name, as /dev/stdout can be
		}
	}
	if err := f.open(old); err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: cause(err)}
	}
	return f, nil
}

func direct(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return nil, err
	}
	return &File{File: file}, nil
}

// open prefers a file with no name, which not even a killed process leaves behind.
func (f *File) open(old fs.FileInfo) (err error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	if f.File, err = openUnnamed(f.path, mode); err != nil {
		f.temp = tempName(f.path)
		if f.File, err = os.OpenFile(f.temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return err
		}
	}
	if old != nil {
		_ = f.Chmod(mode) // undoes the umask; some file systems have no permissions
	}
	return nil
}

// Commit closes the file and puts it in place.
func (f *File) Commit() error {
	if f.closed {
		return fs.ErrClosed
	}
	if err := f.publish(); err != nil {
		_ = f.Close()
		return &fs.PathError{Op: "write", Path: f.path, Err: cause(err)}
	}
	f.closed = true
	return nil
}

func (f *File) publish() error {
	if f.path == "" {
		return f.File.Close()
	}
	// Losing power just after the rename must not cost the old content as well
	// as the new. A file that replaces nothing need not wait for the disk.
	if _, err := os.Lstat(f.path); err == nil {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	if f.temp == "" {
		f.temp = tempName(f.path)
		if err := link(f.File, f.temp); err != nil {
			return err
		}
	}
	if err := f.File.Close(); err != nil {
		return err
	}
	return os.Rename(f.temp, f.path)
}

// Close discards the content, unless it was committed. It may be called again.
func (f *File) Close() error {
	if f.closed {
		return nil
	}
	f.closed = true
	err := f.File.Close()
	if f.temp != "" {
		return os.Remove(f.temp)
	}
	return err
}

func tempName(path string) string {
	return filepath.Join(filepath.Dir(path), ".broadhead-"+rand.Text()+".tmp")
}

// cause drops the temporary path from an error, since the user never chose it.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
