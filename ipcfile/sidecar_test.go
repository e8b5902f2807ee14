package ipcfile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/broadhead-go/broadhead/ipcfile"
)

func TestADamagedIndexChangesNoAnswer(t *testing.T) {
	batches := twice(mixed(t))
	all := valuesOf(batches...)
	test := func(t *testing.T, r *ipcfile.Reader, i int) {
		defer r.Close()
		assertSame(t, ok(readNames(r, "last", "kind", "s")), [][]any{all[3], all[2], all[1]})
		batch, first, err := r.SeekRow(t.Context(), 3)
		assertSame(t, ok([]int{batch, int(first)}, err), []int{1, 2})
		// With its magic damaged, an embedded index is just not there.
		if state := r.IndexState(); r.Check(t.Context(), nil) == nil && state.Kind != ipcfile.IndexNone {
			t.Errorf("Check missed byte %d", i)
		}
	}
	t.Run("embedded", func(t *testing.T) {
		content := encoded(batches)
		end := bytes.LastIndex(content, []byte("BHIX")) + 4
		for i := end - int(ok(ok(fromBytes(content)).Info(t.Context())).IndexSize); i < end; i++ {
			damaged := slices.Clone(content)
			damaged[i] ^= 1 << (i % 8)
			test(t, ok(fromBytes(damaged)), i)
		}
	})
	t.Run("sidecar", func(t *testing.T) {
		path := withSidecar(t, encoded(batches, ipcfile.OmitIndex()))
		sidecar := ok(os.OpenFile(path+ipcfile.SidecarSuffix, os.O_WRONLY, 0))
		defer sidecar.Close()
		sound := ok(os.ReadFile(sidecar.Name()))
		for i := range sound {
			ok(sidecar.WriteAt([]byte{sound[i] ^ 1<<(i%8)}, int64(i)))
			test(t, ok(ipcfile.Open(t.Context(), path)), i)
			ok(sidecar.WriteAt(sound[i:i+1], int64(i)))
		}
		for size := len(sound) - 1; size >= 0; size-- {
			succeed(sidecar.Truncate(int64(size)))
			test(t, ok(ipcfile.Open(t.Context(), path)), size)
		}
	})
}

func TestAStaleSidecarIsNotUsed(t *testing.T) {
	plain := func(batches ...arrow.RecordBatch) []byte { return encoded(batches, ipcfile.OmitIndex()) }
	one, two := mixed(t).NewSlice(0, 1).Column(3), mixed(t).Column(3)
	null := func(rows int) arrow.RecordBatch { return batchOf([]arrow.Array{array.NewNull(rows)}, "b") }
	for name, versions := range map[string][2][]byte{
		"names swapped": {plain(numbered(2, "a", "b")), plain(numbered(2, "b", "a"))},
		"name changed":  {plain(batchOf([]arrow.Array{one}, "a")), plain(batchOf([]arrow.Array{one}, "b"))},
		"same footer":   {plain(null(1), null(2)), plain(null(2), null(2))},
		"another size":  {plain(batchOf([]arrow.Array{one}, "b")), plain(batchOf([]arrow.Array{two}, "b"))},
	} {
		t.Run(name, func(t *testing.T) {
			path := withSidecar(t, versions[0])
			modified := ok(os.Stat(path)).ModTime()
			succeed(os.WriteFile(path, versions[1], 0o644))
			succeed(os.Chtimes(path, modified, modified))
			r := opened(t, path)
			assertSame(t, ok(readNames(r, "b")), ok(readNames(ok(fromBytes(versions[1])), "b")))
			assertFails(t, r.IndexState().Problem, "stale")
			assertFails(t, r.Check(t.Context(), nil), "stale")

			succeed(r.WriteSidecar(t.Context(), ""))
			assertSame(t, opened(t, path).IndexState().Kind, ipcfile.IndexSidecar)
		})
	}
}

func TestASidecarServesACopyOfItsFile(t *testing.T) {
	content := encoded(twice(mixed(t)), ipcfile.OmitIndex())
	sidecar := withSidecar(t, content) + ipcfile.SidecarSuffix
	r := opened(t, saved(t, content), ipcfile.WithSidecar(sidecar))
	assertSame(t, r.IndexState(), ipcfile.IndexState{Kind: ipcfile.IndexSidecar, Path: sidecar})
	succeed(r.Check(t.Context(), nil))
}

func TestASidecarReplacesNothingElse(t *testing.T) {
	content := encoded(twice(mixed(t)), ipcfile.OmitIndex())
	path := saved(t, content)
	r := opened(t, path)
	for _, target := range []string{path, saved(t, []byte("notes"))} {
		before := ok(os.ReadFile(target))
		assertFails(t, r.WriteSidecar(t.Context(), target), "not an index")
		assertSame(t, ok(os.ReadFile(target)), before)
	}
	assertSame(t, len(ok(os.ReadDir(filepath.Dir(path)))), 1)

	stream := opened(t, saved(t, encoded(twice(mixed(t)), ipcfile.AsStream())))
	assertFails(t, stream.WriteSidecar(t.Context(), ""), "stream")
	assertFails(t, opened(t, path, ipcfile.WithSidecar(path+".missing")).IndexState().Problem, ".missing")
}
