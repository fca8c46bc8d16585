package web

import (
	"cmp"
	"embed"
	"net/http"
	"path"
	"strings"

	"github.com/lode/lode/internal/ui/markup"
)

//go:embed static
var static embed.FS

// mediaType does not ask the system, whose table may be wrong.
func mediaType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "application/octet-stream"
}

// serveStatic needs no token, as these files are the same for everyone.
func (s *Server) serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		s.refuseMethod(http.MethodGet)(w, r)
		return
	}
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	data, err := static.ReadFile("static/" + name)
	switch {
	case name == "markup.css":
		data = []byte(markup.StyleSheet)
	case err != nil && name == "favicon.ico": // browsers ask unbidden
		w.WriteHeader(http.StatusNoContent)
		return
	case err != nil:
		s.fail(w, refuse(http.StatusNotFound, "there is no file %s: the client is at /", r.URL.Path))
		return
	}
	send(w, http.StatusOK, mediaType(name), data)
}
