package web

import (
	"errors"
	"net/http"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/chat"
	"github.com/lode/lode/internal/inspect"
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
	status := http.StatusConflict
	if body.Text != "" {
		status = http.StatusBadRequest
	}
	return stateAfter(c, orStatus(status, c.Step(chat.Input{Text: body.Text})))
}

func runChat(r *http.Request, c *liveChat) (any, error) {
	if err := decode(r, &struct{}{}); err != nil {
		return nil, err
	}
	return stateAfter(c, orStatus(http.StatusConflict, c.Run()))
}

func editRequest(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		agent.EditedRequest
		Run bool `json:"run"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	err := c.RunEdited(body.EditedRequest, !body.Run)
	if errors.Is(err, agent.ErrBadEdit) {
		return nil, badRequest("%w", err)
	}
	return stateAfter(c, orStatus(http.StatusConflict, err))
}

func branchChat(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Entry int `json:"entry"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	return stateAfter(c, orStatus(http.StatusConflict, c.GoTo(body.Entry)))
}

func stateAfter(c *liveChat, err error) (any, error) { return c.State(), err }
