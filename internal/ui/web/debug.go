package web

import (
	"cmp"
	"net/http"

	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/ui/markup"
)

// withJournal gives view the route's journal, its {entry} and its ?at=. The entry "next" is 0.
func withJournal(view func(j inspect.Journal, entry, at int) (any, error)) handler {
	return func(r request) (any, error) {
		if r.PathValue("entry") == "next" {
			r.SetPathValue("entry", "0")
		}
		entry, badEntry := r.number("entry", 0)
		at, badAt := r.number("at", 0)
		if err := cmp.Or(badEntry, badAt); err != nil {
			return nil, err
		}
		journal, err := r.journal()
		if err != nil {
			return nil, err
		}
		return view(journal, entry, at)
	}
}

func showTrace(j inspect.Journal, _, at int) (any, error)       { return j.Trace(at) }
func showContext(j inspect.Journal, _, at int) (any, error)     { return j.Context(at) }
func showPayload(j inspect.Journal, entry, at int) (any, error) { return j.Payload(entry, at) }

type requestView struct {
	inspect.Request
	SystemDiffHTML string `json:"system_diff_html,omitempty"`
}

func showRequest(j inspect.Journal, entry, at int) (_ any, err error) {
	var view requestView
	if entry == 0 {
		view.Request, err = j.Next(at)
	} else {
		view.Request, err = j.Request(entry)
	}
	if diff := view.Change.SystemDiff; diff != "" {
		view.SystemDiffHTML = markup.DiffHTML(diff)
	}
	return view, err
}

type stepBody struct {
	Text string `json:"text"`
	Hold bool   `json:"hold"`
}

func stepChat(r request, body stepBody) (any, error) {
	if body.Hold {
		return nil, orStatus(http.StatusBadRequest, r.chat.Hold(chat.Input{Text: body.Text}))
	}
	return nil, orStatus(http.StatusBadRequest, r.chat.Step(chat.Input{Text: body.Text}))
}

func runChat(r request, _ struct{}) (any, error) {
	return nil, orStatus(http.StatusConflict, r.chat.Run())
}

type editBody struct {
	debug.EditedRequest
	Run bool `json:"run"`
}

func editRequest(r request, body editBody) (any, error) {
	return nil, orStatus(http.StatusConflict, r.chat.RunEdited(body.EditedRequest, !body.Run))
}

type goToBody struct {
	Entry int `json:"entry"`
}

func branchChat(r request, body goToBody) (any, error) {
	return nil, orStatus(http.StatusConflict, r.chat.GoTo(body.Entry))
}
