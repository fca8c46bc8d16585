// Package app wires a conversation for the front ends: it gives an agent its model,
// tools, memory, plans and records as the settings say, and finds saved sessions.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/report/telemetry"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/undo"
)

// AgentOptions is what a front end brings to a conversation.
type AgentOptions struct {
	Settings       *config.Settings // of the project; without them there are no skills, subagents, servers or web tools
	Servers        []config.Server  // beside those of the settings, and in place of any of the same name
	Model          provider.Model
	Rules          Rules
	Sandbox        Sandbox
	CommandTimeout time.Duration
	Approver       approve.Approver
	Emit           func(event.Event)
	// Ask puts a plan's question to the user. Without it, the plan waits for [AnswerPlan].
	Ask func(context.Context, plan.Question) (string, error)

	Journal   string // of the session to take up; without one a new session begins
	NoSession bool   // save nothing
	Remember  bool   // learn lasting facts from tasks that went well

	Background bool // learn without holding up Do; see [Conversation.FinishLearning]
	NoMemory   bool // neither recall nor learn
	NoAudit    bool // leave no line in the audit log
}

// Rules say what a conversation may do, and for how long.
type Rules struct {
	ReadOnly bool // it answers a question, and changes nothing
	MaxTurns int  // model requests for one task
	Tests    verify.Config
	Safety   Safety
	Spending budget.Limits

	// NoRetrieval gives the model no pack and no search tool, to compare with.
	NoRetrieval bool
}

// Safety says what may happen without asking, and which tools there are.
type Safety struct {
	Mode    approve.Mode
	Tools   []string // the only ones to offer; all if empty
	Exclude []string
	NoTools bool
}

