package remote

import (
	"net/url"
	"strings"
)

// IsURL reports whether s starts with s3://, http:// or https://, in any letter
// case.
func IsURL(s string) bool {
	switch scheme(s) {
	case "s3", "http", "https":
		return true
	}
	return false
}

// Redact returns a URL without the parts that can hold a secret: the user, the
// password, the query and the fragment. Of a malformed URL, where these cannot be
// told from the rest, only the scheme is left. Anything that is not a URL is
// returned as it is.
func Redact(s string) string {
	if !IsURL(s) {
		return s
	}
	prefix, rest, _ := strings.Cut(s, "://")
	prefix += "://"
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	authority, _, _ := strings.Cut(rest, "/")
	host := authority[strings.LastIndexByte(authority, '@')+1:]
	// A password with a bare "/", "?" or "#" ends the authority early, and its
	// start then poses as a port.
	_, err := url.Parse(prefix + host)
	if err != nil || scheme(s) == "s3" && strings.Contains(host, ":") {
		return prefix + "…"
	}
	return prefix + host + rest[len(authority):]
}

func scheme(s string) string {
	before, _, found := strings.Cut(s, "://")
	if !found {
		return ""
	}
	return strings.ToLower(before)
}
