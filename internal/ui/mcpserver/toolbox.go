package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/undo"
)

// toolbox lends a project's tools to an agent that is not lode's. That agent's
// host asks for approvals, so a call runs at once; but lode can ask nobody, so
// no call reads a secret or leaves the sandbox. It is safe for concurrent use.
type toolbox struct {
	project *project.Project
	options app.AgentOptions
	notify  func(string)
	secrets *secret.Masker
	sight   sight
	absent  []string
	jobs    jobs.Set

	setUp  sync.Mutex
	runner shell.Runner

	altering chan struct{} // held by the one action that may change files; it guards the rest
	session  string
	task     int
	actions  int
	latest   time.Time
}

// undoPause ends a task for undo: nothing else says where the other agent's tasks end.
const undoPause = 2 * time.Minute

// newToolbox takes the sandbox and the time limit of commands from settings. Its results name only the tools that are lent.
func newToolbox(p *project.Project, settings *config.Settings, lent []string, notify func(string)) *toolbox {
	return &toolbox{
		project: p, notify: notify, altering: make(chan struct{}, 1), session: "mcp" + strings.ToLower(rand.Text()[:6]),
		secrets: app.Masker(p.Root, settings),
		// A client's search is another tool, with other arguments.
		absent: slices.DeleteFunc(tools.Names(), func(name string) bool { return name != "search" && slices.Contains(lent, name) }),
		options: app.AgentOptions{
			Settings: settings, Model: provider.Model{KeyVariables: provider.KeyVariables(settings)}, CommandTimeout: settings.CommandTimeout,
			Sandbox: app.NewSandbox(settings.Values),
			Emit: func(e event.Event) {
				if notice, ok := e.(event.Notice); ok {
					notify(notice.Text)
				}
			},
		},
	}
}

// Call runs the tool of that name, and shows begin the action first. An error is for the calling model to read.
func (b *toolbox) Call(ctx context.Context, name, arguments string, tokens int, begin func(tools.Action)) (tools.Output, error) {
	c := app.ToolsOf(b.project)
	c.CommandTimeout, c.Absent, c.Jobs = b.options.CommandTimeout, b.absent, &b.jobs
	var err error
	if name == "bash" {
		if c.Runner, err = b.openRunner(ctx); err != nil {
			return tools.Output{}, err
		}
	}
	workspace, err := tools.Open(c)
	if err != nil {
		return tools.Output{}, err
	}
	defer workspace.Close()
	offered := workspace.Tools()
	at := slices.IndexFunc(offered, func(tool tools.Tool) bool { return tool.Name == name })
	if at < 0 {
		return tools.Output{}, fmt.Errorf("there is no tool %q", name)
	}
	tool := offered[at]
	if !tool.Concurrent { // from before it is prepared, as an edit rests on what the last one left
		select {
		case b.altering <- struct{}{}:
			defer func() { <-b.altering }()
		case <-ctx.Done():
			return tools.Output{}, ctx.Err()
		}
	}
	scope := b.sight.scope(tool, tokens)
	scope.Secrets = b.secrets
	action, err := tool.Prepare(scope, arguments)
	if err != nil {
		return tools.Output{}, err
	}
	begin(action)
	output, err := b.run(ctx, name, action)
	b.sight.note(output)
	return output, err
}

func (b *toolbox) run(ctx context.Context, name string, action tools.Action) (tools.Output, error) {
	switch {
	case action.Forbidden != "":
		return tools.Output{}, fmt.Errorf("refused, and nothing was done: %s. If it is needed, tell the user", action.Forbidden)
	case action.Effect == tools.Reveals:
		return tools.Output{}, fmt.Errorf("refused: %s may hold secrets. Do without it, or ask the user", action.Subject)
	}
	return checkpoint.Saver(func(ctx context.Context, step undo.Action) (end func(), err error) {
		first, _, _ := strings.Cut(action.Subject, "\n")
		if end, err = b.save(ctx, step, fmt.Sprintf("through MCP, from: %s %.70s", name, first)); err != nil {
			return nil, checkpoint.NotSaved(err)
		}
		return end, nil
	}).Run(ctx, action)
}

func (b *toolbox) openRunner(ctx context.Context) (shell.Runner, error) {
	b.setUp.Lock()
	defer b.setUp.Unlock()
	if b.runner == nil {
		home, err := config.Home()
		if err != nil {
			return nil, err
		}
		// A probe that was cancelled would pass for a missing sandbox, in later calls too.
		runner, err := app.OpenRunner(context.WithoutCancel(ctx), b.project.Root, home, b.options)
		if err != nil {
			return nil, err
		}
		b.runner = struct{ shell.Runner }{runner} // without its way out of the sandbox
	}
	return b.runner, nil
}

// save holds the record only while the action runs, so that `lode undo` works between calls.
func (b *toolbox) save(ctx context.Context, step undo.Action, title string) (end func(), err error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	store, err := undo.Open(home, b.project.Root)
	if err != nil {
		return nil, err
	}
	if b.actions++; !b.goesOn(ctx, store) {
		b.task++
	}
	record, err := store.Record(ctx, b.session, b.task, title)
	if err != nil {
		return nil, err
	}
	step.Entry = b.actions
	finish, err := record.Begin(ctx, step)
	if err != nil {
		return nil, errors.Join(err, record.Close())
	}
	return func() {
		if err := errors.Join(finish(), record.Close()); err != nil {
			b.notify("the record for undo could not be brought up to date: " + err.Error())
		}
		b.latest = time.Now()
	}, nil
}

// goesOn reports whether the next action belongs with the last.
func (b *toolbox) goesOn(ctx context.Context, store *undo.Store) bool {
	if time.Since(b.latest) > undoPause {
		return false
	}
	task, release, err := store.Find(ctx, fmt.Sprintf("%s.%d", b.session, b.task))
	if err != nil {
		return false
	}
	defer release()
	return !task.Undone
}
