package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// member is one subagent: a loop of its own, with a journal that hangs under its parent's.
type member struct {
	team       *Team
	id, callID string
	kind       Kind
	altering   []string // the tools with which it may change things
	workspace  *tools.Workspace
	loop       *loop.Loop
	cancel     context.CancelCauseFunc
	ended      chan struct{}

	reported bool // belongs to the parent's goroutine

	mu     sync.Mutex
	status event.Subagent

	// The subagent's goroutine owns these until it has ended.
	held   []*semaphore.Weighted
	spent  error // why its next request is its last
	report string
	edited []string
}

// open builds the subagent's loop. It shares its parent's gate and limits, and has no tool that its parent lacks.
func (m *member) open(text string) (err error) {
	t, parent := m.team, m.team.parent
	if m.workspace, err = t.Workspace.Another(); err != nil {
		return err
	}
	readOnly, model := parent.Execute.Policy.ReadOnly, t.modelOf(m.kind)
	l := &loop.Loop{MaxTurns: min(parent.MaxTurns, m.kind.MaxTurns), Tools: loop.Toolset{ReadOnly: parent.Tools.ReadOnly}}
	all := t.Tools(m.workspace, func() session.History { return l.Recorder.History() })
	if err := m.kind.Check(all); err != nil {
		parent.Recorder.Notify(err.Error())
	}
	l.Tools.All, m.altering = m.kind.Choose(all, readOnly || l.Tools.ReadOnly)
	l.System = loop.WithInstructions(fill("subagent", map[string]any{
		"Pack": t.Retrieval, "Writes": m.altering != nil, "Turns": l.MaxTurns,
		"Words": min(parent.Window.Budget().Result(maxAtOnce)/3, 600) / 10 * 10, "Instructions": m.kind.Instructions,
	}), t.Instructions)

	journal, err := m.createJournal(l, model, text)
	if err != nil {
		m.workspace.Close()
		return err
	}
	l.Recorder = event.NewRecorder(journal, m.forward)
	l.Recorder.Secrets = parent.Recorder.Secrets
	l.Model, l.Meter = parent.Model.For(l.Recorder), parent.Meter.Child(m.charge)
	l.Model.Model = model
	l.Window = compact.New(l.Recorder, l.Model, budget.Window(model.Window))
	l.Window.Begin(l.Meter, func() []string { return nil })
	l.Execute = &loop.Executor{
		Recorder: l.Recorder, Mark: parent.Execute.Mark, Forbid: m.forbid, Run: m.runAction, Turn: parent.Execute.Turn,
		Policy: &approve.Policy{Gate: parent.Execute.Policy.Gate, Approver: approve.Func(m.ask), Notify: l.Recorder.Notify},
	}
	// As a brief, the text is not taken for the user's, and attaches no files.
	task := loop.Task{Terms: session.Terms{Brief: defuse.Tags(text), Query: text, ReadOnly: readOnly}}
	l.Start = []loop.Step{loop.Intake{Loop: l, Workspace: m.workspace, Task: task}.Open, m.awaitPlace}
	if t.Retrieval {
		l.Start = append(l.Start, loop.Retrieval{Loop: l, Workspace: m.workspace}.ForTask)
	}
	l.Between, l.After = []loop.Step{m.warnOfBudget}, []loop.Step{m.stopIfSpent}
	m.loop = l
	return nil
}

func (m *member) createJournal(l *loop.Loop, model loop.Model, text string) (journal *session.Journal, err error) {
	parent := m.team.parent
	header := session.Header{Root: m.workspace.Root(), Choice: model.Choice, System: l.System, Tools: l.Tools.Offered()}
	size := session.RequestTokens(llm.Request{System: header.System, Tools: header.Tools}) + textsize.EstimateTokens(text)
	if room := budget.Window(model.Window).Task(); size > room {
		const advice = "Shorten it, or do the job yourself"
		return nil, fmt.Errorf("with the instructions of %s, the prompt is about %d tokens, and there is room for %d. %s", m.kind.Name, size, room, advice)
	}
	journal, m.id, err = parent.Recorder.Journal.CreateSubagent(header)
	return journal, err
}

