package remote

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"sync/atomic"
)

const maxRedirects = 10

// A webObject is the location of an object on an HTTP server.
type webObject struct {
	client *Client
	url    *url.URL
	// target is where the last chain of redirects ended. Going there directly
	// saves each read a round trip.
	target atomic.Pointer[url.URL]
}

func (c *Client) locateWeb(address string) (location, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		// The parser's error quotes the URL.
		return nil, errors.New("malformed URL; special characters must be percent-encoded")
	}
	return &webObject{client: c, url: u}, nil
}

func (w *webObject) beside(suffix string) location {
	u := *w.url
	u.RawPath = u.EscapedPath() + suffix
	u.Path += suffix
	return &webObject{client: w.client, url: &u}
}

func (w *webObject) get(ctx context.Context, header http.Header) (*http.Response, error) {
	if target := w.target.Load(); target != nil {
		reply, err := w.follow(ctx, target, header)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		// Targets are often signed for a short time; the origin gives a new one.
		w.target.CompareAndSwap(target, nil)
	}
	return w.follow(ctx, w.url, header)
}

// follow asks for u and follows redirects. An http.Client would quote each URL in
// its errors, and pass a signed one on as the Referer.
func (w *webObject) follow(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	for range maxRedirects {
		request := newRequest(ctx, u, header)
		if user := w.url.User; user != nil && u.Scheme == w.url.Scheme && u.Host == w.url.Host {
			password, _ := user.Password()
			request.SetBasicAuth(user.Username(), password)
		}
		reply, err := w.client.send(w.client.webTransport, request)
		if err != nil {
			return nil, err
		}
		if concernsRange(reply) {
			if u != w.url {
				w.target.Store(u)
			}
			return reply, nil
		}
		failure := readFailure(reply)
		if reply.StatusCode/100 != 3 {
			return nil, w.explain(failure)
		}
		if u, err = redirectTarget(u, reply); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("too many redirects")
}

func (w *webObject) explain(f failure) error {
	if !f.denied() {
		return f.err()
	}
	if w.url.User != nil || w.url.RawQuery != "" {
		return refuse(fs.ErrPermission, "access denied: the server refused the credentials in the URL, which may have expired (%v)", f)
	}
	return refuse(fs.ErrPermission, "access denied: the server wants credentials (%v)", f)
}

func redirectTarget(from *url.URL, reply *http.Response) (*url.URL, error) {
	address := reply.Header.Get("Location")
	to, err := from.Parse(address)
	switch {
	case address == "" || err != nil || to.Scheme != "http" && to.Scheme != "https":
		return nil, errors.New("the server redirects to a malformed URL")
	case from.Scheme == "https" && to.Scheme == "http":
		return nil, errors.New("the server redirects from https to http, which is not safe")
	}
	return to, nil
}
