package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
)

func (c *Chat) draftPlan(ctx context.Context, task string) error {
	conversation, err := c.connect(ctx)
	if err == nil {
		var p plan.Plan
		var open bool
		if p, open, err = conversation.OpenPlan(); open && task == "" {
			return c.showPlan(p.ID)
		} else if open {
			err = app.ErrHasPlan
		}
	}
	if err != nil {
		if task != "" {
			c.abandon(ctx, Input{Text: "/plan " + task})
		}
		return err
	}
	if task == "" {
		if task, err = c.line(ctx, Line, "What is there to plan?"); err != nil {
			return err
		}
		task = c.redactor().Replace(task)
	}
	return c.work(ctx, conversation, func() (event.Done, error) { return conversation.Do(ctx, app.DraftPlan(task)) })
}

func (c *Chat) runPlan(ctx context.Context, id string) error {
	conversation, err := c.connect(ctx)
	if err != nil {
		return err
	}
	p, open, err := conversation.OpenPlan()
	switch choices := c.runnablePlans(ctx); {
	case err != nil:
	case open && !strings.HasPrefix(p.ID, id):
		err = errors.New("this session has another plan open: /cancel-plan closes it, and /new starts a session without it")
	case !open && id == "" && choices != nil:
		id, err = c.choose(ctx, "Run which plan?", choices...)
	}
	if err == nil && conversation.Mode() == approve.Plan {
		err = errors.New("the permission mode is plan, which only reads: /permissions chooses another")
	}
	if err != nil {
		return err
	}
	return c.work(ctx, conversation, func() (event.Done, error) {
		if open || id == "" {
			return conversation.Do(ctx, app.RunOpenPlan())
		}
		return conversation.Do(ctx, app.RunPlan(id, 0, nil))
	})
}

func (c *Chat) cancelPlan(context.Context, string) error {
	conversation, err := c.withModel()
	if err == nil {
		err = conversation.CancelOpenPlan()
	}
	if err != nil {
		return err
	}
	return c.tell("The plan is cancelled.")
}

func progressRows(run *plan.Run) (rows [][]string) {
	for _, m := range run.Milestones {
		rows = append(rows, []string{strconv.Itoa(m.Number), m.Title, strings.TrimSuffix(string(m.State)+": "+m.Reason, ": ")})
	}
	return rows
}

func (c *Chat) showPlan(id string) error {
	store, err := app.Plans(c.State().Dir)
	if err != nil {
		return err
	}
	report, err := store.Show(id, 0)
	if err != nil {
		return err
	}
	output := Output{Title: fmt.Sprintf("Plan %s (%s)", report.ID, report.State), Text: report.Task}
	if report.Document != nil {
		if output.Text, output.Markdown = "", report.Document.Text; report.Run != nil && report.Run.Revision == report.Revision {
			output.Rows = progressRows(report.Run)
		}
	}
	switch c.out.put(output); {
	case report.ID == c.State().Plan:
		return c.tell("%s", app.PlanAdvice(report.Plan))
	case runnable(report.Plan):
		return c.tell("/run %s carries it out, and /plans edit %[1]s changes it.", report.ID)
	case !report.State.Closed() && report.Session != "":
		return c.tell("/resume %s takes up the session that works on it.", report.Session)
	}
	return nil
}

func runnable(p plan.Plan) bool { return p.State == plan.Ready || p.State == plan.Stopped }

func (c *Chat) planChoices(keep func(plan.Plan) bool) (choices []Choice) {
	state := c.State()
	store, err := app.Plans(state.Dir)
	if err != nil {
		return nil
	}
	plans, _, _ := store.List() // one that cannot be read says why when it is named
	for _, p := range plans {
		if keep(p) {
			choices = append(choices, Choice{Value: p.ID, Label: p.Title(), Detail: fmt.Sprintf("%s, %s, %s", p.State, ago(p.Updated), p.ID), Current: p.ID == state.Plan})
		}
	}
	return choices
}

func (c *Chat) runnablePlans(context.Context) []Choice { return c.planChoices(runnable) }

func (*Chat) planActions(context.Context) []Choice {
	return []Choice{
		{Value: "show", Label: "show", Detail: "read it"},
		{Value: "edit", Label: "edit", Detail: "change its text"},
		{Value: "run", Label: "run", Detail: "carry it out"},
		{Value: "cancel", Label: "cancel", Detail: "close it"},
	}
}

func (c *Chat) plans(ctx context.Context, arguments string) error {
	actions := c.planActions(ctx)
	action, id := firstWord(arguments)
	if !slices.ContainsFunc(actions, func(a Choice) bool { return a.Value == action }) {
		action, id = "", arguments
	}
	store, err := app.Plans(c.State().Dir)
	if err == nil && id == "" {
		choices := c.planChoices(func(p plan.Plan) bool { return action == "" || action == "show" || !p.State.Closed() })
		if choices == nil && (action == "" || action == "show") {
			return c.tell("This project has no plan yet: /plan TASK drafts one.")
		} else if choices == nil {
			return c.tell("This project has no open plan: /plan TASK drafts one.")
		}
		id, err = c.choose(ctx, "Which plan?", choices...)
	}
	if err != nil {
		return err
	}
	p, err := store.Find(id)
	if err == nil && action == "" && !p.State.Closed() {
		action, err = c.choose(ctx, p.Title(), actions...)
	}
	switch {
	case err != nil:
		return err
	case action == "edit":
		return c.editPlan(ctx, store, p.ID)
	case action == "run": // as a task, which this command is not
		return c.Submit(Input{Text: "/run " + p.ID})
	case action == "cancel":
		if _, err := store.Cancel(p.ID); err != nil {
			return err
		}
		return c.tell("The plan is cancelled.")
	}
	return c.showPlan(p.ID)
}

// editPlan loses no text: the store keeps one that it refuses, for the next edit.
func (c *Chat) editPlan(ctx context.Context, store plan.Store, id string) error {
	text, base, err := store.Editable(id)
	if err != nil {
		return err
	}
	answer, err := c.ask(ctx, Question{Form: Edit, Title: "Plan " + id, Text: text})
	if err != nil {
		return err
	}
	report, err := store.Edit(id, base, []byte(answer.Text))
	if err != nil {
		return err
	} else if len(report.Revisions) == base {
		return c.tell("The plan is as it was.")
	}
	return c.showPlan(id)
}
