package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

// Context measures the branch that ends at the given entry, or for 0 the present one.
func (j Journal) Context(at int) (Context, error) {
	at, err := j.end(at)
	if err != nil {
		return Context{}, err
	}
	h := j.Tree.At(at)
	fill, window := h.Fill(), h.Header().Window
	for _, e := range slices.Backward(h) {
		if e.Room != nil { // a provider's refusal may have made it smaller
			window = e.Room.Window
		}
		if e.Room != nil || e.Reopened || e.Kind == session.Switch {
			break
		}
	}
	return Context{
		At: at, Window: window, Limit: budget.Window(window).Request(), Used: fill.Total(), Parts: fill,
		Stored: stored(h), Summaries: summaries(h),
	}, nil
}

// stored lists what snips have shortened, and what the summary covers.
func stored(h session.History) []Stored {
	by, summary := map[int]int{}, h.Summary()
	for _, e := range h {
		for _, id := range e.Snipped {
			by[id] = e.ID
		}
	}
	list := []Stored{}
	for i, e := range h {
		covered := summary.Digest != nil && e.ID <= summary.Digest.Through && !slices.Contains(summary.Digest.Frame.Kept, e.ID)
		if !covered && by[e.ID] == 0 || e.Revised == session.Added || e.Payload() == "" {
			continue
		}
		s := Stored{
			Entry: e.ID, Reference: e.Reference(), Kind: e.Kind, Tool: e.Tool, Title: title(h[:i], e),
			Tokens: e.Tokens(), By: cmp.Or(by[e.ID], summary.ID), Covered: covered,
		}
		if !covered {
			s.Left = e.Snip().Tokens()
		}
		list = append(list, s)
	}
	return list
}

// summaries groups the entries of each summary. Only one is under way at a time, so they follow one another.
func summaries(h session.History) []Summary {
	list, inEffect := []Summary{}, h.Summary().ID
	for _, e := range h {
		if e.Kind == session.Aside && e.Step == session.Summarise && len(list) > 0 {
			list[len(list)-1].Usage.Add(e.Reply.Usage)
			if e.Request != nil {
				list[len(list)-1].Request = e.ID
			}
		}
		d := e.Digest
		if e.Kind != session.Summary || d == nil {
			continue
		}
		if len(list) == 0 || e.Status == session.SummaryStarted || d.Form == session.Refresh || list[len(list)-1].Through != d.Through {
			list = append(list, Summary{Entry: e.ID, Form: d.Form, From: d.From, Through: d.Through, Direction: d.Direction})
		}
		s := &list[len(list)-1]
		s.Stage, s.Reason, s.Room, s.Stages = e.Status, e.Text, e.Room, append(s.Stages, Stage{e.ID, e.Status, e.Time})
		if len(d.Notes) > 0 {
			s.Text = d.Notes[len(d.Notes)-1]
			s.Tokens = textsize.EstimateTokens(s.Text)
		}
	}
	for i, s := range slices.Backward(list) { // a delta or a refresh leaves its base in effect too
		if last := s.Stages[len(s.Stages)-1].Entry; last == inEffect {
			list[i].InEffect = true
			if s.Form == session.Delta || s.Form == session.Refresh {
				inEffect = h.Entry(last).Digest.Base
			}
		}
	}
	return list
}

// Payload is an entry's text as the branch that ends at the given entry, or for 0
// the present one, has it. One that is not on that branch is as it was written.
func (j Journal) Payload(entry, at int) (Payload, error) {
	at, err := j.end(at)
	if err := cmp.Or(err, j.Tree.Check(entry)); err != nil {
		return Payload{}, err
	}
	e := j.Tree.At(at).Entry(entry)
	if e.ID == 0 || e.Kind == session.Removed {
		e = j.Tree[entry-1]
	}
	p := Payload{Entry: entry, Kind: e.Kind, Text: cmp.Or(e.Payload(), e.Text), Tokens: e.Tokens()}
	switch {
	case e.Reply != nil:
		p.Text, p.Reasoning = cmp.Or(p.Text, e.Reply.Text), e.Reply.Reasoning
	case e.Header != nil:
		p.Text = cmp.Or(e.Header.System, e.Header.Model)
	case e.Digest != nil:
		p.Text = cmp.Or(p.Text, strings.Join(e.Digest.Notes, "\n\n"))
	case e.Edit != nil:
		p.Text = describeEdit(j.Tree.At(e.Parent), *e.Edit)
	case e.Snipped != nil:
		p.Text = "Entries " + strings.Trim(fmt.Sprint(e.Snipped), "[]")
	}
	return p, nil
}

func describeEdit(h session.History, edit session.Edit) string {
	var parts []string
	if edit.System != nil {
		parts = append(parts, "The system prompt:\n"+*edit.System)
	}
	for _, c := range edit.Changes {
		e := h[min(max(c.At, 0), len(h)-1)]
		if c.Message == nil {
			parts = append(parts, fmt.Sprintf("Removed entry %d (%s)", e.ID, e.Kind))
			continue
		}
		label := fmt.Sprintf("Changed entry %d (%s):\n", e.ID, e.Kind)
		if c.Add {
			label = fmt.Sprintf("Added (%s):\n", c.Message.Role)
		}
		parts = append(parts, label+session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: *c.Message}}.Payload())
	}
	return strings.Join(parts, "\n\n")
}
