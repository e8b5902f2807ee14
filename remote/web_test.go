package remote_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestRedirectIsFollowedOnceAndCarriesNoSecret(t *testing.T) {
	target := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Referer() != "" {
			t.Errorf("another host was sent %v", r.Header)
		}
		serve(content(), `"v1"`)(w, r)
	})
	origin := newServer(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secret {
			t.Errorf("request %d has the password %q", n, password)
		}
		http.Redirect(w, r, map[int64]string{1: "/moved", 2: target.URL}[n], http.StatusFound)
	})
	wantContent(t, open(t, newClient(t), origin.signed()), content())
	if n := origin.requests.Load(); n != 2 {
		t.Errorf("the origin had %d requests, want 2", n)
	}
}

func TestExpiredRedirectIsRenewed(t *testing.T) {
	s := newServer(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/data.arrow":
			http.Redirect(w, r, fmt.Sprint("/", n+1), http.StatusTemporaryRedirect)
		case fmt.Sprint("/", n): // good for one request
			serve(content(), `"v1"`)(w, r)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	wantContent(t, open(t, newClient(t), s.signed()), content())
}

func TestBadRedirects(t *testing.T) {
	for target, message := range map[string]string{
		"/data.arrow?" + secret: "too many redirects",
		"/missing/" + secret:    "no such object",
		"/%zz?" + secret:        "malformed URL",
		"file:///" + secret:     "malformed URL",
	} {
		s := newServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/data.arrow" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Location", target)
			w.WriteHeader(http.StatusFound)
		})
		_, err := readAll(t.Context(), open(t, newClient(t), s.signed()))
		wantError(t, err, message)
	}
}

func TestUntrustedCertificate(t *testing.T) {
	s := newTLSServer(t)
	_, err := readAll(t.Context(), open(t, newClient(t), s.signed()))
	wantError(t, err, "certificate")
}

func newTLSServer(t *testing.T) *server {
	s := &server{Server: httptest.NewUnstartedServer(serve(content(), `"v1"`))}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}
