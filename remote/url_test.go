package remote_test

import (
	"testing"

	"github.com/broadhead-go/broadhead/remote"
)

func TestRedact(t *testing.T) {
	for url, want := range map[string]string{
		"data?.arrow":                     "data?.arrow",
		"s3://bucket/a b@c.arrow":         "s3://bucket/a b@c.arrow",
		"HTTPS://host:8/a?sig=x@y#z":      "HTTPS://host:8/a",
		"http://token@[::1]:8/a#z":        "http://[::1]:8/a",
		"http://me:p@ss@host/a":           "http://host/a",
		"http://me:pa/ss@host/a":          "http://…",
		"http://me:pa?ss@host/a":          "http://…",
		"s3://id:12/34@bucket/a":          "s3://…",
		"s3://id:key@bucket/a?token=1234": "s3://bucket/a",
	} {
		if got := remote.Redact(url); got != want {
			t.Errorf("Redact(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestMalformedURLs(t *testing.T) {
	for url, message := range map[string]string{
		"http://127.0.0.1/%zz?" + secret:        "malformed URL",
		"http://me:" + secret + "/@127.0.0.1/a": "malformed URL",
		"http:///a":                             "malformed URL",
		"s3://id:" + secret + "@bucket/a":       "belong in the AWS configuration",
		"s3:///a":                               "expected s3://bucket/key",
		"s3://bucket/folder/":                   "not an object",
		"data.arrow":                            "not an s3://",
	} {
		_, err := newClient(t).Open(t.Context(), url)
		wantError(t, err, message)
	}
}
