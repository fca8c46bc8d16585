package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// In tokens: what the tool's description may spend on one kind, and on all.
const kindTokens, kindsTokens = 25, 150

type taskArgs struct {
	Kind       string `json:"kind,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	Background bool   `json:"background,omitempty"`
	Action     string `json:"action,omitempty"`
	ID         string `json:"id,omitempty"`
}

func (a taskArgs) starts() bool { return a.Action == "" || a.Action == "start" }

// Tool is the one by which the model starts, lists, awaits and cancels subagents.
// It is read-only, as what a subagent then does is judged call by call.
func (t *Team) Tool() tools.Tool {
	tool := tools.Define("task", fill("task", describeKinds(t.Kinds, kindsTokens)), true, t.prepare)
	tool.Concurrent = true
	tool.Starts = func(arguments string) bool {
		// After an edit each call asks first, and an approval that is deferred must not overtake an open call.
		args, err := tools.Decode[taskArgs](tool.Name, arguments)
		return err == nil && args.starts() && t.parent.Recorder.History().SinceEdit() == nil
	}
	return tool
}

// describeKinds names as many as fit.
func describeKinds(kinds []Kind, tokens int) string {
	var list []string
	for i, kind := range kinds {
		item := fmt.Sprintf("%s (%s)", kind.Name, textsize.Start(kind.Description, kindTokens))
		if tokens -= textsize.EstimateTokens(item + ", "); tokens < 0 {
			list = append(list, fmt.Sprintf("%d more (see list)", len(kinds)-i))
			break
		}
		list = append(list, item)
	}
	return strings.Join(list, ", ")
}

func (t *Team) prepare(scope tools.Scope, args taskArgs) (tools.Action, error) {
	looking := func(look func() tools.Output) tools.Action {
		run := func(context.Context) (tools.Output, error) { return look(), nil }
		return tools.Action{Effect: tools.Looks, Subject: strings.TrimSpace(args.Action + " " + args.ID), Run: run}
	}
	switch {
	case args.starts():
		return t.prepareStart(scope, args)
	case args.Action == "list":
		return looking(func() tools.Output { return tools.Output{Status: tools.OK, Text: t.describe(scope.Tokens)} }), nil
	case args.Action != "wait" && args.Action != "cancel":
		return tools.Action{}, errors.New("action must be list, wait or cancel. To start a subagent, leave it out")
	}
	members, err := t.chosen(args.ID)
	return looking(func() tools.Output {
		if args.Action == "cancel" {
			for _, m := range members {
				m.cancel(cancelledByParent)
			}
		}
		news := slices.ContainsFunc(members, func(m *member) bool { return !m.reported })
		output := t.reports(members, scope.Tokens*min(len(members), 2))
		output.Progress = news
		return output
	}), err
}

// chosen is the subagent with that id, or without one, all that have yet to report.
func (t *Team) chosen(id string) ([]*member, error) {
	if strings.TrimSpace(id) != "" {
		m, err := t.find(id)
		if err != nil {
			return nil, fmt.Errorf("%w. Those of an earlier run have stopped: start one again if it is needed", err)
		}
		return []*member{m}, nil
	}
	if members := t.unreported(); len(members) > 0 {
		return members, nil
	}
	return nil, errors.New("no subagent is at work or has yet to report. Those of an earlier run have stopped: start one again if it is needed")
}

func (t *Team) prepareStart(scope tools.Scope, args taskArgs) (tools.Action, error) {
	kinds, text := t.Kinds, strings.TrimSpace(args.Prompt)
	name := cmp.Or(strings.ToLower(strings.TrimSpace(args.Kind)), "explore")
	at := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Name == name })
	switch {
	case at < 0:
		return tools.Action{}, fmt.Errorf("there is no kind %.70q. Use one of: %s", name, describeKinds(kinds, scope.Tokens))
	case text == "":
		return tools.Action{}, errors.New("prompt is empty. Say all that the subagent needs to know, and what it should report")
	}
	return tools.Action{Effect: tools.Looks, Subject: name + ": " + text, Run: func(context.Context) (tools.Output, error) {
		m, err := t.start(scope.CallID, kinds[at], text)
		if err != nil {
			return tools.Output{}, err
		}
		if !args.Background {
			return tools.Output{Status: tools.OK, Await: func() tools.Output { return t.join(m, scope.Tokens) }}, nil
		}
		return tools.Output{Status: tools.OK, Text: fmt.Sprintf("Started subagent %s. Go on, and wait for it when you need its report.", m.id)}, nil
	}}, nil
}

// join waits for m. Its report fails the call unless it finished, or used up its budget.
func (t *Team) join(m *member, tokens int) tools.Output {
	report := t.reports([]*member{m}, tokens)
	if status := m.update(nil).Status; report.Status == tools.OK && status != event.Completed && status != event.MaxTurns && status != event.MaxTokens {
		report.Status = tools.Failed
	}
	return report
}

func (t *Team) describe(tokens int) string {
	var lines []string
	for _, s := range t.List() {
		task, _, _ := strings.Cut(s.Task, "\n")
		lines = append(lines, fmt.Sprintf("%s %s, %s, %d of %d requests: %.60s", s.ID, s.Kind, cmp.Or(string(s.Status), string(s.State)), s.Turns, s.MaxTurns, task))
	}
	list := cmp.Or(strings.Join(lines, "\n"), "No subagent has been started.")
	if kinds := t.Kinds; describeKinds(kinds, kindsTokens) != describeKinds(kinds, tokens) {
		list += "\nKinds: " + describeKinds(kinds, tokens-textsize.EstimateTokens(list))
	}
	return list
}
