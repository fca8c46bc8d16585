package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/errkind"
)

// hasPlan reports whether the conversation has an open plan that can be read.
func (e *Env) hasPlan() bool {
	_, open, _ := e.Conversation.OpenPlan()
	return open
}

// openPlan is [app.Conversation.OpenPlan], once there is a conversation.
func openPlan(ctx context.Context, e *Env) (p plan.Plan, open bool, err error) {
	if err := Connect(ctx, e); err != nil {
		return p, false, err
	}
	return e.Conversation.OpenPlan()
}

func draftPlan(ctx context.Context, e *Env, given string) error {
	switch p, open, err := openPlan(ctx, e); {
	case open && given == "":
		return showPlan(e, p.ID)
	case open:
		return errkind.Mark(ErrNotTaken, app.ErrHasPlan)
	case err != nil && given != "":
		return errkind.Mark(ErrNotTaken, err)
	case err != nil:
		return err
	}
	task, err := e.line(ctx, given, Line, "What is there to plan?")
	if err != nil {
		return err
	}
	return e.Work(ctx, app.DraftPlan(app.KeyHider(e.settings()).Replace(task)))
}

func runPlan(ctx context.Context, e *Env, id string) error {
	p, open, err := openPlan(ctx, e)
	switch choices := runnablePlans(ctx, e); {
	case err != nil:
		return err
	case open && !strings.HasPrefix(p.ID, id):
		return errors.New("this session has another plan open: /cancel-plan closes it, and /new starts a session without it")
	case !open && id == "" && choices != nil:
		if id, err = e.choose(ctx, "Run which plan?", choices...); err != nil {
			return err
		}
	}
	if e.Conversation.Mode() == approve.Plan {
		return errors.New("the permission mode is plan, which only reads: /permissions chooses another")
	}
	if open || id == "" {
		return e.Work(ctx, app.RunOpenPlan())
	}
	return e.Work(ctx, app.RunPlan(id, 0, nil))
}

// confirmCancel asks first, as a plan that is cancelled cannot be opened again.
func confirmCancel(ctx context.Context, e *Env) error {
	return e.confirm(ctx, "Cancel the plan? It cannot be run or changed afterwards.", "Keep it", "Cancel it")
}

func cancelPlanIfConfirmed(ctx context.Context, e *Env, _ string) error {
	if e.hasPlan() {
		if err := confirmCancel(ctx, e); err != nil {
			return err
		}
	}
	return cancelPlan(ctx, e, "")
}

func cancelPlan(_ context.Context, e *Env, _ string) error {
	if err := e.Conversation.CancelOpenPlan(); err != nil {
		return err
	}
	return e.tell("The plan is cancelled.")
}

func plans(ctx context.Context, e *Env, arguments string) error {
	actions := planActions(ctx, e)
	action, id := firstWord(arguments)
	if !slices.ContainsFunc(actions, func(a Choice) bool { return a.Value == action }) {
		action, id = "", arguments
	}
	store, err := app.Plans(e.Dir)
	if err != nil {
		return err
	}
	if id == "" {
		closedToo := action == "" || action == "show"
		choices := planChoices(e, func(p plan.Plan) bool { return closedToo || !p.State.Closed() })
		if choices == nil && closedToo {
			return e.tell("This project has no plan yet: /plan TASK drafts one.")
		} else if choices == nil {
			return e.tell("This project has no open plan: /plan TASK drafts one.")
		}
		if id, err = e.choose(ctx, "Which plan?", choices...); err != nil {
			return err
		}
	}
	p, err := store.Find(id)
	if err == nil && action == "" && !p.State.Closed() {
		action, err = e.choose(ctx, p.Title(), actions...)
	}
	switch {
	case err != nil:
		return err
	case action == "edit":
		return editPlan(ctx, e, store, p.ID)
	case action == "run": // as a task, which this command is not
		return e.Submit("/run " + p.ID)
	case action == "cancel":
		if err := confirmCancel(ctx, e); err != nil {
			return err
		}
		if _, err := store.Cancel(p.ID); err != nil {
			return err
		}
		return e.tell("The plan is cancelled.")
	}
	return showPlan(e, p.ID)
}

func planActions(context.Context, *Env) []Choice {
	return []Choice{
		named("show", "read it"), named("edit", "change its text"), named("run", "carry it out"), named("cancel", "close it"),
	}
}

func showPlan(e *Env, id string) error {
	store, err := app.Plans(e.Dir)
	if err != nil {
		return err
	}
	report, err := store.Show(id, 0)
	if err != nil {
		return err
	}
	output := Output{Title: fmt.Sprintf("Plan %s (%s)", report.ID, report.State), Text: report.Task}
	if report.Document != nil {
		output.Text, output.Markdown = "", report.Document.Text
	}
	if report.Document != nil && report.Run != nil && report.Run.Revision == report.Revision {
		for _, m := range report.Run.Milestones {
			output.addRow(strconv.Itoa(m.Number), m.Title, strings.TrimSuffix(string(m.State)+": "+m.Reason, ": "))
		}
	}
	e.Show(output)
	switch {
	case report.ID == e.Plan:
		return e.show(Output{Text: app.PlanAdvice(report.Plan)})
	case runnable(report.Plan):
		return e.tell("/run %s carries it out, and /plans edit %[1]s changes it.", report.ID)
	case !report.State.Closed() && report.Session != "":
		return e.tell("/resume %s takes up the session that works on it.", report.Session)
	}
	return nil
}

// editPlan loses no text: the store keeps one that it refuses, until it is mended or discarded.
func editPlan(ctx context.Context, e *Env, store plan.Store, id string) error {
	text, base, err := store.Editable(id)
	if err != nil {
		return err
	}
	answer, err := e.Ask(ctx, Question{Form: Edit, Title: "Plan " + id, Text: text})
	if errors.Is(err, ErrDismissed) && store.HasRefused(id, base) {
		// It asks, as Esc dismisses too.
		if err := e.confirm(ctx, "Discard the edit that was refused, too?", "Keep it for the next edit", "Discard it"); err != nil {
			return err
		}
		return store.DiscardRefused(id, base)
	} else if err != nil {
		return err
	}
	report, err := store.Edit(id, base, []byte(answer.Text))
	if err != nil {
		return err
	} else if len(report.Revisions) == base {
		return e.tell("The plan is as it was.")
	}
	return showPlan(e, id)
}

func runnable(p plan.Plan) bool { return p.State == plan.Ready || p.State == plan.Stopped }

func runnablePlans(_ context.Context, e *Env) []Choice { return planChoices(e, runnable) }

func planChoices(e *Env, keep func(plan.Plan) bool) (choices []Choice) {
	store, err := app.Plans(e.Dir)
	if err != nil {
		return nil
	}
	all, _, _ := store.List() // one that cannot be read says why when it is named
	for _, p := range all {
		if keep(p) {
			detail := fmt.Sprintf("%s, %s, %s", p.State, ago(p.Updated), p.ID)
			choices = append(choices, Choice{Value: p.ID, Label: p.Title(), Detail: detail, Current: p.ID == e.Plan})
		}
	}
	return choices
}
