package plan

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/undo"
)

// Run carries out a revision (for 0, the one that [Store.Show] gives) from its
// first unfinished milestone. decision, which may be nil, answers a deferred approval.
func (p Planner) Run(id string, revision int, decision *approve.Decision) (Work, error) {
	h, err := p.Store.hold(id)
	if err != nil {
		return nil, err
	}
	d, err := h.begin(revision)
	if err == nil && p.Agent.Mode() == approve.Plan {
		err = refusef("a plan cannot run in the permission mode plan, which only reads: choose another")
	}
	if err == nil && h.Current() != nil {
		err = p.decidable(decision, h.runPart())
	}
	if err != nil {
		h.release()
		return nil, err
	}
	h.Series.Save = h.save
	if p.Moved != nil && h.Session != "" && h.Session != p.Agent.Journal.ID() {
		p.Moved(h.Session)
	}
	return p.work(h, func(ctx context.Context, j *job) error {
		for h.settle(); h.State == Running; decision = nil {
			if err := j.milestone(ctx, d, decision); err != nil {
				return err
			}
		}
		if h.State == Unverified && j.sum.Status == event.Completed {
			j.sum.Status, j.sum.Reason = event.Unverified, h.Run.unchecked()
		}
		return h.save()
	}), nil
}

// begin sets up the run of a revision. The milestones that it opens with stay
// finished if an earlier run finished the very same.
func (h *held) begin(revision int) (Document, error) {
	switch unsettled := h.State == Drafting || h.State == Waiting; {
	case len(h.Revisions) == 0:
		return Document{}, refusef("there is nothing to run yet; %s", h.Advice())
	case unsettled && revision == 0:
		return Document{}, refusef("%s. To run it as it was, pass --revision %d", h.Advice(), len(h.Revisions))
	}
	chosen, err := h.store.report(h.Plan, revision)
	if err != nil {
		return Document{}, err
	}
	var earlier []Milestone
	if h.Run != nil {
		if was, err := h.store.report(h.Plan, h.Run.Revision); err == nil && len(was.Document.Milestones) == len(h.Run.Milestones) { // or else all runs again
			earlier = was.Document.Milestones
		}
	}
	run, same := &Run{Revision: chosen.Revision}, true
	for i, m := range chosen.Document.Milestones {
		progress := Progress{Plan: h.ID, Number: i + 1, Of: len(chosen.Document.Milestones), Title: m.Title, Check: m.Check, State: Pending}
		if same && i < len(earlier) {
			was := h.Run.Milestones[i]
			same = m.equal(earlier[i]) && was.State.finished()
			if same || was.State == Stopped {
				progress.State, progress.Reason, progress.Changed = was.State, was.Reason, was.Changed
			}
		}
		run.Milestones = append(run.Milestones, progress)
	}
	h.Run, h.Requests, h.Questions = run, nil, nil
	return *chosen.Document, nil
}

// settle derives the state of a plan that is being run from its milestones.
func (p *Plan) settle() {
	switch {
	case p.Current() != nil:
		p.State = Running
	case slices.ContainsFunc(p.Run.Milestones, func(m Progress) bool { return m.State != Done }):
		p.State = Unverified
	default:
		p.State = Done
	}
}

// unchecked names the milestones that are unverified.
func (r Run) unchecked() string {
	var numbers []string
	for _, m := range r.Milestones {
		if m.State == Unverified {
			numbers = append(numbers, strconv.Itoa(m.Number))
		}
	}
	if len(numbers) == 1 {
		return "milestone " + numbers[0] + " has no check"
	}
	return "milestones " + strings.Join(numbers, ", ") + " have no check"
}

// milestone works on the current milestone, and records how that ended.
func (j *job) milestone(ctx context.Context, d Document, decision *approve.Decision) error {
	at, history := j.Current(), j.history()
	task, begun := j.milestoneTask(d), at.State == Stopped
	at.State, at.Reason = Running, ""
	if err := j.save(); err != nil {
		return err
	}
	j.Emit(*at)
	// A model that has stopped by choice would not be asked again by a resumed task.
	ended := event.Status(history.From(session.Task).Last(session.Done).Status)
	byChoice := []event.Status{event.GaveUp, event.Refused, event.Incomplete, Unchanged, event.Repeating, event.BadReplies}
	task.Resume = left(history, task.Part) && !slices.Contains(byChoice, ended)
	task.Detail, task.Decision = attempt{*at, begun}, decision
	at.end(j.carryOut(ctx, task))
	j.settle()
	if at.State == Stopped {
		j.State = Stopped
	}
	if err := j.save(); err != nil {
		return err
	}
	j.Emit(*at)
	return nil
}

// end takes in how the milestone's task ended.
func (p *Progress) end(done event.Done) {
	edited := slices.ContainsFunc(done.Changes, func(c undo.Change) bool { return c.Category == "" })
	p.Changed = !accepted(done.Status) && (p.Changed || edited)
	switch {
	case !accepted(done.Status):
		p.State, p.Reason = Stopped, done.Reason
	case p.Check != "":
		p.State = Done
	case !edited:
		p.State, p.Reason = Unverified, "it has no check, and no file changed"
	default:
		p.State, p.Reason = Unverified, "it has no check"
	}
}

func (j *job) milestoneTask(d Document) loop.Task {
	at := j.Current()
	m := d.Milestones[at.Number-1]
	brief := struct {
		Milestone
		Number, Of int
		Begun      bool
	}{m, at.Number, at.Of, at.State == Stopped}
	query := strings.Join(slices.Concat([]string{m.Title, m.Work}, m.Criteria), "\n")
	return loop.Task{
		Terms:  session.Terms{Brief: fill("milestone", brief), Query: query, Check: m.Check, Part: j.runPart()},
		Plan:   d.agreed(j.history()),
		Tools:  endingTools(),
		Verify: j.verifier,
	}
}

// agreed is the plan as the model keeps it for the whole run. As each brief gives
// its milestone in full, their titles do where the plan is long or was just written.
func (d Document) agreed(h session.History) string {
	outline := d.Text
	for _, lines := range new(Document).split(readLines(d.Text)) {
		var whole strings.Builder
		for _, l := range lines {
			whole.WriteString(l.raw + "\n")
		}
		outline = strings.Replace(outline, strings.TrimRight(whole.String(), "\n"), lines[0].raw, 1)
	}
	whole, short := fill("agreed", d.Text), fill("agreed", outline)
	was, room := h.Last(session.Agreed).Text, max(h.Header().Window, 8000)/8
	switch {
	case textsize.EstimateTokens(short) > room:
		return textsize.Head(short, 3*room) + "…"
	case was == whole || was == short:
		return was
	case textsize.EstimateTokens(whole) > room || strings.Contains(inContext(h), strings.TrimSpace(d.Text)):
		return short
	}
	return whole
}
