package web

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/index"
	indexembed "github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

// writeTime is how long a page may take to accept one answer, or one batch of events.
const writeTime = 30 * time.Second

// object is a JSON object.
type object = map[string]any

// statusError is an error with its HTTP status.
type statusError struct {
	error
	status int
}

func failure(status int, format string, args ...any) error {
	return &statusError{fmt.Errorf(format, args...), status}
}

func badRequest(format string, args ...any) error {
	return failure(http.StatusBadRequest, format, args...)
}

// orStatus gives status to an error that has none of its own. nil stays nil.
func orStatus(status int, err error) error {
	if err == nil || statusOf(err) != http.StatusInternalServerError {
		return err
	}
	return &statusError{err, status}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*statusError](err); ok {
		return r.status
	}
	is := func(kinds ...error) bool {
		return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	}
	switch {
	case is(session.ErrNoSession, session.ErrNoEntry, chat.ErrClosed, fs.ErrNotExist):
		return http.StatusNotFound
	case is(session.ErrInUse, app.ErrSessionState, plan.ErrRefused, chat.ErrNotNow):
		return http.StatusConflict
	case is(debug.ErrBadEdit, config.ErrBadSetting, app.ErrBadCommand, retrieve.ErrBadRequest, index.ErrBadRoot),
		is(indexembed.ErrUnknown, opensearch.ErrBadAddress, opensearch.ErrBadName):
		return http.StatusBadRequest
	case is(index.ErrNoVectors): // the embedder's weights or server are not there
		return http.StatusFailedDependency
	}
	return http.StatusInternalServerError
}

// responder writes answers, with the providers' keys hidden.
type responder struct{ mask *keyMask }

func (p responder) with(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := handle(request{Request: r})
		own, answers := value.(http.Handler)
		switch {
		case err != nil:
			p.fail(w, err)
		case answers:
			own.ServeHTTP(w, r)
		case value == nil:
			setWriteDeadline(w)
			w.WriteHeader(http.StatusNoContent)
		default:
			p.json(w, http.StatusOK, value)
		}
	}
}

func (p responder) fail(w http.ResponseWriter, err error) {
	p.json(w, statusOf(err), object{"error": err.Error()})
}

func (p responder) json(w http.ResponseWriter, status int, value any) {
	data, err := encode(value)
	if err != nil {
		p.fail(w, err)
		return
	}
	send(w, status, "application/json", []byte(p.mask.hide(string(data))))
}

func (p responder) wrongMethod(methods ...string) http.HandlerFunc {
	allowed := strings.Join(methods, ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", allowed)
		p.fail(w, failure(http.StatusMethodNotAllowed, "%s takes %s, and not %s", r.URL.Path, allowed, r.Method))
	}
}

//go:embed static
var static embed.FS

// mediaTypes stands in for the system's table, which may be wrong.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// static serves the client's files. They need no token, as they are the same for everyone.
func (p responder) static(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		p.wrongMethod(http.MethodGet)(w, r)
		return
	}
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	data, err := static.ReadFile("static/" + name)
	switch {
	case name == "markup.css":
		data = []byte(markup.StyleSheet)
	case err != nil && name == "favicon.ico": // browsers ask for one by themselves
		w.WriteHeader(http.StatusNoContent)
		return
	case err != nil:
		p.fail(w, failure(http.StatusNotFound, "there is no file %s: the client is at /", r.URL.Path))
		return
	}
	send(w, http.StatusOK, cmp.Or(mediaTypes[path.Ext(name)], "application/octet-stream"), data)
}

// encode gives one line, with its newline.
func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return data.Bytes(), err
}

func setWriteDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime)) // net/http's writer supports it
}

func send(w http.ResponseWriter, status int, mediaType string, data []byte) {
	setWriteDeadline(w)
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_, _ = w.Write(data) // the page may be gone
}

// nonNil keeps an empty list from being null in JSON.
func nonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
