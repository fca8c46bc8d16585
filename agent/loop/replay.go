package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Past is an event, with the entry of the journal that it comes from.
type Past struct {
	Entry int
	Time  time.Time
	Event Event
}

// Said is the user's message that began a task. Only [Replay] gives it, as a
// front end knows what it has sent.
type Said struct {
	Text   string      `json:"text"`
	Images []llm.Image `json:"images,omitempty"`
}

// Type implements [Event].
func (Said) Type() string { return "user" }

// Replay gives the events of a conversation again, as far as its journal has
// them. A reply comes in one piece. There are no recalled facts, and of a
// subagent's own events only its Done. A change that was refused has no diff.
// A call or test that is still open has no result.
func Replay(h session.History) []Past {
	r := replayer{subagents: map[string]Subagent{}}
	for _, r.entry = range h {
		// What was remarked on the way to a task or an action followed the event that opened it.
		if kind := r.entry.Kind; kind == session.Task || kind == session.Action || kind == session.Deferred {
			r.take(r.entry)
			r.remark()
		} else {
			r.remark()
			r.take(r.entry)
		}
	}
	r.dismiss()
	return r.past
}

type replayer struct {
	past   []Past
	entry  session.Entry
	header session.Header

	done    Done       // of the task, so far
	check   string     // the task's
	calls   []llm.Call // of the last reply, but for those that have been given
	testing *Testing   // the run that has no result yet
	runs    int
	turns   int // without those of subagents

	subagents map[string]Subagent // at work
}

func (r *replayer) emit(event Event) { r.past = append(r.past, Past{r.entry.ID, r.entry.Time, event}) }

func (r *replayer) remark() {
	for _, text := range r.entry.Notices {
		r.emit(Notice{text})
	}
}

func (r *replayer) take(e session.Entry) {
	switch e.Kind {
	case session.Start:
		r.header = *e.Header
	case session.Switch:
		r.header.Choice = e.Header.Choice
	case session.Task:
		r.begin(e)
	case session.Steer:
		r.emit(Steered{e.Text})
	case session.Context:
		r.emit(retrievedIn(e))
	case session.Reply:
		r.reply(e)
	case session.Action, session.Deferred:
		if e.CallID == "" {
			r.test(e.Text)
		} else {
			r.call(e)
		}
	case session.Result:
		r.call(e)
		r.emit(ToolResult{ID: e.CallID, Name: e.Tool, Status: tools.Status(e.Status), Text: e.Text})
	case session.Test:
		_, failures, _ := strings.Cut(e.Text, "</lode>\n")
		result := kept[TestResult](e)
		if result.Status == TestNotRun && result.Command != "" && (r.testing == nil || r.testing.Check != result.Check) { // no command ran
			r.test(result.Command)
		}
		result.Status, result.Failures = TestStatus(e.Status), failures
		r.endTest(result)
		r.runs++
	case session.Branch:
		if e.Edit != nil {
			r.emit(Notice{"the conversation up to here was edited, so every tool asks first"})
		}
	case session.Delegated:
		r.delegated(e)
	case session.Aside:
		r.charge(e)
	case session.Undone:
		r.emit(Notice{Text: fmt.Sprintf("undid %q: %s", e.Text, cmp.Or(someOf(e.Changed), "no file had to change"))})
	case session.Snip:
		r.emit(Snipped{Entries: e.Snipped, Room: *cmp.Or(e.Room, &session.Room{})})
	case session.Summary:
		if e.Room != nil {
			r.emit(Summary{Stage: e.Status, Room: e.Room})
		}
	case session.Done:
		r.end(e)
	}
}

func (r *replayer) begin(e session.Entry) {
	r.endTest(notRun("the task stopped"))
	r.dismiss()
	r.done, r.runs, r.turns, r.check = Done{}, 0, 0, cmp.Or(e.Terms, &session.Terms{}).Check
	if e.Text != "" { // or else it is a step of a plan
		r.emit(Said{e.Text, e.Images})
	}
	r.emit(Started{Session: r.header.Session, Model: r.header.Model, Window: r.header.Window})
}