// close has no error to give: one of the journal's has been reported already.
func (m *member) close() {
	_, _ = m.loop.Recorder.Journal.Close(), m.workspace.Close()
}

// run is the whole life of a subagent.
func (m *member) run(ctx context.Context) {
	defer close(m.ended)
	defer m.cancel(nil)
	stopListening := m.listen()
	var done event.Done
	fault := parallel.Guard(func() { done = m.work(ctx) })
	if fault != nil {
		done.Status, done.Reason = event.Failed, fault.Error()
	}
	stopListening()
	m.close()
	ended := m.update(func(s *event.Subagent) { s.State, s.Status, s.Reason = event.SubagentEnded, done.Status, done.Reason })
	_ = parallel.Guard(func() { m.team.parent.Recorder.Publish(ended) }) // there is nobody else to tell
	for _, held := range m.held {
		held.Release(1)
	}
}

// work runs the subagent's task, and records how it ended. A panic in the task is its failure.
func (m *member) work(ctx context.Context) event.Done {
	l, parent := m.loop, m.team.parent.Recorder
	l.Recorder.Publish(loop.Started(l.Recorder.Journal, l.Model.Model))
	err := parallel.Catch(func() error { return l.Run(ctx) })
	l.Window.Settle()

	done := l.Finish(ctx, err, []undo.Change{}, event.NotRun("no file changed")) // its changes are its parent's to test
	done.Test = nil
	m.report = cmp.Or(done.Answer, findings(l.Recorder.History()))
	l.Recorder.Publish(done)
	_ = parent.Record(session.Entry{ // a failure stops the parent at its next entry
		Kind: session.Delegated, Subagent: m.id, CallID: m.callID, Role: m.kind.Name, Status: string(done.Status), Text: done.Reason,
		Detail: event.Detail(event.SubagentDetail{Calls: m.update(nil).Calls, Answer: done.Answer}),
	})
	return done
}

// listen lets other processes abort the subagent.
func (m *member) listen() (stop func()) {
	stop, err := m.loop.Recorder.Journal.Listen(func(message session.Message) {
		if message.Turn == session.Abort {
			m.cancel(cancelledByUser)
		}
	})
	if err != nil {
		m.loop.Recorder.Notify("other processes cannot abort this subagent: " + err.Error())
		return func() {}
	}
	return stop
}

// awaitPlace waits until few enough are at work, and for one that may change things, until no other such is.
func (m *member) awaitPlace(ctx context.Context) error {
	needs := []*semaphore.Weighted{m.team.places}
	if m.altering != nil {
		needs = []*semaphore.Weighted{m.team.writer, m.team.places}
	}
	for _, need := range needs {
		if err := need.Acquire(ctx, 1); err != nil {
			return err
		}
		m.held = append(m.held, need)
	}
	m.team.parent.Recorder.Publish(m.update(func(s *event.Subagent) { s.State = event.SubagentRunning }))
	return nil
}

// warnOfBudget keeps the last request that the budget has room for, for the report.
func (m *member) warnOfBudget(context.Context) error {
	l := m.loop
	totals := l.Meter.Totals()
	switch {
	case l.Recorder.History().Answered():
		return nil
	case totals.Turns+1 >= l.MaxTurns:
		m.spent = event.MaxTurns.Errorf("its budget of %d requests is spent", l.MaxTurns)
	case totals.Usage.Input+totals.Usage.Output+2*l.Window.Size()+l.Window.Budget().Result(1) > m.kind.MaxTokens:
		m.spent = event.MaxTokens.Errorf("its budget of %d tokens is spent", m.kind.MaxTokens)
	default:
		return nil
	}
	return l.Note(fill("subagent-last", nil))
}

func (m *member) stopIfSpent(context.Context) error {
	if m.spent == nil {
		return nil
	}
	return cmp.Or(m.loop.CloseCalls(), m.spent)
}

