package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/broadhead-go/broadhead"
	"github.com/broadhead-go/broadhead/internal/render"
	"github.com/broadhead-go/broadhead/ipcfile"
	"github.com/broadhead-go/broadhead/remote"
)

const (
	// standardStream stands for standard input or output in place of a path.
	standardStream = "-"
	// indexDirVariable names the folder for the sidecars of read-only files.
	indexDirVariable = "BROADHEAD_INDEX_DIR"
	// parallelOpens hides the round trips of opening many URLs.
	parallelOpens = 16
)

// A source says how to open inputs.
type source struct {
	sidecar string // a file or a folder; "" for the usual places
	threads int    // 0 for all
	mapping mapping
}

// A mapping says into which files results may point. Such results must be touched
// only under fault.Guard, and checked by [inputs.unchanged] afterwards.
type mapping uint8

const (
	mapNone mapping = iota
	// mapLarge is for results that are passed on without being touched.
	mapLarge
	// mapHugeBatches is for results that are copied whole. Smaller batches reuse their
	// memory, which is quicker than a mapping; new memory is slower.
	mapHugeBatches

	largeFile, hugeBatch = 1 << 20, 32 << 20
)

func (s *source) addIndexFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.sidecar, "index", "", "find the sidecar index at `PATH`, a file or folder")
}

func (s *source) addThreadsFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.threads, "threads", 0, "use `N` threads (default: one per core)")
	// Reading and writing have threads of their own, which must share the cores.
	cmd.PreRun = func(*cobra.Command, []string) {
		if 0 < s.threads && s.threads < runtime.GOMAXPROCS(0) {
			runtime.GOMAXPROCS(s.threads)
		}
	}
}

// inputs are open files, which together form one table.
type inputs []*broadhead.File

// with opens the inputs for use, and afterwards says which indexes were passed
// over, since damage to one may come to light only while it is read.
func (s source) with(ctx context.Context, args []string, use func(inputs) error) error {
	files, err := s.openAll(ctx, args)
	if err != nil {
		return err
	}
	defer files.Close()
	err = use(files)
	notify(files.indexNotices()...)
	return err
}

func (s source) openAll(ctx context.Context, args []string) (inputs, error) {
	if err := s.validate(args); err != nil {
		return nil, err
	}
	if err := s.requireIndex(); err != nil {
		return nil, err
	}
	files, errs := make(inputs, len(args)), make([]error, len(args))
	var opening errgroup.Group
	opening.SetLimit(parallelOpens)
	for i, arg := range args {
		open := func() error {
			files[i], errs[i] = s.open(ctx, arg)
			return errs[i]
		}
		if remote.IsURL(arg) {
			opening.Go(open)
		} else if open() != nil {
			break
		}
	}
	_ = opening.Wait() // errs has the failures in the order of the arguments
	if err := cmp.Or(errs...); err != nil {
		files.Close()
		return nil, err
	}
	return files, nil
}

func (s source) validate(args []string) error {
	const maxThreads = 1024
	stdin := slices.Index(args, standardStream)
	switch {
	case s.threads < 0 || s.threads > maxThreads:
		return usagef("--threads must be from 1 to %d", maxThreads)
	case stdin >= 0 && slices.Contains(args[stdin+1:], standardStream):
		return usagef("standard input can be read only once")
	case stdin >= 0 && isTerminal(os.Stdin):
		return usagef("standard input is a terminal; pipe Arrow data into it, or name a file")
	case remote.IsURL(s.sidecar):
		return usagef("the path of an index must be local; the sidecar beside a URL is found by itself")
	case len(args) > 1 && s.sidecar != "" && !isFolder(s.sidecar):
		return usagef("with several files, the path of the index must be a folder")
	}
	return nil
}

// requireIndex catches a mistyped --index, which would otherwise only be slow.
func (s source) requireIndex() error {
	if s.sidecar != "" && !exists(s.sidecar) {
		return fmt.Errorf("there is no index at %s", displayName(s.sidecar))
	}
	return nil
}

