package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Toolset is the tools of a task.
type Toolset struct {
	All []tools.Tool
	// ReadOnly hides those that can change things. A call to one is refused by name, which tells the model more.
	ReadOnly bool
}

// Offered is what a request says of the tools.
func (t Toolset) Offered() (offered []llm.Tool) {
	for _, tool := range t.All {
		if tool.ReadOnly || !t.ReadOnly {
			offered = append(offered, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	return offered
}

// Find gives the zero Tool for a name that is none's.
func (t Toolset) Find(name string) tools.Tool {
	if at := slices.IndexFunc(t.All, func(tool tools.Tool) bool { return tool.Name == name }); at >= 0 {
		return t.All[at]
	}
	return tools.Tool{}
}

var (
	errReadOnly = errors.New("this conversation is read-only. Answer from what you can read")
	// Some servers close the JSON of a call that was cut off, so half a file would look whole.
	errCutOff = errors.New("your reply was cut off at the length limit, so this call was not run. Write less at a time")
)

func (t Toolset) prepare(scope tools.Scope, call llm.Call) (tools.Action, error) {
	tool := t.Find(call.Name)
	switch {
	case len(t.All) == 0:
		return tools.Action{}, errors.New("there are no tools in this conversation. Answer in words")
	case tool.Name == "":
		var names []string
		for _, tool := range t.Offered() {
			names = append(names, tool.Name)
		}
		return tools.Action{}, fmt.Errorf("there is no tool %q. Use one of: %s", call.Name, strings.Join(names, ", "))
	case t.ReadOnly && !tool.ReadOnly:
		return tools.Action{}, errReadOnly
	}
	scope.CallID = call.ID
	return tool.Prepare(scope, call.Arguments)
}

// Scope is what a tool is told of the conversation, for a result of so many tokens.
func (l *Loop) Scope(tokens int) tools.Scope {
	scope := l.Recorder.History().Scope(tokens, l.Model.Vision)
	scope.Secrets = l.Recorder.Secrets
	return scope
}

// runCalls runs the last reply's open calls in order, and reports whether one of them ended the task.
// Each gets exactly one result, also once the task has to stop; only a deferred approval leaves calls open.
func (l *Loop) runCalls(ctx context.Context) (final bool, stopped error) {
	history := l.Recorder.History()
	open, reply := history.OpenCalls(), history.Last(session.Reply).Reply
	early := map[string]tools.Output{} // of calls that were made ahead of their turn
	for i, call := range open {
		tokens := l.Window.Budget().Result(len(reply.Calls))
		output, made := early[call.ID]
		stopped = cmp.Or(stopped, ctx.Err())
		switch {
		case made:
		case stopped == nil:
			output, stopped = l.runCall(ctx, call, tokens)
			if stopped == nil && output.Await != nil {
				stopped = l.startTogether(ctx, open[i+1:], tokens, early)
			}
		default:
			output = notBegun
			l.announce(call, tools.Action{})
		}
		if errors.Is(stopped, approve.ErrDeferred) {
			return false, stopped
		}
		if output.Await != nil {
			note := output.Text // on a repeat
			output = output.Await()
			output.Text += note
		}
		final = final || output.Final
		stopped = cmp.Or(l.Execute.answer(call, output), stopped)
	}
	return final, stopped
}

// startTogether makes the calls among next that start work of their own, up to
// the first that is more than a look, so that it goes on beside what is awaited.
func (l *Loop) startTogether(ctx context.Context, next []llm.Call, tokens int, made map[string]tools.Output) (stopped error) {
	for _, call := range next {
		tool := l.Tools.Find(call.Name)
		if _, done := made[call.ID]; done || tool.Concurrent && tool.Starts == nil {
			continue
		}
		if tool.Starts == nil || !tool.Starts(call.Arguments) {
			break
		}
		made[call.ID], stopped = l.runCall(ctx, call, tokens)
		if stopped != nil {
			break
		}
	}
	return stopped
}

// runCall returns an error, beside the result, only if the task must stop.
func (l *Loop) runCall(ctx context.Context, call llm.Call, tokens int) (output tools.Output, stopped error) {
	prepare := func() (tools.Action, error) {
		reply := l.Recorder.History().Last(session.Reply).Reply
		if reply.CutOff && call.ID == reply.Calls[len(reply.Calls)-1].ID {
			return tools.Action{}, errCutOff
		}
		scope := l.Scope(tokens)
		scope.MostTokens = l.Window.Budget().Results(len(reply.Calls))
		return l.Tools.prepare(scope, call)
	}
	tool := l.Tools.Find(call.Name)
	action, release, invalid := l.Execute.prepare(ctx, tool.Concurrent || tool.Name == "", prepare)
	defer func() { release(stopped) }()
	l.announce(call, action)
	if ctx.Err() != nil {
		return notBegun, ctx.Err()
	}
	if times := l.repeats.count(call); times >= maxRepeats {
		err := event.Repeating.Errorf("the model made the same %s call %d times", call.Name, times)
		return failure(err), err
	}

	switch {
	case errors.Is(invalid, errReadOnly):
		output = refusal(invalid.Error())
	case invalid != nil:
		output = failure(invalid)
	default:
		var ran bool
		output, ran, stopped = l.Execute.run(ctx, call, action)
		if ran && action.Effect.Alters() {
			l.repeats.tookEffect(call)
		}
	}
	if times := l.repeats.settle(call, output); times > 1 {
		output.Text += "\n" + fill("repeated", times)
	}
	return output, stopped
}

func (l *Loop) announce(call llm.Call, action tools.Action) {
	l.Recorder.Publish(event.ToolCall{
		ID: call.ID, Name: call.Name, Arguments: call.Arguments,
		Subject: action.Subject, Effect: action.Effect, Diff: action.Diff, Old: action.Old, New: action.New,
	})
}

// CloseCalls gives a result to each call that is still open, and runs none.
func (l *Loop) CloseCalls() error {
	history := l.Recorder.History()
	for _, call := range history.OpenCalls() {
		output := notBegun
		begun := func(e session.Entry) bool { return e.Kind == session.Action && e.CallID == call.ID }
		if slices.ContainsFunc(history.From(session.Reply), begun) {
			output.Text = "Interrupted before it finished. Some or all of it may have taken effect: look before you repeat it."
		} else if l.Tools.Find(call.Name).Starts != nil {
			output.Text = "Interrupted, and its subagents were stopped. Start again what is still needed."
		}
		l.announce(call, tools.Action{})
		if err := l.Execute.answer(call, output); err != nil {
			return err
		}
	}
	return nil
}

// ProjectChanged follows a change by another's hand, after which no call is a repeat.
func (l *Loop) ProjectChanged() { l.repeats.restart() }

// maxRepeats is the count of one call that ends a task.
const maxRepeats = 4

// repeats notices a model that goes in circles. To make a call again is fair
// after a new edit or command, but not after one that is itself a repeat.
type repeats struct {
	counts   map[string]tally // since the last progress, by signature
	effected []string         // the signatures of the calls that may have changed the project
}

type tally struct{ made, denied int }

// count notes call, and returns how often it has been made since the last progress.
func (r *repeats) count(call llm.Call) int {
	if r.counts == nil {
		r.counts = map[string]tally{}
	}
	key := signature(call)
	t := r.counts[key]
	t.made++
	r.counts[key] = t
	return t.made
}

// settle notes how call ended, and returns its count anew: once it is allowed, the times that it was denied are no repeats.
func (r *repeats) settle(call llm.Call, output tools.Output) int {
	key := signature(call)
	t := r.counts[key]
	switch {
	case output.Progress:
		t = tally{}
	case output.Status == tools.Denied:
		t.denied++
	default:
		t = tally{made: t.made - t.denied}
	}
	r.counts[key] = t
	return t.made
}

func (r *repeats) restart() { clear(r.counts) }

func (r *repeats) tookEffect(call llm.Call) {
	if key := signature(call); !slices.Contains(r.effected, key) {
		r.restart()
		r.effected, r.counts[key] = append(r.effected, key), tally{made: 1}
	}
}

// signature ignores the order of the arguments and the space between them.
func signature(call llm.Call) string {
	var arguments any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return call.Name + " " + call.Arguments
	}
	canonical, _ := json.Marshal(arguments) // what decoded will encode
	return call.Name + " " + string(canonical)
}
