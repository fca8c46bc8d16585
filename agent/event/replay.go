package event

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Past is an event, with the entry of the journal that it comes from.
type Past struct {
	Entry int
	Time  time.Time
	Event Event
}

// Replay gives the events of a conversation again, as far as its journal has them. A reply comes in one piece.
// There are no approvals and no recalled facts, and of a subagent's own events only its Done. A change that was
// refused has no diff. A call or test that is still open has no result.
func Replay(h session.History) []Past {
	r := replayer{subagents: map[string]Subagent{}}
	for _, r.entry = range h {
		// The notices on the way to a task or an action came after the event that announced it.
		if kind := r.entry.Kind; kind == session.Task || kind == session.Action || kind == session.Deferred {
			r.replay(r.entry)
			r.notices()
		} else {
			r.notices()
			r.replay(r.entry)
		}
	}
	r.interruptSubagents()
	return r.past
}

// replayer puts around each entry's own event those that were only published: the start and
// end of a turn, the reply's text, and the announcements of calls, test runs and subagents.
type replayer struct {
	translator
	past   []Past
	entry  session.Entry
	header session.Header

	done      Done       // of the task, so far
	said      string     // by the last reply
	check     string     // the task's
	calls     []llm.Call // those of the last reply that are not announced yet
	testing   *Testing   // the run that has no result yet
	runs      int
	subagents map[string]Subagent // at work
}

func (r *replayer) emit(event Event) { r.past = append(r.past, Past{r.entry.ID, r.entry.Time, event}) }

func (r *replayer) notices() {
	for _, text := range r.entry.Notices {
		r.emit(Notice{text})
	}
}

func (r *replayer) replay(e session.Entry) {
	event := r.eventOf(e)
	switch e.Kind {
	case session.Start:
		r.header = *e.Header
	case session.Switch:
		r.header.Choice = e.Header.Choice
	case session.Task:
		r.startTurn(e)
	case session.Reply:
		r.reply(e)
	case session.Action, session.Deferred, session.Result:
		if e.CallID == "" && e.Kind != session.Result {
			r.announceTest(e.Text)
		} else {
			r.announceCall(e)
		}
		if e.Concludes {
			r.done.Answer = r.said
		}
	case session.Test:
		r.testRun(TestResultOf(e))
		return
	case session.Summary:
		if e.Room != nil { // the steps before one takes effect, and its text, are of no use afterwards
			r.emit(Summary{Stage: e.Status, Room: e.Room})
		}
		return
	case session.Branch:
		if e.Edit != nil {
			r.emit(Notice{"the conversation up to here was edited, so every tool asks first"})
		}
	case session.Undone:
		r.emit(Notice{fmt.Sprintf("%s %q: %s", e.UndoVerb(), e.Text, cmp.Or(amount.List(e.Changed), "no file had to change"))})
	case session.Delegated:
		r.subagent(e)
	case session.Aside:
		r.subagentRequest(e)
	case session.Done:
		r.endTurn(e)
	}
	if event != nil {
		r.emit(event)
	}
}

func (r *replayer) startTurn(e session.Entry) {
	r.endTest(NotRun("the task stopped"))
	r.interruptSubagents()
	r.done, r.runs, r.check = Done{}, 0, e.TaskTerms().Check
	if e.Text != "" { // or else it is a step of a plan
		r.emit(Said{e.Text, e.Images, e.Files})
	}
	r.emit(Started{Session: r.header.Session, Model: r.header.Model, Window: r.header.Window})
}

func (r *replayer) endTurn(e session.Entry) {
	r.endTest(NotRun("the task stopped"))
	done, detail := r.done, detailOf[DoneDetail](e)
	done.Status, done.Reason, done.Session, done.Changes = Status(e.Status), e.Text, r.header.Session, detail.Changes
	if detail.Changes == nil {
		done.Changes = []undo.Change{}
		for _, path := range e.Changed {
			done.Changes = append(done.Changes, undo.Change{Path: path})
		}
	}
	if detail.Test != nil {
		if done.Test != nil && done.Test.Status == detail.Test.Status {
			detail.Test.Failures = done.Test.Failures
		}
		done.Test = detail.Test
	}
	r.emit(done)
	r.done = Done{}
}

