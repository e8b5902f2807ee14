package remote

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// A part is the range of an object that a reply holds.
type part struct {
	offset, length int64
	size           int64 // of the whole object
}

// partOf checks the headers of a reply to a range request.
func partOf(reply *http.Response) (part, error) {
	if reply.StatusCode != http.StatusPartialContent {
		return part{}, ErrNoRanges
	}
	var first, last, size int64
	_, err := fmt.Sscanf(reply.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	if err != nil || first < 0 || last < first || last >= size {
		return part{}, transient{errors.New("the server's reply has no valid Content-Range")}
	}
	p := part{first, last - first + 1, size}
	if reply.ContentLength >= 0 && reply.ContentLength != p.length {
		return part{}, transient{fmt.Errorf("the server sent %d bytes for a range of %d", reply.ContentLength, p.length)}
	}
	return p, checkEncoding(reply)
}

// wholeOf checks the headers of a reply that holds the whole object.
func wholeOf(reply *http.Response) (part, error) {
	return part{0, reply.ContentLength, reply.ContentLength}, checkEncoding(reply)
}

// isEmpty reports whether the reply to a request for the first or last bytes says,
// in any of the ways in use, that there are none.
func isEmpty(reply *http.Response) bool {
	return reply.StatusCode == http.StatusRequestedRangeNotSatisfiable ||
		reply.StatusCode == http.StatusOK && reply.ContentLength == 0 ||
		strings.HasSuffix(reply.Header.Get("Content-Range"), "/0")
}

func checkEncoding(reply *http.Response) error {
	switch encoding := strings.ToLower(reply.Header.Get("Content-Encoding")); encoding {
	case "br", "deflate", "gzip", "zstd":
		return fmt.Errorf("the server sends the object compressed with %s, so it cannot be read by ranges", encoding)
	}
	return nil
}

// A version is all that a server tells about which content it is serving.
type version struct {
	size     int64
	etag     string
	modified string
}

func versionOf(reply *http.Response, size int64) version {
	return version{size, reply.Header.Get("ETag"), reply.Header.Get("Last-Modified")}
}

// strongETag returns the ETag if it vouches for every byte.
func (v version) strongETag() string {
	if strings.HasPrefix(v.etag, "W/") {
		return ""
	}
	return v.etag
}

// condition returns the headers that ask for this version or none. An ETag without
// its quotes is malformed, and servers fail to match it.
func (v version) condition() http.Header {
	if strings.HasPrefix(v.etag, `"`) {
		return http.Header{"If-Match": {v.etag}}
	}
	return http.Header{}
}

// matches reports whether a later reply is of this version. Mirrors give one ETag
// different dates, so the date counts only where there is nothing better.
func (v version) matches(later version) bool {
	return v.size == later.size && v.etag == later.etag && (v.strongETag() != "" || v.modified == later.modified)
}
