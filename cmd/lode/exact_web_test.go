package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestExactSearchThroughTheWebAPI(t *testing.T) {
	c := newChatProject(t).panelChat()
	for _, ask := range []struct {
		query, mode string
		status      int
		want        string
	}{
		{"Hello", "literal", http.StatusOK, `"path":"greet.py"`},
		{`^def \w+\(`, "regex", http.StatusOK, `"symbol":"greet"`},
		{"hello(", "literal", http.StatusOK, `"results":[]`},
		{"hello(", "regex", http.StatusBadRequest, "missing closing )"},
		{"&&=", "", http.StatusOK, "lode search -F"},
	} {
		if got := c.call(ask.status, "POST", "/search", map[string]string{"query": ask.query, "mode": ask.mode}); !strings.Contains(got, ask.want) {
			t.Errorf("%s as %q gives %s", ask.query, ask.mode, got)
		}
	}
}
