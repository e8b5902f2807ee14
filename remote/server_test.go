package remote_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/broadhead-go/broadhead/ipcfile"
	"github.com/broadhead-go/broadhead/remote"
)

// secret stands in every place where a URL, a key or a reply can hold one.
const secret = "hunter2"

const tailSize = 1000

// TestMain keeps the tests from the user's AWS settings and from the network.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	goleak.VerifyTestMain(m)
}

func newClient(t *testing.T) *remote.Client {
	client := &remote.Client{Attempts: 3, Backoff: time.Millisecond}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func content() []byte {
	data := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// serve answers as a correct server does.
func serve(data []byte, etag string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if etag != "" {
			w.Header().Set("ETag", etag)
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// A server counts its requests, from 1, and passes the number to its handler.
type server struct {
	*httptest.Server
	requests atomic.Int64
}

func newServer(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) *server {
	s := new(server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(s.requests.Add(1), w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// signed returns the URL of an object on s, with a secret in every possible place.
func (s *server) signed() string {
	return strings.Replace(s.URL, "://", "://me:"+secret+"@", 1) + "/data.arrow?sig=" + secret + "#" + secret
}

// useS3 points the AWS configuration at s, and returns the URL of an object there.
func (s *server) useS3(t *testing.T) string {
	t.Setenv("AWS_ENDPOINT_URL", s.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "id-"+secret)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_SESSION_TOKEN", secret)
	return "s3://bucket/data.arrow"
}

// eachScheme runs a test once over HTTP and once over S3.
func eachScheme(t *testing.T, name string, test func(t *testing.T, urlOf func(*server) string)) {
	t.Run(name+"/http", func(t *testing.T) { test(t, (*server).signed) })
	t.Run(name+"/s3", func(t *testing.T) { test(t, func(s *server) string { return s.useS3(t) }) })
}

func open(t *testing.T, client *remote.Client, url string) ipcfile.Source {
	t.Helper()
	source, err := client.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(source.Name(), secret) {
		t.Errorf("the name %q holds a secret", source.Name())
	}
	return source
}

// readAll reads a source's tail and then the rest.
func readAll(ctx context.Context, source ipcfile.Source) ([]byte, error) {
	tail, size, err := source.Tail(ctx, tailSize)
	if err != nil {
		return nil, err
	}
	rest := make([]byte, int(size)-len(tail))
	if err := source.ReadAt(ctx, rest, 0); err != nil {
		return nil, err
	}
	return append(rest, tail...), nil
}

func wantContent(t *testing.T, source ipcfile.Source, want []byte) {
	t.Helper()
	got, err := readAll(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes that differ from the object's %d", len(got), len(want))
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
	if strings.Contains(err.Error(), secret) {
		t.Fatalf("the error holds a secret: %v", err)
	}
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
