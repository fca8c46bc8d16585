package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
)

const taskTool = "task"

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

// defineTask is read-only, as what a subagent then does is judged call by call.
func defineTask(kinds []subagent.Kind, prepare func(tools.Scope, taskArgs) (tools.Action, error)) tools.Tool {
	return tools.Define(taskTool, prompt("task", describeKinds(kinds, kindsTokens)), true, prepare)
}

// describeKinds names as many as fit.
func describeKinds(kinds []subagent.Kind, tokens int) string {
	var list []string
	for i, kind := range kinds {
		item := fmt.Sprintf("%s (%s)", kind.Name, head(kind.Description, kindTokens))
		if tokens -= retrieve.EstimateTokens(item + ", "); tokens < 0 {
			list = append(list, fmt.Sprintf("%d more (see list)", len(kinds)-i))
			break
		}
		list = append(list, item)
	}
	return strings.Join(list, ", ")
}

// prepareTask is the tool's Prepare for one call.
func (r *run) prepareTask(call llm.Call, tokens int) (tools.Action, error) {
	return defineTask(nil, func(_ tools.Scope, args taskArgs) (tools.Action, error) {
		if args.starts() {
			return r.prepareStart(call, args, tokens)
		}
		subject := strings.TrimSpace(args.Action + " " + args.ID)
		if args.Action == "list" {
			return looking(subject, func() tools.Output { return tools.Output{Status: tools.OK, Text: r.listSubagents(tokens)} }), nil
		} else if args.Action != "wait" && args.Action != "cancel" {
			return tools.Action{}, errors.New("action must be list, wait or cancel. To start a subagent, leave it out")
		}
		members, err := r.chosen(args.ID)
		return looking(subject, func() tools.Output {
			for _, m := range members {
				if args.Action == "cancel" {
					m.cancel(errCancelledByParent)
				}
			}
			if slices.ContainsFunc(members, func(m *member) bool { return !m.reported }) {
				delete(r.repeats.counts, signature(call)) // to wait for another is no repeat
			}
			return r.reports(members, tokens*min(len(members), 2))
		}), err
	}).Prepare(tools.Scope{}, call.Arguments)
}

func looking(subject string, look func() tools.Output) tools.Action {
	return tools.Action{Effect: tools.Looks, Subject: subject, Run: func(context.Context) (tools.Output, error) { return look(), nil }}
}

// chosen is the subagent with that id, or without one, all that have yet to report.
func (r *run) chosen(id string) ([]*member, error) {
	if strings.TrimSpace(id) != "" {
		m, err := r.team.find(id)
		if err != nil {
			return nil, fmt.Errorf("%w. Those of an earlier run have stopped: start one again if it is needed", err)
		}
		return []*member{m}, nil
	}
	if members := r.team.unreported(); len(members) > 0 {
		return members, nil
	}
	return nil, errors.New("no subagent is at work or has yet to report. Those of an earlier run have stopped: start one again if it is needed")
}

func (r *run) prepareStart(call llm.Call, args taskArgs, tokens int) (tools.Action, error) {
	kinds, text := r.config.Subagents, strings.TrimSpace(args.Prompt)
	name := cmp.Or(strings.ToLower(strings.TrimSpace(args.Kind)), "explore")
	at := slices.IndexFunc(kinds, func(kind subagent.Kind) bool { return kind.Name == name })
	switch {
	case at < 0:
		return tools.Action{}, fmt.Errorf("there is no kind %.70q. Use one of: %s", name, describeKinds(kinds, tokens))
	case text == "":
		return tools.Action{}, errors.New("prompt is empty. Say all that the subagent needs to know, and what it should report")
	}
	return tools.Action{Effect: tools.Looks, Subject: name + ": " + text, Run: func(context.Context) (tools.Output, error) {
		m, err := r.start(call.ID, kinds[at], text)
		if err != nil {
			return tools.Output{}, err
		}
		if !args.Background {
			r.awaited[call.ID] = m
		}
		return tools.Output{Status: tools.OK, Text: fmt.Sprintf("Started subagent %s. Go on, and wait for it when you need its report.", m.id)}, nil
	}}, nil
}

func (r *run) listSubagents(tokens int) string {
	var lines []string
	for _, s := range r.Subagents() {
		task, _, _ := strings.Cut(s.Task, "\n")
		lines = append(lines, fmt.Sprintf("%s %s, %s, %d of %d requests: %.60s", s.ID, s.Kind, cmp.Or(string(s.Status), string(s.State)), s.Turns, s.MaxTurns, task))
	}
	list := cmp.Or(strings.Join(lines, "\n"), "No subagent has been started.")
	if kinds := r.config.Subagents; describeKinds(kinds, kindsTokens) != describeKinds(kinds, tokens) {
		list += "\nKinds: " + describeKinds(kinds, tokens-retrieve.EstimateTokens(list))
	}
	return list
}

// startTogether makes the calls among next that start a subagent, up to the first
// that is more than a look, so that they work beside the one that is awaited.
func (r *run) startTogether(ctx context.Context, next []llm.Call, tokens int, made map[string]tools.Output) (stopped error) {
	for _, call := range next {
		if _, done := made[call.ID]; done || onlyLooks(call.Name) && call.Name != taskTool {
			continue
		}
		if call.Name != taskTool || !startsSubagent(call) {
			break
		}
		if made[call.ID], stopped = r.call(ctx, call, tokens); stopped != nil {
			break
		}
	}
	return stopped
}

func startsSubagent(call llm.Call) (starts bool) {
	_, _ = defineTask(nil, func(_ tools.Scope, args taskArgs) (tools.Action, error) { // a call that is not valid starts none
		starts = args.starts()
		return tools.Action{}, nil
	}).Prepare(tools.Scope{}, call.Arguments)
	return starts
}

// join waits for the subagent that call has started, and puts its report in place of output.
func (r *run) join(call llm.Call, output tools.Output, tokens int) tools.Output {
	m := r.awaited[call.ID]
	if m == nil {
		return output
	}
	delete(r.awaited, call.ID)
	report := r.reports([]*member{m}, tokens)
	if status := m.update(nil).Status; report.Status == tools.OK && status != Completed && status != MaxTurns && status != MaxTokens {
		report.Status = tools.Failed
	}
	report.Text += strings.TrimPrefix(output.Text, ToolResult{Text: output.Text}.Outcome()) // the note on a repeat
	return report
}
