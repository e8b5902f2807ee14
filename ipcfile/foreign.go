package ipcfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/broadhead-go/broadhead/internal/meta"
)

// sniffSize is how much of an input's start tells its format.
const sniffSize = 64

// The advice holds placeholders, so that no file's name ends up in a command.
const (
	convertWith = `; convert it with: python -c "import polars as pl; pl.scan_%s('IN').sink_ipc('OUT.arrow')"`
	unpackWith  = "; unpack it first, with: %s"
)

var foreignFormats = [...]struct{ magic, what, advice, detail string }{
	{"PAR1", "a Parquet file", convertWith, "parquet"},
	{"\x1f\x8b", "compressed with gzip", unpackWith, "gunzip FILE"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", unpackWith, "zstd -d FILE"},
	{"\x04\x22\x4d\x18", "compressed with LZ4", unpackWith, "lz4 -d FILE"},
	{"\xfd7zXZ\x00", "compressed with xz", unpackWith, "unxz FILE"},
	{"BZh", "compressed with bzip2", unpackWith, "bunzip2 FILE"},
	{"PK\x03\x04", "a zip archive (as Excel and NumPy files also are)", unpackWith, "unzip FILE"},
	{"version https://git-lfs", "a Git LFS pointer", "; fetch the data with: %s", "git lfs pull"},
	{"\x89HDF\r\n", "an HDF5 file", "%s", ""},
	{"ORC", "an ORC file", "%s", ""},
	{"Obj\x01", "an Avro file", "%s", ""},
	{"SQLite format 3", "an SQLite database", "%s", ""},
	{"\xff\xfe", "UTF-16 text", "%s", ""},
	{"\xfe\xff", "UTF-16 text", "%s", ""},
}

// notAStream explains why input that begins with head is no Arrow stream. It
// returns nil if it may be one.
func notAStream(head []byte) error {
	switch {
	case len(head) == 0:
		return errors.New("it is empty (0 bytes), so it holds no Arrow data")
	case bytes.HasPrefix([]byte(meta.Magic), head), bytes.HasPrefix([]byte("\xff\xff\xff\xff"), head):
		return meta.Corruptf("it is truncated: it ends after %d bytes", len(head))
	case len(head) >= 4 && binary.LittleEndian.Uint32(head) == meta.Continuation:
		return nil
	}
	for _, f := range foreignFormats {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return fmt.Errorf("it is %s, not Arrow data"+f.advice, f.what, f.detail)
		}
	}
	if mayBeOldStream(head) {
		return nil
	}
	text := bytes.TrimLeft(head, "\ufeff \t\r\n")
	switch {
	case slices.ContainsFunc(text, func(c byte) bool { return c < '\t' }) || len(text) == 0:
		return errors.New("it is not an Arrow file or stream")
	case text[0] == '<':
		return errors.New("it is HTML or XML, not Arrow data; a download may have saved an error page")
	case text[0] == '{' || text[0] == '[':
		return fmt.Errorf("it is JSON text, not Arrow data"+convertWith, "ndjson")
	}
	return fmt.Errorf("it is text, perhaps CSV, not Arrow data"+convertWith, "csv")
}

// mayBeOldStream recognises a stream from before Arrow 0.15, which has no marker:
// a length that pads the message to 8 bytes, then a short hop to the root table.
func mayBeOldStream(head []byte) bool {
	if len(head) < 8 {
		return false
	}
	size, root := int32(binary.LittleEndian.Uint32(head)), binary.LittleEndian.Uint32(head[4:])
	return size > 0 && size%4 == 0 && root >= 4 && root%4 == 0 && root <= sniffSize
}