// ask goes to the parent's approver. A subagent cannot wait for a later run, so what would be deferred is left to
// its parent, which can.
func (m *member) ask(ctx context.Context, request approve.Request) (approve.Decision, error) {
	request.Subagent = m.id
	decision, err := m.team.parent.Execute.Policy.Approver.Approve(ctx, request)
	if errors.Is(err, approve.ErrDeferred) {
		const reason = "this needs an approval that a subagent cannot wait for. Put exactly what should be done in your report, and lode will ask for it"
		return approve.Decision{ByRule: true, Reason: reason}, nil
	}
	return decision, err
}

func (m *member) forbid(call llm.Call, action tools.Action) (reason, advice string) {
	if action.Effect.Alters() && !slices.Contains(m.altering, call.Name) {
		return "this subagent may only read", ". Say in your report what should be done"
	}
	return "", ""
}

// runAction puts what a subagent changes on its parent's record, under an entry of the parent's journal.
func (m *member) runAction(ctx context.Context, call llm.Call, action tools.Action) (tools.Output, error) {
	if !action.Effect.Alters() {
		return action.Run(ctx)
	}
	parent := m.team.parent
	entry := session.Entry{Kind: session.Action, Subagent: m.id, CallID: m.callID, Tool: call.Name, Text: cmp.Or(action.Diff, action.Subject)}
	if err := parent.Recorder.Record(entry); err != nil {
		return tools.Output{}, err
	}
	output, err := parent.Execute.Run(ctx, call, action)
	if err == nil && action.Effect == tools.Changes && !slices.Contains(m.edited, action.Subject) {
		m.edited = append(m.edited, action.Subject)
	}
	m.team.altered.Store(true)
	return output, err
}

// charge has the parent's journal keep the cost of a request.
func (m *member) charge(reply llm.Reply) {
	m.update(func(s *event.Subagent) { s.Usage.Add(reply.Usage) })
	if reply.Usage.Input+reply.Retries > 0 {
		cost := llm.Reply{Usage: reply.Usage, Retries: reply.Retries, Fallbacks: reply.Fallbacks}
		cost.Model = reply.Model
		// A failure stops the parent at its own next entry.
		_ = m.team.parent.Recorder.Record(session.Entry{Kind: session.Aside, Step: session.Delegate, Subagent: m.id, Reply: &cost})
	}
}

// forward hands one of the subagent's events on, with the progress that it means.
func (m *member) forward(ev event.Event) {
	publish := m.team.parent.Recorder.Publish
	publish(event.Nested{Subagent: m.id, Event: ev})
	switch e := ev.(type) {
	case event.Replied:
		publish(m.update(func(s *event.Subagent) { s.Turns = e.Turn }))
	case event.ToolCall:
		subject, _, _ := strings.Cut(e.Subject, "\n")
		activity := strings.TrimSpace(fmt.Sprintf("%.40s %.100s", e.Name, subject))
		publish(m.update(func(s *event.Subagent) { s.Calls, s.Activity = s.Calls+1, activity }))
	}
}

// update returns the status, after any change.
func (m *member) update(change func(*event.Subagent)) event.Subagent {
	m.mu.Lock()
	defer m.mu.Unlock()
	if change != nil {
		change(&m.status)
	}
	return m.status
}

// tell is the report of a subagent that has ended, in about so many tokens. It keeps the start, where the answer is.
func (m *member) tell(tokens int) string {
	const aside = budget.MinShare / 4 // for each of the facts that come before it
	m.reported = true
	report := textsize.Start(m.report, tokens-aside)
	if report != m.report {
		report += "\n[The rest did not fit.]"
	}
	return fill("subagent-report", map[string]string{
		"ID": m.id, "Kind": m.kind.Name, "Reason": defuse.Tags(textsize.Start(m.update(nil).Reason, aside)),
		"Edited": prompt.Paths(m.edited, aside), "Report": defuse.Tags(report),
	})
}

// findings stands in for the report of a subagent that gave none.
func findings(h session.History) string {
	var said, places []string
	for _, e := range h {
		if e.Kind == session.Reply && strings.TrimSpace(e.Reply.Text) != "" {
			said = append(said, strings.TrimSpace(e.Reply.Text))
		}
		for _, lines := range e.Shown {
			if place := lines.String(); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if places != nil {
		slices.Reverse(places)
		said = append(said, "It saw, the latest first: "+amount.List(places))
	}
	return strings.Join(said, "\n")
}