// Check reports a name that is no tool's.
func (s Safety) Check() error {
	known := tools.AllNames()
	for _, name := range slices.Concat(s.Tools, s.Exclude) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no tool %q: the tools are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// Offers reports whether the model gets the tool of that name.
func (s Safety) Offers(name string) bool {
	return !s.NoTools && !slices.Contains(s.Exclude, name) && (len(s.Tools) == 0 || slices.Contains(s.Tools, name))
}

// Conversation is an agent at work in a project. It does one thing at a time: during [Conversation.Do],
// a method that needs it idle fails with [ErrBusy], and the rest may be called from any goroutine.
type Conversation struct {
	Project       *project.Project
	*approve.Gate // the permission mode
	debug.Pacer

	options AgentOptions
	home    string
	closers []func()
	busy    sync.Mutex

	// The parts that outlast a task.
	recorder     *event.Recorder
	trace        func(event.Event)
	client       *loop.Client
	window       *compact.Window
	workspace    *tools.Workspace
	jobs         jobs.Set
	jobWrites    checkpoint.Jobs
	jobsGone     bool         // the model is yet to hear that the jobs of a resumed session have ended
	moreTools    []tools.Tool // beside the workspace's
	kinds        []subagent.Kind
	instructions string
	checkpoints  *undo.Store
	learner      *memory.Learner               // nil without memory
	team         atomic.Pointer[subagent.Team] // of the latest task

	chosen      chosen
	servers     servers
	confinement string
	unconfined  bool // a sandbox was asked for, and the machine gives none
	inherited   int  // the entries that the journal had when it was opened
}

// ErrBusy means that a task is running.
var ErrBusy = errors.New("a task is running: wait for it, or stop it")

// Converse starts a conversation, or takes one up. The caller must close it.
func Converse(ctx context.Context, p *project.Project, options AgentOptions) (*Conversation, error) {
	var emitting sync.Mutex
	emit := options.Emit
	options.Emit = func(ev event.Event) {
		emitting.Lock()
		defer emitting.Unlock()
		if emit != nil {
			emit(ev)
		}
	}
	c := &Conversation{Project: p, Gate: approve.NewGate(options.Rules.Safety.Mode), options: options}
	if err := c.open(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conversation) open(ctx context.Context) (err error) {
	if c.home, err = config.Home(); err != nil {
		return err
	}
	var stopTracing func()
	c.trace, stopTracing = telemetry.Trace(ctx, c.notify)
	c.onClose(stopTracing)
	if err := c.openWorkspace(ctx); err != nil {
		return err
	}
	c.instructions = instructions(c.Project.Root, c.home, c.options)
	c.moreTools = slices.Concat(c.openSkills(), c.openWeb(), c.openServers(ctx))
	c.kinds = c.openSubagents()
	if err := c.options.Rules.Safety.Check(); err != nil {
		return err
	}

	journal, err := c.openJournal()
	if err != nil {
		return err
	}
	c.inherited, c.jobsGone = len(journal.Tree()), hadJobs(journal.History())
	c.onClose(func() { journal.Close() })
	audit := c.openAudit(journal.ID())
	c.recorder = event.NewRecorder(journal, func(ev event.Event) {
		audit(ev)
		if _, auditOnly := event.Unnest(ev).(event.Exchange); auditOnly {
			return
		}
		switch ev.(type) {
		case event.Started, event.Done: // they frame a turn, and a trace is of one task
		default:
			c.trace(ev)
		}
		c.options.Emit(ev)
	})
	c.recorder.Secrets = Masker(c.Project.Root, c.options.Settings)
	c.recorder.Secrets.SetKey(journal.ID()) // no request holds it, and a resumed session has the same
	c.client = loop.NewClient(forLoop(c.options.Model), c.recorder)
	c.window = compact.New(c.recorder, c.client, budget.Window(c.client.Window))
	c.onClose(c.window.Close)
	if !c.options.NoMemory {
		c.learner = &memory.Learner{Store: c.Memory(), Recorder: c.recorder, Limits: c.options.Rules.Spending}
		c.onClose(c.learner.Stop)
	}
	c.onClose(func() { _ = c.whileIdle(c.keepMode) }) // a session that cannot keep it resumes in the mode before
	return nil
}

// openWorkspace sets up the sandbox, the undo records that it must not see, and the tools.
func (c *Conversation) openWorkspace(ctx context.Context) (err error) {
	records := c.home
	if c.options.NoSession {
		var remove func()
		if records, remove, err = undo.TemporaryHome(); err != nil {
			return fmt.Errorf("making a temporary folder for undo (TMPDIR says where): %w", err)
		}
		c.onClose(remove)
	}
	if c.checkpoints, err = undo.Open(records, c.Project.Root); err != nil {
		return err
	}
	runner, err := c.openRunner(ctx, records)
	if err != nil {
		return err
	}
	c.warnOfKeys()
	setting := ToolsOf(c.Project)
	setting.Runner, setting.CommandTimeout, setting.Unconfined = runner, c.options.CommandTimeout, c.unconfined
	setting.Jobs, c.jobs.Changed = &c.jobs, c.announceJob
	c.onClose(c.jobs.Close)
	setting.Absent = slices.DeleteFunc(tools.Names(), c.options.Rules.offers)
	if c.workspace, err = tools.Open(setting); err != nil {
		return err
	}
	c.onClose(func() { c.workspace.Close() })
	return nil
}

func (c *Conversation) openJournal() (*session.Journal, error) {
	if c.options.Journal != "" {
		journal, err := session.Open(c.options.Journal)
		if err != nil {
			return nil, fmt.Errorf("taking up the session: %w", err)
		}
		return journal, nil
	}
	toolset := c.toolset(&subagent.Team{Config: subagent.Config{Kinds: c.kinds}}, nil)
	header := session.Header{Root: c.workspace.Root(), Choice: forLoop(c.options.Model).Choice, System: c.systemPrompt(toolset), Tools: toolset.Offered()}
	if c.options.NoSession {
		return session.Create("", header)
	}
	journal, err := session.Create(sessionsIn(c.home), header)
	if err != nil {
		return nil, fmt.Errorf("%w (LODE_HOME says where journals are kept)", err)
	}
	return journal, nil
}

// Journal is the record of the conversation. Only the conversation may add to it.
func (c *Conversation) Journal() *session.Journal { return c.recorder.Journal }

// notify tells the user something that belongs to no task, and so is not journalled.
func (c *Conversation) notify(text string) { c.options.Emit(event.Notice{Text: text}) }

// whileIdle runs work unless a task is running.
func (c *Conversation) whileIdle(work func() error) error {
	if !c.busy.TryLock() {
		return ErrBusy
	}
	defer c.busy.Unlock()
	return work()
}

func (c *Conversation) onClose(release func()) { c.closers = append(c.closers, release) }

// Close releases the session and all that the conversation holds.
func (c *Conversation) Close() {
	for _, release := range slices.Backward(c.closers) {
		release()
	}
	c.closers = nil
}

// Options are those that the conversation was opened with.
func (c *Conversation) Options() AgentOptions { return c.options }

// ToolsOf gives the tools what they search with.
func ToolsOf(p *project.Project) tools.Config {
	c := tools.Config{Root: p.Root, Index: p.Index, Searcher: p.Searcher}
	if p.Team != nil {
		c.Team = p.Team
	}
	return c
}
