package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/broadhead-go/broadhead/remote"
)

// A fault spoils the right reply, whose headers are already set on w.
type fault func(w http.ResponseWriter, r *http.Request, body []byte)

func (f fault) apply(w http.ResponseWriter, r *http.Request, right http.HandlerFunc) {
	reply := httptest.NewRecorder()
	right(reply, r)
	maps.Copy(w.Header(), reply.Header())
	f(w, r, reply.Body.Bytes())
}

func sendPart(w http.ResponseWriter, body []byte) {
	w.WriteHeader(http.StatusPartialContent)
	_, _ = w.Write(body)
	w.(http.Flusher).Flush()
}

func status(code int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ []byte) {
		w.Header().Del("Content-Length")
		http.Error(w, fmt.Sprintf("<Error><Code>%s</Code><Message>%v %v</Message></Error>", secret, r.URL, r.Header), code)
	}
}

func TestFaultsAreSurvivedOrReported(t *testing.T) {
	faults := []struct {
		name, message string
		fault         fault
	}{
		{"dropped before the reply", "connection closed", func(http.ResponseWriter, *http.Request, []byte) {
			panic(http.ErrAbortHandler)
		}},
		{"dropped in the body", "connection closed", func(w http.ResponseWriter, _ *http.Request, body []byte) {
			sendPart(w, body[:10])
			panic(http.ErrAbortHandler)
		}},
		{"short with its own length", "10 bytes for a range", func(w http.ResponseWriter, _ *http.Request, body []byte) {
			w.Header().Set("Content-Length", "10")
			sendPart(w, body[:10])
		}},
		{"short with no length", "connection closed", func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			w.Header().Del("Content-Length")
			sendPart(w, []byte("junk"))
		}},
		{"long with no length", "does not end", func(w http.ResponseWriter, _ *http.Request, body []byte) {
			w.Header().Del("Content-Length")
			sendPart(w, append([]byte("junk"), body...))
		}},
		{"no Content-Range", "no valid Content-Range", func(w http.ResponseWriter, _ *http.Request, body []byte) {
			w.Header().Set("Content-Range", secret)
			sendPart(w, body)
		}},
		{"another range", "when asked for", func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes 7-10/%d", len(content())))
			w.Header().Set("Content-Length", "4")
			sendPart(w, content()[7:11])
		}},
		{"not HTTP", "malformed HTTP", func(w http.ResponseWriter, r *http.Request, _ []byte) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "GET %s%s\r\n\r\n", secret, r.URL)
			conn.Close()
		}},
		{"silent", "timed out", func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }},
		{"silent in the body", "timed out", func(w http.ResponseWriter, r *http.Request, body []byte) {
			sendPart(w, body[:10])
			<-r.Context().Done()
		}},
		{"500", "HTTP 500", status(500)},
		{"503", "HTTP 503", status(503)},
		{"429", "HTTP 429", status(429)},
	}
	data := content()
	right := serve(data, `"v1"`)
	for _, c := range faults {
		eachScheme(t, c.name, func(t *testing.T, urlOf func(*server) string) {
			// spoiled reads the object through a server that spoils some replies.
			spoiled := func(spoil func(n int64) bool) ([]byte, error) {
				client := newClient(t)
				if c.message == "timed out" {
					client.Timeout = 100 * time.Millisecond
				}
				s := newServer(t, func(n int64, w http.ResponseWriter, r *http.Request) {
					if spoil(n) {
						c.fault.apply(w, r, right)
					} else {
						right(w, r)
					}
				})
				return readAll(t.Context(), open(t, client, urlOf(s)))
			}
			if got, err := spoiled(func(n int64) bool { return n%2 == 1 }); err != nil || !bytes.Equal(got, data) {
				t.Errorf("with every other reply spoiled: wrong bytes, or error %v", err)
			}
			_, err := spoiled(func(n int64) bool { return n > 1 })
			wantError(t, err, c.message)
			wantError(t, err, "gave up after 3 attempts")
		})
	}
}

func TestUnusualButCorrectServers(t *testing.T) {
	data := content()
	right := serve(data, `"v1"`)
	noSuffix := func(answer http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.Header.Get("Range"), "bytes=-") {
				answer(w, r)
			} else {
				right(w, r)
			}
		}
	}
	servers := map[string]http.HandlerFunc{
		"no ETag":               serve(data, ""),
		"weak ETag":             serve(data, `W/"v1"`),
		"unquoted ETag":         serve(data, "v1"),
		"ignores suffix ranges": noSuffix(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }),
		"refuses suffix ranges": noSuffix(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(400) }),
		"caps its ranges": func(w http.ResponseWriter, r *http.Request) {
			var first, last int
			if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); n == 2 {
				r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, min(last, first+20_000)))
			}
			right(w, r)
		},
		"drops every long reply": func(w http.ResponseWriter, r *http.Request) {
			fault(func(w http.ResponseWriter, _ *http.Request, body []byte) {
				sendPart(w, body[:min(len(body), 64<<10)])
			}).apply(w, r, right)
		},
	}
	for name, handler := range servers {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) { handler(w, r) })
			wantContent(t, open(t, newClient(t), s.signed()), data)
		})
	}
}

