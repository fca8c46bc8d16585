// Package app wires the agent's parts together for its front ends.
package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/plan"
	"github.com/lode/lode/internal/chatmodel"
	"github.com/lode/lode/internal/codebase"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/tools"
	"github.com/lode/lode/internal/tools/sandbox"
)

// AgentOptions is what a front end brings to a conversation.
type AgentOptions struct {
	Settings       *config.Settings // of the project; without them there are no skills, subagents, servers or web tools
	Servers        []config.Server  // beside those of the settings, and in place of any of the same name
	Model          chatmodel.Model
	Rules          agent.Rules
	Sandbox        Sandbox
	CommandTimeout time.Duration
	Approver       agent.Approver
	Emit           func(agent.Event)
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
	*agent.Agent
	Project *codebase.Project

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
func Converse(ctx context.Context, p *codebase.Project, options AgentOptions) (*Conversation, error) {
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
	c.options.Emit, stop = traced(ctx, c.planning.filter(c.options.Emit))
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
	setting := ToolsOf(p)
	setting.Runner, setting.CommandTimeout, setting.Absent = runner, options.CommandTimeout, slices.DeleteFunc(tools.Names(), options.Rules.Safety.Offers)
	workspace, err := tools.Open(setting)
	if err != nil {
		return err
	}
	c.onClose(func() { workspace.Close() })
	return c.openAgent(agent.Config{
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

func (c *Conversation) openAgent(config agent.Config) (err error) {
	switch {
	case c.options.Journal != "":
		c.Agent, err = agent.Open(config, c.options.Journal)
	case c.options.NoSession:
		c.Agent, err = agent.New(config, "")
	default:
		if c.Agent, err = agent.New(config, sessionsIn(c.home)); err != nil {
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

// Send carries out task, and then each follow-up while all goes well. It returns how the last one ended.
func (c *Conversation) Send(ctx context.Context, task agent.Task) agent.Done {
	return c.followUp(ctx, c.besidePlan(ctx, task))
}

// GoOn is Send for the session's unfinished task, or else for the follow-ups that it left waiting.
func (c *Conversation) GoOn(ctx context.Context, decision *agent.Decision) agent.Done {
	if done, handled := c.goOnWithPlan(ctx, decision); handled {
		return done
	}
	if task, waits := c.Next(); waits && !agent.Unfinished(c.Journal().History()) {
		return c.Send(ctx, task)
	}
	return c.followUp(ctx, c.Resume(ctx, agent.Resumption{Decision: decision}))
}

func (c *Conversation) followUp(ctx context.Context, done agent.Done) agent.Done {
	for done.Status.Finished() {
		c.remember(ctx)
		task, waits := c.Next()
		if !waits {
			break
		}
		done = c.besidePlan(ctx, task)
	}
	return done
}

// RunTask carries out task in a conversation of its own. An error means that it
// could not begin; how it ended is in the Done.
func RunTask(ctx context.Context, p *codebase.Project, task string, options AgentOptions) (agent.Done, error) {
	c, err := Converse(ctx, p, options)
	if err != nil {
		return agent.Done{}, err
	}
	defer c.Close()
	return c.Send(ctx, agent.Task{Text: task}), nil
}
