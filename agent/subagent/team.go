package subagent

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

// How many subagents work at once, and how many one run of a task may start.
const maxAtOnce, maxSubagents = 3, 12

// Why a subagent was stopped.
const (
	cancelledByUser   event.Cancellation = "the user cancelled it"
	cancelledByParent event.Cancellation = "its parent cancelled it"
	parentEnded       event.Cancellation = "its parent's task ended"
)

// ErrNotFound is matched by the error for an id that no subagent of the task has.
var ErrNotFound = errors.New("no such subagent")

// Config is what subagents get from their parent's conversation.
type Config struct {
	Kinds        []Kind
	Workspace    *tools.Workspace
	Instructions string
	Retrieval    bool
	// Tools gives the conversation's tools for another workspace and journal, without the one that starts subagents.
	Tools func(*tools.Workspace, func() session.History) []tools.Tool
	// OpenModel gives the model that a definition names.
	OpenModel func(ctx context.Context, name string) (loop.Model, error)
}

// Team is the subagents of one run of a task. To its parent's loop it is a tool and a step.
// List and Cancel may be called from any goroutine.
type Team struct {
	Config
	parent *loop.Loop

	ctx    context.Context // of the subagents
	cancel context.CancelCauseFunc
	places *semaphore.Weighted // for those at work
	writer *semaphore.Weighted // for the one among them that may change things

	models map[string]loop.Model // by kind, once it has been opened; belongs to the parent's goroutine

	altered atomic.Bool // one may have changed the project since the parent last heard

	mu      sync.Mutex
	members []*member
}

// NewTeam has no subagents yet. They end with ctx at the latest, and the caller must close the team.
func NewTeam(ctx context.Context, config Config, parent *loop.Loop) *Team {
	t := &Team{Config: config, parent: parent, places: semaphore.NewWeighted(maxAtOnce), writer: semaphore.NewWeighted(1)}
	t.models = map[string]loop.Model{}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	return t
}

// List says where each subagent stands. A nil Team has none.
func (t *Team) List() []event.Subagent {
	list := []event.Subagent{}
	for _, m := range t.all() {
		list = append(list, m.update(nil))
	}
	return list
}

// Cancel stops one, if it has not ended, and does not wait for that. Its parent is told what it had found, and goes on.
func (t *Team) Cancel(id string) error {
	m, err := t.find(id)
	if err == nil {
		m.cancel(cancelledByUser)
	}
	return err
}

// Stop ends every subagent, as the parent's task is ending, and does not wait.
func (t *Team) Stop() { t.cancel(parentEnded) }

// Dismiss stops the subagents that are left, and waits for them. Others may be started afterwards.
func (t *Team) Dismiss() {
	for _, m := range t.all() {
		m.cancel(parentEnded)
	}
	t.await(t.all())
}

// Close ends the team, and waits for its subagents.
func (t *Team) Close() {
	t.Stop()
	t.await(t.all())
}

// Gather is the step that gives a model which has answered the reports that it has not waited for.
func (t *Team) Gather(ctx context.Context) error {
	members := t.unreported()
	if len(members) == 0 || !t.parent.Recorder.History().Answered() {
		return nil
	}
	output := t.reports(members, t.parent.Window.Budget().Result(1)*min(len(members), maxAtOnce))
	return cmp.Or(t.parent.Note(output.Text), ctx.Err())
}

// reports waits for members to end, and shares tokens among their reports.
func (t *Team) reports(members []*member, tokens int) tools.Output {
	t.await(members)
	var texts []string
	for _, m := range members {
		texts = append(texts, m.tell(max(tokens/len(members), budget.MinShare)))
	}
	output := tools.Output{Status: tools.OK, Text: strings.Join(texts, "\n\n")}
	if t.ctx.Err() != nil {
		output.Status = tools.Interrupted
	}
	return output
}

func (t *Team) await(members []*member) {
	for _, m := range members {
		<-m.ended // whatever ends the task ends it too
	}
	if t.altered.Swap(false) {
		t.parent.ProjectChanged()
	}
}

func (t *Team) all() []*member {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.members)
}

func (t *Team) find(id string) (*member, error) {
	for _, m := range t.all() {
		if m.id == strings.TrimSpace(id) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("%w: this run of the task has none with the id %.20q", ErrNotFound, id)
}

// unreported lists the subagents whose reports the parent has yet to get.
func (t *Team) unreported() []*member {
	return slices.DeleteFunc(t.all(), func(m *member) bool { return m.reported })
}

// modelOf is the model that kind names. If it names none, or one that cannot be used, it is the parent's.
func (t *Team) modelOf(kind Kind) loop.Model {
	inherited := t.parent.Model.Model
	if kind.model == "" {
		return inherited
	}
	if model, opened := t.models[kind.Name]; opened {
		return model
	}
	model, err := t.OpenModel(t.ctx, kind.model)
	switch {
	case t.ctx.Err() != nil:
		return inherited
	case err != nil:
		const text = "%s names the model %.80q, which cannot be used, so the subagent has %s: %.400s"
		t.parent.Recorder.Notify(fmt.Sprintf(text, kind.Path, kind.model, inherited.Model, err))
		model = inherited
	case model.Model != inherited.Model:
		t.parent.Recorder.Notify(fmt.Sprintf("the subagent %s uses %s", kind.Name, model.Model))
	}
	t.models[kind.Name] = model
	return model
}

// start has a subagent begin on text, on a goroutine of its own.
func (t *Team) start(callID string, kind Kind, text string) (*member, error) {
	if len(t.all()) >= maxSubagents {
		return nil, fmt.Errorf("a task may start %d subagents, and this one has. Do the rest yourself", maxSubagents)
	}
	m := &member{team: t, callID: callID, kind: kind, ended: make(chan struct{})}
	if err := m.open(text); err != nil {
		return nil, err
	}
	if err := t.parent.Recorder.Record(session.Entry{Kind: session.Delegated, Subagent: m.id, CallID: callID, Role: kind.Name, Text: text}); err != nil {
		m.close()
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(t.ctx)
	m.cancel = cancel
	m.status = event.Subagent{
		ID: m.id, CallID: callID, Kind: kind.Name, Task: text, Journal: m.loop.Recorder.Journal.Path(),
		State: event.SubagentQueued, MaxTurns: m.loop.MaxTurns,
	}
	t.mu.Lock()
	t.members = append(t.members, m)
	t.mu.Unlock()
	t.parent.Recorder.Publish(m.update(nil))
	go m.run(ctx)
	return m, nil
}
