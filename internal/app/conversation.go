// Package app wires a conversation for the front ends: it gives an agent its model,
// tools, memory, plans and records as the settings say, and finds saved sessions.
package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/report/telemetry"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/sandbox"
)

// AgentOptions is what a front end brings to a conversation.
type AgentOptions struct {
	Settings       *config.Settings // of the project; without them there are no skills, subagents, servers or web tools
	Servers        []config.Server  // beside those of the settings, and in place of any of the same name
	Model          provider.Model
	Rules          loop.Rules
	Sandbox        Sandbox
	CommandTimeout time.Duration
	Approver       approve.Approver
	Emit           func(event.Event)
	// Ask puts a plan's question to the user. Without it, the plan waits for [Conversation.AnswerPlan].
	Ask func(context.Context, plan.Question) (string, error)

	Journal   string // of the session to take up; without one a new session begins
	NoSession bool   // save nothing
	Remember  bool   // learn lasting facts from tasks that went well

	Background bool // learn without holding up Send; see [Conversation.FinishLearning]
	NoMemory   bool // neither recall nor learn
	NoAudit    bool // leave no line in the audit log
}

// Conversation is an agent at work in a project.
type Conversation struct {
	*loop.Agent
	Project *project.Project

	options AgentOptions
	home    string
	closers []func()

	planning planning
	chosen   chosen
	servers  servers

	confinement string
	inherited   int // the entries that the journal had when it was opened
}

// Converse starts a conversation, or takes one up. The caller must close it.
func Converse(ctx context.Context, p *project.Project, options AgentOptions) (*Conversation, error) {
	c := &Conversation{Project: p, options: options}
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
	var stop func()
	c.options.Emit, stop = telemetry.Trace(ctx, c.planning.filter(c.options.Emit))
	c.onClose(stop)

	p, options := c.Project, c.options
	checkpoints, records, err := c.openCheckpoints()
	if err != nil {
		return err
	}
	runner, err := OpenRunner(ctx, p.Root, c.home, options, records)
	if err != nil {
		return err
	}
	c.confinement = sandbox.NameOf(runner)
	c.warnOfKeys()
	setting := ToolsOf(p)
	setting.Runner, setting.CommandTimeout, setting.Absent = runner, options.CommandTimeout, slices.DeleteFunc(tools.Names(), options.Rules.Safety.Offers)
	workspace, err := tools.Open(setting)
	if err != nil {
		return err
	}
	c.onClose(func() { workspace.Close() })
	return c.openAgent(loop.Config{
		Model:        options.Model.ForAgent(),
		Instructions: instructions(p.Root, c.home, options),
		Checkpoints:  checkpoints,
		Memory:       c.openMemory(),
		Workspace:    workspace,
		MoreTools:    slices.Concat(c.openSkills(), c.openWeb(), c.openServers(ctx)),
		Subagents:    c.openSubagents(),
		Approver:     options.Approver,
		Emit:         options.Emit,
		Witness:      c.openAudit(),
		Rules:        options.Rules,
	})
}

func (c *Conversation) openAgent(config loop.Config) (err error) {
	switch {
	case c.options.Journal != "":
		c.Agent, err = loop.Open(config, c.options.Journal)
	case c.options.NoSession:
		c.Agent, err = loop.New(config, "")
	default:
		if c.Agent, err = loop.New(config, sessionsIn(c.home)); err != nil {
			err = fmt.Errorf("%w (LODE_HOME says where journals are kept)", err)
		}
	}
	if err == nil {
		c.inherited = len(c.Journal().Tree())
		c.onClose(func() { c.Agent.Close() })
		c.onClose(c.keepMode)
	}
	return err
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