// open opens a path, a URL or standard input.
func (s source) open(ctx context.Context, arg string) (*broadhead.File, error) {
	opts := []ipcfile.Option{ipcfile.WithThreads(s.threads)}
	// A folder that lacks this file's index must not hide a sidecar beside it.
	if path := s.sidecarPath(arg); path != "" && exists(path) {
		opts = append(opts, ipcfile.WithSidecar(path))
	}
	var size int64
	if s.mapping != mapNone {
		size = regularSize(arg)
	}
	if s.mapping == mapLarge && size >= largeFile {
		opts = append(opts, ipcfile.WithMapping())
	}
	r, err := openReader(ctx, arg, opts)
	if err != nil {
		return nil, err
	}
	if s.mapping == mapHugeBatches && r.NumBatches() > 0 && size/int64(r.NumBatches()) >= hugeBatch {
		_ = r.Close() // nothing was written
		s.mapping = mapLarge
		return s.open(ctx, arg)
	}
	return broadhead.NewFile(r, broadhead.WithThreads(s.threads)), nil
}

// regularSize returns the size of a local file that can be opened again, or else 0.
func regularSize(arg string) int64 {
	if info := statArgument(arg, os.Stdin); arg != standardStream && info != nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

func openReader(ctx context.Context, arg string, opts []ipcfile.Option) (*ipcfile.Reader, error) {
	switch {
	case remote.IsURL(arg):
		object, err := remote.Open(ctx, arg)
		if err != nil {
			return nil, err
		}
		return ipcfile.OpenSource(ctx, object, opts...)
	case arg != standardStream:
		return ipcfile.Open(ctx, arg, opts...)
	}
	opts = append(opts, ipcfile.WithName(displayName(arg)))
	if size, ok := seekableSize(os.Stdin); ok {
		return ipcfile.NewReader(ctx, os.Stdin, size, opts...)
	}
	return ipcfile.NewStreamReader(ctx, os.Stdin, opts...)
}

// seekableSize returns the size of f if it is a file that is open at its start.
func seekableSize(f *os.File) (size int64, ok bool) {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	position, err := f.Seek(0, io.SeekCurrent)
	return info.Size(), err == nil && position == 0
}

// sidecarPath returns where the user keeps the index of an input, or "" for
// beside it.
func (s source) sidecarPath(arg string) string {
	if s.sidecar != "" && !isFolder(s.sidecar) {
		return s.sidecar
	}
	folder := cmp.Or(s.sidecar, os.Getenv(indexDirVariable))
	if folder == "" || arg == standardStream {
		return ""
	}
	return filepath.Join(folder, filepath.Base(remote.Redact(arg))+ipcfile.SidecarSuffix)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// displayName returns what to call an input or an output in a message.
func displayName(arg string) string {
	if arg == standardStream {
		return "standard input"
	}
	return render.Escape(remote.Redact(arg))
}

// Close closes the files that were opened.
func (files inputs) Close() {
	for _, file := range files {
		if file != nil {
			_ = file.Close() // nothing was written
		}
	}
}

// areLocal reports whether none of the files is a pipe or a URL.
func (files inputs) areLocal() bool {
	return !slices.ContainsFunc(files, func(f *broadhead.File) bool { return f.Reader().Access() != ipcfile.AccessLocal })
}

// unchanged fails if a file has been written to since it was opened.
func (files inputs) unchanged() error {
	for _, file := range files {
		if err := file.Reader().Unchanged(); err != nil {
			return err
		}
	}
	return nil
}

// indexNotices names the files whose index was passed over, and says why.
func (files inputs) indexNotices() (notices []string) {
	for _, file := range files {
		r := file.Reader()
		if state := r.IndexState(); state.Problem != nil {
			notices = append(notices, fmt.Sprintf("%s: an index was passed over, which costs only time: %s; \"broadhead index\" writes a new one",
				displayName(r.Name()), message(state.Problem)))
		}
	}
	return notices
}

// knownRows returns the number of rows in all files, or -1 if finding it out
// would mean reading a stream, or the headers of many batches.
func (files inputs) knownRows(ctx context.Context) (rows int64) {
	const fewBatches = 256
	for _, file := range files {
		r := file.Reader()
		if r.NumBatches() < 0 || r.NumBatches() > fewBatches && r.IndexState().Kind == ipcfile.IndexNone {
			return -1
		}
		_, total, err := r.SeekRow(ctx, math.MaxInt64)
		if err != nil {
			return -1
		}
		rows += total
	}
	return rows
}