func (r *replayer) reply(e session.Entry) {
	reply := e.Reply
	if reply.Reasoning != "" {
		r.emit(Reasoning{reply.Reasoning})
	}
	if reply.Text != "" {
		r.emit(Text{reply.Text})
	}
	r.calls, r.said, r.done.Answer = slices.Clone(reply.Calls), strings.TrimSpace(reply.Text), ""
	if e.Answers() && len(reply.Calls) == 0 {
		r.done.Answer = r.said
	}
	if e.Revised != session.Added {
		r.count(*reply)
	}
}

func (r *replayer) count(reply llm.Reply) {
	r.done.Usage.Add(reply.Usage)
	r.done.Turns++
	r.done.Retries += reply.Retries
	r.done.Fallbacks += reply.Fallbacks
}

// announceCall gives the ToolCall that e is the first entry about.
func (r *replayer) announceCall(e session.Entry) {
	at := slices.IndexFunc(r.calls, func(call llm.Call) bool { return call.ID == e.CallID })
	if at < 0 {
		return
	}
	call := r.calls[at]
	r.calls = slices.Delete(r.calls, at, at+1)
	event := ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments, Subject: session.Subject(call), Effect: effectOf(call.Name)}
	switch {
	case e.Kind == session.Delegated:
		event.Effect, event.Subject = tools.Looks, e.Role+": "+e.Text
	case e.Kind == session.Result:
		if e.Status != string(tools.Denied) { // anything more would have left an Action first
			event.Effect = tools.Looks
		}
	case event.Effect == tools.Changes:
		event.Diff = e.Text
	default:
		event.Subject = e.Text
	}
	r.emit(event)
}

// effectOf is that of a call which needed approval.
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

// announceTest takes in a command of a test run. One run may have several, and is named by the last.
func (r *replayer) announceTest(command string) {
	if r.testing != nil && r.testing.Check && command != r.check { // the project's tests follow only a check that passed
		r.endTest(TestResult{Status: TestPassed})
	}
	testing := Testing{Command: command, Iteration: r.runs + 1, Check: command == r.check}
	if r.testing == nil {
		r.emit(testing)
	}
	r.testing = &testing
}

func (r *replayer) testRun(result TestResult) {
	refused := result.Status == TestNotRun && result.Command != "" && (r.testing == nil || r.testing.Check != result.Check)
	if refused { // so no Action has announced it
		r.announceTest(result.Command)
	}
	r.endTest(result)
	r.runs++
}

func (r *replayer) endTest(result TestResult) {
	if r.testing != nil {
		result.Command, result.Check = cmp.Or(result.Command, r.testing.Command), r.testing.Check
		r.emit(result)
		r.testing, r.done.Test = nil, &result
	}
}

// subagent gives the start or the end of one.
func (r *replayer) subagent(e session.Entry) {
	if e.Status == "" {
		r.announceCall(e)
		r.subagents[e.Subagent] = Subagent{ID: e.Subagent, CallID: e.CallID, Kind: e.Role, Task: e.Text, State: SubagentRunning}
		r.emit(r.subagents[e.Subagent])
	} else if s, found := r.subagents[e.Subagent]; found {
		delete(r.subagents, e.Subagent)
		detail := detailOf[SubagentDetail](e)
		s.State, s.Status, s.Reason, s.Calls = SubagentEnded, Status(e.Status), e.Text, detail.Calls
		r.emit(Nested{s.ID, Done{Status: s.Status, Reason: s.Reason, Answer: detail.Answer, Changes: []undo.Change{}, Turns: s.Turns, Usage: s.Usage}})
		r.emit(s)
	}
}

func (r *replayer) subagentRequest(e session.Entry) {
	if s, found := r.subagents[e.Subagent]; found {
		s.Turns++
		s.Usage.Add(e.Reply.Usage)
		r.subagents[e.Subagent] = s
		r.count(*e.Reply)
	}
}

// interruptSubagents ends those that were at work when lode was killed.
func (r *replayer) interruptSubagents() {
	for _, id := range slices.Sorted(maps.Keys(r.subagents)) {
		r.subagent(session.Entry{Subagent: id, Status: string(Interrupted)})
	}
}
