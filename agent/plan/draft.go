package plan

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools"
)

// maxCorrections is how often the model is told what is wrong with its plan.
const maxCorrections = 2

// Draft makes a plan for task.
func (p Planner) Draft(task string) (Work, error) {
	if task = strings.TrimSpace(task); task == "" {
		return nil, refusef("the task is empty: say what to plan")
	}
	h, err := p.Store.create(task)
	if err != nil {
		return nil, err
	}
	return p.work(h, func(ctx context.Context, j *job) error {
		err := j.draft(ctx, "", nil)
		if j.refusedWords() {
			return os.RemoveAll(p.Store.path(h.ID, ""))
		}
		return err
	}), nil
}

// Revise drafts a new revision as text asks, in place of any answers that are
// open. Without text it goes on with drafting that was cut short, and decision,
// which may be nil, answers an approval that was deferred there.
func (p Planner) Revise(id, text string, decision *approve.Decision) (Work, error) {
	h, err := p.Store.hold(id)
	if err != nil {
		return nil, err
	}
	if err = p.decidable(decision, h.draftPart()); err == nil {
		_, err = p.Store.report(h.Plan, len(h.Revisions))
	}
	switch text = strings.TrimSpace(text); {
	case text == "" && h.State != Drafting:
		err = refusef("say what to change; %s", h.Advice())
	case text != "" && decision != nil:
		err = refusef("an approval and new words cannot be given together")
	}
	if err != nil {
		h.release()
		return nil, err
	}
	return p.change(h, func(ctx context.Context, j *job) error {
		h.State, h.Questions = Drafting, slices.DeleteFunc(h.Questions, func(q Question) bool { return q.Answer == "" })
		return j.draft(ctx, text, decision)
	}), nil
}

// Answer answers a plan's open questions in order, and drafts on once none is
// left. An answer is any text, or the number of an option.
func (p Planner) Answer(id string, answers []string) (Work, error) {
	h, err := p.Store.hold(id)
	if err != nil {
		return nil, err
	}
	switch open := h.Open(); {
	case h.State != Waiting:
		err = refusef("there is no question to answer; %s", h.Advice())
	case len(answers) > len(open):
		err = refusef("that is %d answers for %d questions: put each answer in quotes", len(answers), len(open))
	case len(answers) == 0 && p.Ask == nil, slices.ContainsFunc(answers, func(a string) bool { return strings.TrimSpace(a) == "" }):
		err = refusef("an answer is missing: `lode plan show %s` lists the questions", h.ID)
	}
	if err != nil {
		h.release()
		return nil, err
	}
	return p.change(h, func(ctx context.Context, j *job) error {
		for _, answer := range answers {
			h.answer(answer)
		}
		return j.draft(ctx, "", nil)
	}), nil
}

// change is work, but takes back words that the agent refused, which would block every later draft.
func (p Planner) change(h *held, steps func(context.Context, *job) error) Work {
	before := h.Plan
	before.Questions = slices.Clone(before.Questions)
	return p.work(h, func(ctx context.Context, j *job) error {
		if err := steps(ctx, j); err != nil || !j.refusedWords() {
			return err
		}
		h.Plan = before
		return h.save()
	})
}

// refusedWords reports whether the user's words never reached the model.
func (j *job) refusedWords() bool {
	return j.sum.Turns == 0 && (j.sum.Status == event.TaskTooLong || j.sum.Status == event.BadAttachment)
}

