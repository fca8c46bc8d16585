package web

import (
	"net/http"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/markup"
)

func (s *Server) plansOf(r *http.Request) (plan.Store, error) {
	dir, err := s.dirOf(r)
	if err != nil {
		return plan.Store{}, err
	}
	return app.Plans(dir)
}

// planOf is the store that has the request's {plan}, and the plan's whole id.
func (s *Server) planOf(r *http.Request) (plan.Store, string, error) {
	store, err := s.plansOf(r)
	if err != nil {
		return store, "", err
	}
	p, err := store.Find(r.PathValue("plan"))
	if err != nil {
		return store, "", &refusal{err, http.StatusNotFound}
	}
	return store, p.ID, nil
}

func (s *Server) listPlans(r *http.Request) (any, error) {
	store, err := s.plansOf(r)
	if err != nil {
		return nil, err
	}
	plans, unread, err := store.List()
	problems := []string{}
	for _, err := range unread {
		problems = append(problems, err.Error())
	}
	return object{"plans": listed(plans), "problems": problems}, err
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

func (s *Server) showPlan(r *http.Request) (any, error) {
	store, id, err := s.planOf(r)
	if err != nil {
		return nil, err
	}
	revision, err := number(r, "revision", 0)
	if err != nil {
		return nil, err
	}
	report, err := store.Show(id, revision)
	view := viewPlan(report)
	view.Text, view.Base, _ = store.Editable(id) // one that cannot be edited has neither
	return view, err
}

func (s *Server) editPlan(r *http.Request) (any, error) {
	var body struct {
		Text string `json:"text"`
		Base int    `json:"base"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	store, id, err := s.planOf(r)
	if err != nil {
		return nil, err
	}
	if _, err := store.Edit(id, body.Base, []byte(body.Text)); err != nil {
		return nil, orStatus(http.StatusConflict, err)
	}
	return s.showPlan(r)
}