func TestObjectSizes(t *testing.T) {
	for _, size := range []int{0, 1, tailSize - 1, tailSize, tailSize + 1} {
		eachScheme(t, strconv.Itoa(size), func(t *testing.T, urlOf func(*server) string) {
			data := content()[:size]
			s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) { serve(data, `"v1"`)(w, r) })
			source := open(t, newClient(t), urlOf(s))
			wantContent(t, source, data)
			if source.Stamp() != `"v1"` {
				t.Errorf("stamp = %q", source.Stamp())
			}
			if n := s.requests.Load(); n > 2 {
				t.Errorf("took %d requests", n)
			}
		})
	}
}

func TestSlowReplyIsNotCut(t *testing.T) {
	data := content()[:8]
	s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		fault(func(w http.ResponseWriter, _ *http.Request, body []byte) {
			sendPart(w, nil)
			for i := range body {
				time.Sleep(100 * time.Millisecond)
				_, _ = w.Write(body[i : i+1])
				w.(http.Flusher).Flush()
			}
		}).apply(w, r, serve(data, ""))
	})
	client := newClient(t)
	client.Timeout = 500 * time.Millisecond
	wantContent(t, open(t, client, s.URL), data)
}

func TestChangeDuringRead(t *testing.T) {
	old, changed := content(), bytes.ToUpper(content())[:len(content())]
	dated := func(data []byte, day int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC), bytes.NewReader(data))
		}
	}
	cases := map[string][2]http.HandlerFunc{
		"ETag":      {serve(old, `"v1"`), serve(changed, `"v2"`)},
		"weak ETag": {serve(old, `W/"v1"`), serve(changed, `W/"v2"`)},
		"date":      {dated(old, 1), dated(changed, 2)},
		"size":      {serve(old, ""), serve(old[1:], "")},
		"deleted":   {serve(old, `"v1"`), http.NotFound},
		"condition ignored": {serve(old, `"v1"`), func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("If-Match")
			serve(changed, `"v2"`)(w, r)
		}},
	}
	for name, handlers := range cases {
		eachScheme(t, name, func(t *testing.T, urlOf func(*server) string) {
			s := newServer(t, func(n int64, w http.ResponseWriter, r *http.Request) { handlers[min(n-1, 1)](w, r) })
			_, err := readAll(t.Context(), open(t, newClient(t), urlOf(s)))
			wantError(t, err, "changed while")
			if !errors.Is(err, remote.ErrChanged) {
				t.Errorf("%v is not ErrChanged", err)
			}
		})
	}
}

func TestFinalAnswersAreNotRetried(t *testing.T) {
	cases := []struct {
		message string
		kind    error
		fault   fault
	}{
		{"no such object", fs.ErrNotExist, status(404)},
		{"refused the", fs.ErrPermission, status(403)},
		{"access denied", fs.ErrPermission, status(401)},
		{"ignores range requests", remote.ErrNoRanges, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			clear(w.Header())
			_, _ = w.Write(content())
		}},
		{"compressed with gzip", nil, func(w http.ResponseWriter, _ *http.Request, body []byte) {
			w.Header().Set("Content-Encoding", "gzip")
			sendPart(w, body)
		}},
	}
	for _, c := range cases {
		eachScheme(t, c.message, func(t *testing.T, urlOf func(*server) string) {
			s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
				c.fault.apply(w, r, serve(content(), ""))
			})
			_, err := readAll(t.Context(), open(t, newClient(t), urlOf(s)))
			wantError(t, err, c.message)
			wantError(t, err, "/data.arrow")
			if c.kind != nil && !errors.Is(err, c.kind) {
				t.Errorf("%v is not %v", err, c.kind)
			}
			if n := s.requests.Load(); n > 2 {
				t.Errorf("took %d requests", n)
			}
		})
	}
}

func TestSidecar(t *testing.T) {
	for _, code := range []int{200, 400, 403, 404} {
		eachScheme(t, strconv.Itoa(code), func(t *testing.T, urlOf func(*server) string) {
			s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
				if code == 200 && strings.HasSuffix(r.URL.Path, "/data.arrow.bhx") {
					serve([]byte("index"), "")(w, r)
				} else {
					w.WriteHeader(code)
				}
			})
			sidecar, err := open(t, newClient(t), urlOf(s)).Sidecar()
			if err != nil {
				t.Fatal(err)
			}
			if code == 200 {
				wantContent(t, sidecar, []byte("index"))
			} else if _, err := readAll(t.Context(), sidecar); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want it to count as missing", err)
			}
		})
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newServer(t, func(_ int64, _ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := readAll(ctx, open(t, newClient(t), s.URL)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
