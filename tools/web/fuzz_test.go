package web

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzReadable(f *testing.F) {
	f.Add("<title>T</title><nav>n</nav><main><h2>H<a href=#h>¶</a></h2><ul><li><a href=/b>b</a><sup>2</sup></ul><pre>a<br>b</pre><table><td><code>c</code>", "text/html")
	f.Add("<meta charset=shift_jis><p hidden>h</p>\x82\xa0&#x1b;", "")
	f.Add("caf\xe9", "text/plain; charset=latin1")
	base := &url.URL{Scheme: "http", Host: "localhost", Path: "/a"}
	f.Fuzz(func(t *testing.T, body, contentType string) {
		text, err := readable(&http.Response{Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(strings.NewReader(body))}, base)
		if err == nil && (!utf8.ValidString(text) || strings.TrimSpace(text) == "") {
			t.Errorf("the page reads %q", text)
		}
		if !utf8.ValidString(body) || strings.Contains(body, "\x00") {
			return
		}
		escaped := html.EscapeString(body)
		text, err = markdown("<script>"+strings.ReplaceAll(body, "<", "")+"</script><p hidden>"+escaped+"</p><p>"+escaped, base)
		if want := strings.Join(strings.FieldsFunc(body, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "); err != nil || strings.Join(strings.Fields(text), " ") != want {
			t.Errorf("a paragraph reads %q, not %q: %v", text, want, err)
		}
	})
}
