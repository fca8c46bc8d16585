package web

import (
	"net/http"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/markup"
)

// plans serves those of the folder in ?dir=.
type plans struct{ base baseDir }

func (ps plans) store(r request) (plan.Store, error) {
	dir, err := ps.base.folder(r.query("dir"))
	if err != nil {
		return plan.Store{}, err
	}
	return app.Plans(dir)
}

// find gives the store that has the request's {plan}, and the plan's whole id.
func (ps plans) find(r request) (plan.Store, string, error) {
	store, err := ps.store(r)
	if err != nil {
		return store, "", err
	}
	p, err := store.Find(r.PathValue("plan"))
	if err != nil {
		return store, "", &statusError{err, http.StatusNotFound}
	}
	return store, p.ID, nil
}

func (ps plans) list(r request) (any, error) {
	store, err := ps.store(r)
	if err != nil {
		return nil, err
	}
	list, unread, err := store.List()
	problems := []string{}
	for _, err := range unread {
		problems = append(problems, err.Error())
	}
	return object{"plans": nonNil(list), "problems": problems}, err
}

type planView struct {
	plan.Report
	HTML string `json:"html,omitempty"`
	// Text is what to edit, which may be a text that was refused, and Base the revision that it comes from.
	Text string `json:"text,omitempty"`
	Base int    `json:"base,omitempty"`
}

func viewPlan(report plan.Report) planView {
	view := planView{Report: report}
	if report.Document != nil {
		view.HTML = markup.HTML(report.Document.Text)
	}
	return view
}

func (ps plans) show(r request) (any, error) {
	store, id, err := ps.find(r)
	if err != nil {
		return nil, err
	}
	revision, err := r.number("revision", 0)
	if err != nil {
		return nil, err
	}
	report, err := store.Show(id, revision)
	view := viewPlan(report)
	view.Text, view.Base, _ = store.Editable(id) // one that cannot be edited has neither
	return view, err
}

type planBody struct {
	Text string `json:"text"`
	Base int    `json:"base"`
}

func (ps plans) edit(r request, body planBody) (any, error) {
	store, id, err := ps.find(r)
	if err != nil {
		return nil, err
	}
	if _, err := store.Edit(id, body.Base, []byte(body.Text)); err != nil {
		return nil, orStatus(http.StatusConflict, err)
	}
	return ps.show(r)
}
