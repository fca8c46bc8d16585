package web

import (
	"net/http"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/report/inspect"
)

// inspected makes a handler of a view of the request's journal, with its {entry} and ?at=.
func inspected(view func(j inspect.Journal, entry, at int) (any, error)) handler {
	return func(r *http.Request) (any, error) {
		if r.PathValue("entry") == "next" {
			r.SetPathValue("entry", "0")
		}
		entry, err := number(r, "entry", 0)
		if err != nil {
			return nil, err
		}
		at, err := number(r, "at", 0)
		if err != nil {
			return nil, err
		}
		saved, tree, err := journalOf(r)
		if err != nil {
			return nil, err
		}
		return view(inspect.Journal{Saved: saved, Tree: tree}, entry, at)
	}
}

func showTrace(j inspect.Journal, _, at int) (any, error)       { return j.Trace(at) }
func showContext(j inspect.Journal, _, at int) (any, error)     { return j.Context(at) }
func showPayload(j inspect.Journal, entry, at int) (any, error) { return j.Payload(entry, at) }

func showRequest(j inspect.Journal, entry, at int) (any, error) {
	if entry == 0 {
		return j.Next(at)
	}
	return j.Request(entry)
}

func stepChat(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Text string `json:"text"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusBadRequest, c.Step(chat.Input{Text: body.Text}))
}

func runChat(r *http.Request, c *liveChat) (any, error) {
	if err := decode(r, &struct{}{}); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusConflict, c.Run())
}

func editRequest(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		debug.EditedRequest
		Run bool `json:"run"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusConflict, c.RunEdited(body.EditedRequest, !body.Run))
}

func branchChat(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Entry int `json:"entry"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return nil, orStatus(http.StatusConflict, c.GoTo(body.Entry))
}