// draft works towards the next revision, until there is one or the user is needed.
func (j *job) draft(ctx context.Context, request string, decision *approve.Decision) error {
	if request != "" && !slices.Contains(j.Requests, request) {
		j.Requests = append(j.Requests, request)
	}
	var flaws error
	for corrections := 0; ; request, decision = "", nil {
		if err := j.gatherAnswers(ctx); err != nil || j.State == Waiting {
			return err
		}
		task, err := j.draftTask(request, flaws)
		if err != nil {
			return err
		}
		task.Resume, task.Decision = task.Text == "" && left(j.history(), task.Part), decision
		done := j.carryOut(ctx, task)
		j.sum.Test = nil
		if done.Status != event.Completed {
			return nil
		}
		flaws = nil
		if j.State == Waiting {
			continue
		}
		var d Document
		if d, flaws = j.Store.accept(done.Answer); flaws == nil {
			return j.adopt(d, "model")
		}
		what := strings.ReplaceAll(flaws.Error(), "\n", "; ")
		if corrections++; corrections > maxCorrections {
			j.sum.Status, j.sum.Reason = BadPlan, fmt.Sprintf("the model wrote no usable plan (%s); `lode plan edit %s` mends it by hand", what, j.ID)
			return j.keep(done.Answer)
		}
		j.Emit(event.Notice{Text: "that is not a plan yet (" + what + "); asking again"})
	}
}

// keep leaves the model's last try for an editor, unless the user's own is there.
func (j *job) keep(text string) error {
	path := j.Store.unsaved(j.ID, len(j.Revisions))
	if _, err := os.Stat(path); err == nil || len(j.Revisions) > 0 {
		return nil
	}
	return disk.WriteAtomic(path, true, []byte(text+"\n"))
}

// gatherAnswers saves the plan, and again with each answer that the user gives on the spot.
func (j *job) gatherAnswers(ctx context.Context) error {
	for {
		if err := j.save(); err != nil || j.State != Waiting {
			return err
		}
		var answer string
		var err error
		if j.Ask != nil {
			answer, err = j.Ask(ctx, j.Open()[0])
		}
		switch {
		case ctx.Err() != nil:
			j.sum.Status, j.sum.Reason = event.Interrupted, "the task was interrupted"
			return nil
		case err != nil || strings.TrimSpace(answer) == "":
			j.sum.Status, j.sum.Reason = AwaitingAnswers, "the model has asked a question"
			return err
		}
		j.answer(answer)
	}
}

// draftTask tells the model what it does not have yet. In a new session, or
// one that has been compacted, that may be everything.
func (j *job) draftTask(request string, flaws error) (loop.Task, error) {
	latest, err := j.Store.report(j.Plan, len(j.Revisions))
	if err != nil {
		return loop.Task{}, err
	}
	seen := inContext(j.history())
	lacks := func(text string) bool { return !strings.Contains(seen, strings.TrimSpace(text)) }
	said := func(text, part string) bool {
		return !lacks(text) && slices.ContainsFunc(j.history(), func(e session.Entry) bool {
			return strings.HasPrefix(partOf(e), part) && strings.Contains(e.Text, text)
		})
	}
	brief := struct {
		Form, Revising bool
		Plan, Flaws    string
		Questions      map[int]string
		Finished       []int
	}{Form: lacks(fill("form", nil)), Revising: latest.Document != nil, Questions: map[int]string{}}
	var words, query []string
	if !said(j.Task, j.ID) {
		words, query = append(words, j.Task), append([]string{j.Task}, j.Requests...)
	}
	for _, text := range j.Requests {
		if text == request || !said(text, j.draftPart()) {
			words = append(words, text)
		}
	}
	for i, q := range j.Questions {
		if text := fmt.Sprintf("Answer %d: %s", i+1, q.Answer); !said(text, j.draftPart()) {
			words, brief.Questions[i+1] = append(words, text), q.Text
		}
	}
	if brief.Revising && lacks(latest.Document.Text) {
		brief.Plan = latest.Document.Text
	}
	if flaws != nil {
		brief.Flaws = flaws.Error()
	}
	if j.Plan.Run != nil {
		for _, m := range j.Plan.Run.Milestones {
			if m.State.finished() {
				brief.Finished = append(brief.Finished, m.Number)
			}
		}
	}
	terms := session.Terms{Brief: fill("draft", brief), Query: strings.Join(query, "\n"), ReadOnly: true, Part: j.draftPart()}
	return loop.Task{Text: strings.Join(words, "\n\n"), Terms: terms, Tools: []tools.Tool{j.askTool()}}, nil
}
