package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/inspect"
)

// handler gives a value to send as JSON, with keys hidden; nil for 204; or an
// [http.Handler] that answers for itself. See statusOf for its error.
type handler func(r request) (any, error)

// request is what a handler is given.
type request struct {
	*http.Request
	chat *liveChat // the route's {chat}, which stays open until the request ends
}

// withBody decodes the request's JSON for handle. An empty body is the zero value.
func withBody[Body any](handle func(request, Body) (any, error)) handler {
	tooLarge := failure(http.StatusRequestEntityTooLarge,
		"the request is larger than the limit of %d MiB: send fewer or smaller files", maxBody>>20)
	return func(r request) (any, error) {
		if r.ContentLength > maxBody {
			return nil, tooLarge
		}
		var body Body
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		if err == nil {
			_, err = decoder.Token()
			err = cmp.Or(err, errors.New("more follows the first value"))
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return nil, tooLarge
		} else if !errors.Is(err, io.EOF) {
			return nil, badRequest("the body is not the JSON that docs/reference.md describes: %v", err)
		}
		return handle(r, body)
	}
}

func (r request) query(name string) string { return r.URL.Query().Get(name) }

// number is a parameter of the path or else the query, or fallback if there is none.
func (r request) number(name string, fallback int) (int, error) {
	text := cmp.Or(r.PathValue(name), r.query(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, badRequest("%s must be a whole number from 0 up, and not %q", name, text)
	}
	return n, nil
}

// session is the route's {session}, which may be a subagent's.
func (r request) session() (session.Saved, error) { return app.FindSession(r.PathValue("session")) }

// journal reads that of the route's {session}, also while it is being written.
func (r request) journal() (inspect.Journal, error) {
	saved, err := r.session()
	if err != nil {
		return inspect.Journal{}, err
	}
	return inspect.Read(saved)
}
