package loop

import (
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

var notBegun = tools.Output{Status: tools.Interrupted, Text: "Not run: the task was stopped."}

const refusedPrefix = "Refused, and nothing was done: "

func refusal(reason string) tools.Output {
	return tools.Output{Status: tools.Denied, Text: refusedPrefix + reason + ".", Refusal: tools.Refusal{Reason: reason}}
}

func failure(err error) tools.Output {
	return tools.Output{Status: tools.Failed, Text: "Error: " + err.Error()}
}

func (r *run) giveResult(call llm.Call, output tools.Output) error {
	r.verdict = nil // it was for this call or none, and a later call may have the same id
	err := r.journal.Append(showing(session.Entry{Kind: session.Result, CallID: call.ID, Tool: call.Name, Status: string(output.Status), Text: output.Text, Refusal: output.Refusal}, output))
	r.config.Emit(ToolResult{ID: call.ID, Name: call.Name, Status: output.Status, Text: output.Text, Refusal: output.Refusal})
	return err
}

// closeCalls gives a result to each call that an earlier run left without one.
func (r *run) closeCalls() error {
	history := r.journal.History()
	for _, call := range history.OpenCalls() {
		output := notBegun
		if slices.ContainsFunc(history.From(session.Reply), func(e session.Entry) bool { return e.Kind == session.Action && e.CallID == call.ID }) {
			output.Text = "Interrupted before it finished. Some or all of it may have taken effect: look before you repeat it."
		} else if call.Name == taskTool {
			output.Text = "Interrupted, and its subagents were stopped. Start again what is still needed."
		}
		r.config.Emit(ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		if err := r.giveResult(call, output); err != nil {
			return err
		}
	}
	return nil
}
