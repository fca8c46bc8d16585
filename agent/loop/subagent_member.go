package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// Why a subagent was stopped.
var (
	errCancelledByUser   = event.Cancellation("the user cancelled it")
	errCancelledByParent = event.Cancellation("its parent cancelled it")
	errParentEnded       = event.Cancellation("its parent's task ended")
)

// member is a subagent, as its team knows it.
type member struct {
	parent     *run
	id, callID string
	kind       subagent.Kind
	altering   []string // the tools with which it may change things
	cancel     context.CancelCauseFunc
	ended      chan struct{}

	status   Subagent // guarded by the team's mu
	reported bool     // the parent's own

	// The subagent's goroutine owns these until it has ended.
	report string
	edited []string
}

// update returns the status, after any change.
func (m *member) update(change func(*Subagent)) Subagent {
	m.parent.team.mu.Lock()
	defer m.parent.team.mu.Unlock()
	if change != nil {
		change(&m.status)
	}
	return m.status
}

// start has a subagent begin on text, on a goroutine of its own.
func (r *run) start(callID string, kind subagent.Kind, text string) (*member, error) {
	if len(r.team.all()) >= maxSubagents {
		return nil, fmt.Errorf("a task may start %d subagents, and this one has. Do the rest yourself", maxSubagents)
	}
	m := &member{parent: r, callID: callID, kind: kind, ended: make(chan struct{})}
	child, err := m.open(text)
	if err != nil {
		return nil, err
	}
	if err := r.journal.Append(session.Entry{Kind: session.Delegated, Subagent: m.id, CallID: callID, Role: kind.Name, Text: text}); err != nil {
		return nil, errors.Join(err, child.close())
	}
	ctx, cancel := context.WithCancelCause(r.team.ctx)
	m.cancel = cancel
	m.status = Subagent{ID: m.id, CallID: callID, Kind: kind.Name, Task: text, Journal: child.journal.Path(), State: SubagentQueued, MaxTurns: child.config.MaxTurns}
	r.team.mu.Lock()
	r.team.members = append(r.team.members, m)
	r.team.mu.Unlock()
	r.config.Emit(m.update(nil))
	go m.serve(ctx, child)
	return m, nil
}

// open makes the subagent's conversation. It shares its parent's gate, so that
// a change of mode holds for both, and has no tool that its parent lacks.
func (m *member) open(text string) (child *run, err error) {
	r := m.parent
	config := r.config
	if config.Workspace, err = config.Workspace.Another(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			config.Workspace.Close()
		}
	}()
	config.Model.Chat = inLine{r.Agent, config.Model}
	config.Emit, config.Approver, config.Memory, config.Subagents = m.forward, m, nil, nil
	config.MaxTurns = min(config.MaxTurns, m.kind.MaxTurns)
	a, err := newAgent(config)
	if err != nil {
		return nil, err
	}
	a.gate = r.gate
	a.setBudget(r.budget)
	if err := m.kind.Check(a.tools); err != nil {
		r.notify(err.Error())
	}
	a.tools, m.altering = m.kind.Choose(a.tools, config.ReadOnly || r.task.ReadOnly)
	a.role = prompt("subagent", map[string]any{
		"Pack": !config.NoRetrieval, "Writes": m.altering != nil, "Turns": config.MaxTurns,
		"Words": min(r.budget.result(maxAtOnce)/3, 600) / 10 * 10, "Instructions": m.kind.Instructions,
	})
	header := a.setup(nil)
	if size := session.RequestTokens(llm.Request{System: header.System, Tools: header.Tools}) + textsize.EstimateTokens(text); size > r.budget.task() {
		return nil, fmt.Errorf("with the instructions of %s, the prompt is about %d tokens, and there is room for %d. Shorten it, or do the job yourself", m.kind.Name, size, r.budget.task())
	}
	header.Root, header.Choice = config.Workspace.Root(), config.Model.Choice
	if a.journal, m.id, err = r.journal.CreateSubagent(header); err != nil {
		return nil, err
	}
	// As a brief, the text is not taken for the user's, and attaches no files.
	task := Task{Terms: session.Terms{Brief: defuse.Tags(text), Query: text, ReadOnly: r.task.ReadOnly}, Spent: r.task.Spent}
	return &run{Agent: a, task: task, team: r.team, member: m, repeats: newRepeats()}, nil
}

// inLine sends a subagent's requests by its parent's way, so that a scarce model gets one at a time.
type inLine struct {
	parent *Agent
	model  Model
}

func (l inLine) Chat(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	return l.parent.chat(ctx, l.model, request, stream)
}

// Approve asks the parent's approver. A subagent cannot wait for a later run, so
// what would be deferred is left to its parent, which can.
func (m *member) Approve(ctx context.Context, request Approval) (Decision, error) {
	request.Subagent = m.id
	decision, err := m.parent.config.Approver.Approve(ctx, request)
	if errors.Is(err, ErrDeferred) {
		return Decision{ByRule: true, Reason: "this needs an approval that a subagent cannot wait for. Put exactly what should be done in your report, and lode will ask for it"}, nil
	}
	return decision, err
}

// forward hands one of the subagent's events on, with the progress that it means.
func (m *member) forward(event Event) {
	emit := m.parent.config.Emit
	emit(Nested{m.id, event})
	switch e := event.(type) {
	case Replied:
		emit(m.update(func(s *Subagent) { s.Turns = e.Turn }))
	case ToolCall:
		subject, _, _ := strings.Cut(e.Subject, "\n")
		emit(m.update(func(s *Subagent) {
			s.Calls, s.Activity = s.Calls+1, strings.TrimSpace(fmt.Sprintf("%.40s %.100s", e.Name, subject))
		}))
	}
}
