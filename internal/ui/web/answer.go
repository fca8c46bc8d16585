package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"time"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// handler gives a value to send as JSON, with keys hidden; nil for 204; or an
// [http.Handler] that answers for itself. See statusOf for its error.
type handler func(r *http.Request) (any, error)

// object is a JSON object.
type object = map[string]any

// refusal is an error with its status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{fmt.Errorf(format, args...), status}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

// orStatus gives status to an error that has none of its own. nil stays nil.
func orStatus(status int, err error) error {
	if err == nil || statusOf(err) != http.StatusInternalServerError {
		return err
	}
	return &refusal{err, status}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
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
	case is(debug.ErrBadEdit, project.ErrBadSetting, app.ErrBadCommand, retrieve.ErrBadRequest, index.ErrBadRoot):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (s *Server) answer(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := handle(r)
		switch own, answers := value.(http.Handler); {
		case err != nil:
			s.fail(w, err)
		case answers:
			own.ServeHTTP(w, r)
		case value == nil:
			allowWrite(w)
			w.WriteHeader(http.StatusNoContent)
		default:
			s.sendJSON(w, http.StatusOK, value)
		}
	}
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	s.sendJSON(w, statusOf(err), object{"error": err.Error()})
}

func (s *Server) sendJSON(w http.ResponseWriter, status int, value any) {
	data, err := encode(value)
	if err != nil {
		s.fail(w, err)
		return
	}
	send(w, status, "application/json", []byte(s.hideKeys(string(data))))
}

// encode gives one line, with its newline.
func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return data.Bytes(), err
}

func allowWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime)) // net/http's own writer can
}

func send(w http.ResponseWriter, status int, mediaType string, data []byte) {
	allowWrite(w)
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_, _ = w.Write(data) // the page may be gone
}

// listed keeps an empty list from being null in JSON.
func listed[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
