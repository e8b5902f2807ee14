package ipcfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A localFile is an open regular file, as it was when it was opened.
type localFile struct {
	*os.File
	info      fs.FileInfo
	temporary bool // it is still to be removed
}

func (r *Reader) newFileStore(f *os.File, info fs.FileInfo) *store {
	s := r.newLocalStore(f, info.Size())
	s.file = &localFile{File: f, info: info}
	return s
}

func (f *localFile) close() error {
	err := f.Close()
	if f.temporary {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}

// unchanged fails if a file has been written to since it was opened, because
// what was read may then mix two versions. Renaming or deleting it is harmless.
// A nil store is that of a pipe.
func (s *store) unchanged() error {
	if s == nil || s.file == nil {
		return nil
	}
	now, err := s.file.Stat()
	switch {
	case err != nil:
		return err
	case now.Size() < s.size:
		return fmt.Errorf("the file was truncated while it was being read: it had %d bytes, and now has %d", s.size, now.Size())
	case now.Size() != s.size || !now.ModTime().Equal(s.file.info.ModTime()):
		return errors.New("the file changed while it was being read")
	}
	return nil
}

// An identity is what the file system knows that tells versions of a file apart.
// Unlike the time of modification, the time of change cannot be set.
type identity struct {
	inode   uint64
	changed time.Time
}

// mapSpan maps part of a file into memory until the buffer's last Release. It
// returns nil if that cannot be done. Touch the bytes only under [fault.Guard].
func (s *store) mapSpan(want span) *memory.Buffer {
	if s.file == nil || want.Size == 0 {
		return nil
	}
	const granularity = 64 << 10 // a multiple of every system's page size
	start := want.Offset &^ (granularity - 1)
	data, err := mapFile(s.file.File, start, int(want.End()-start))
	if err != nil {
		return nil
	}
	return memory.NewBufferWithAllocator(data[want.Offset-start:], mapping(data))
}

// A mapping poses as the allocator of its buffer, to learn of the last Release.
type mapping []byte

func (m mapping) Free([]byte) { unmapFile(m) }

func (mapping) Allocate(int) []byte { panic("ipcfile: a mapped buffer cannot grow") }

func (m mapping) Reallocate(size int, _ []byte) []byte { return m.Allocate(size) }