func retrievedIn(e session.Entry) Retrieved {
	_, pack, _ := strings.Cut(e.Text, "</lode>\n")
	event := Retrieved{Places: []Place{}, Tokens: textsize.EstimateTokens(pack), Pack: pack}
	for _, lines := range e.Shown {
		event.Places = append(event.Places, Place{Path: lines.Path, StartLine: lines.First, EndLine: lines.Last(), Symbol: lines.Symbol})
	}
	return event
}

func (r *replayer) reply(e session.Entry) {
	reply := e.Reply
	if reply.Reasoning != "" {
		r.emit(Reasoning{reply.Reasoning})
	}
	if reply.Text != "" {
		r.emit(Text{reply.Text})
	}
	r.calls, r.done.Answer = slices.Clone(reply.Calls), ""
	if e.Answers() && len(reply.Calls) == 0 {
		r.done.Answer = strings.TrimSpace(reply.Text)
	}
	if e.Revised == session.Added { // no model was asked
		r.emit(Replied{Turn: r.done.Turns, Message: reply.Message})
		return
	}
	r.count(*reply)
	r.turns++
	r.emit(Replied{Turn: r.turns, Usage: reply.Usage, Model: reply.Model, Retries: reply.Retries, Fallbacks: reply.Fallbacks, Failed: !e.Answers(), Message: reply.Message})
}

func (r *replayer) count(reply llm.Reply) {
	r.done.Usage.Add(reply.Usage)
	r.done.Turns, r.done.Retries, r.done.Fallbacks = r.done.Turns+1, r.done.Retries+reply.Retries, r.done.Fallbacks+reply.Fallbacks
}

// call gives the ToolCall that e is the first entry about.
func (r *replayer) call(e session.Entry) {
	at := slices.IndexFunc(r.calls, func(call llm.Call) bool { return call.ID == e.CallID })
	if at < 0 {
		return
	}
	call := r.calls[at]
	r.calls = slices.Delete(r.calls, at, at+1)
	event := ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments, Subject: session.Subject(call), Effect: tools.Looks}
	if e.Kind == session.Delegated {
		event.Subject = e.Role + ": " + e.Text
		r.emit(event)
		return
	}
	if e.Kind != session.Result || e.Status == string(tools.Denied) {
		event.Effect = effectOf(call.Name)
	}
	if e.Kind != session.Result && event.Effect == tools.Changes {
		event.Diff = e.Text
	} else if e.Kind != session.Result {
		event.Subject = e.Text
	}
	r.emit(event)
}

// effectOf is that of a call which needed leave.
func effectOf(tool string) tools.Effect {
	switch tool {
	case "edit", "write":
		return tools.Changes
	case "bash":
		return tools.Executes
	case "read":
		return tools.Reveals
	case "web_search", "web_fetch":
		return tools.Reaches
	}
	return tools.Invokes
}

// test notes a command of a test run. One run may have several, and is named by the last.
func (r *replayer) test(command string) {
	if r.testing != nil && r.testing.Check && command != r.check { // the project's tests follow only a check that passed
		r.endTest(TestResult{Status: TestPassed})
	}
	if r.testing == nil {
		r.emit(Testing{Command: command, Iteration: r.runs + 1, Check: command == r.check})
	}
	r.testing = &Testing{Command: command, Check: command == r.check}
}

func (r *replayer) endTest(result TestResult) {
	if r.testing != nil {
		result.Command, result.Check = r.testing.Command, r.testing.Check
		r.emit(result)
		r.testing, r.done.Test = nil, &result
	}
}

func (r *replayer) end(e session.Entry) {
	r.endTest(notRun("the task stopped"))
	done := r.done
	done.Status, done.Reason, done.Session, done.Changes = Status(e.Status), e.Text, r.header.Session, []undo.Change{}
	for _, path := range e.Changed {
		done.Changes = append(done.Changes, undo.Change{Path: path})
	}
	rest := kept[keptDone](e)
	if rest.Changes != nil {
		done.Changes = rest.Changes
	}
	if rest.Test != nil {
		if done.Test != nil && done.Test.Status == rest.Test.Status {
			rest.Test.Failures = done.Test.Failures
		}
		done.Test = rest.Test
	}
	r.emit(done)
	r.done, r.turns = Done{}, 0
}
