// Package afteredit follows a reply's edits with the user's hooks and the language servers, and tells the model what
// they have found.
//
// It waits for the reply's last edit. Any sooner, a formatter would change the text that the next edit expects, and
// an error might be one that the next edit mends.
//
// Its names may change in any release.
package afteredit

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/lsp"
)

// Checks are those of one task, with its subagents. The executor's Turn guards them.
type Checks struct {
	Loop      *loop.Loop
	Workspace *tools.Workspace
	Changes   *checkpoint.Task
	Hooks     []config.Hook
	Servers   *lsp.Servers // nil if none may run

	edited map[string]tools.Sighting // the files that await their hooks and a check
	// before has each file as it was ahead of its edits, until those are known to have broken nothing.
	before map[string]string
	check  *check // one whose result has yet to be told
}

// Run is the function of that name in a [loop.Executor].
type Run = func(context.Context, llm.Call, tools.Action) (tools.Output, error)

// Around adds the findings to the results of run.
func (c *Checks) Around(run Run) Run {
	c.edited, c.before = map[string]tools.Sighting{}, map[string]string{}
	return func(ctx context.Context, call llm.Call, action tools.Action) (tools.Output, error) {
		output, err := run(ctx, call, action)
		if err != nil || action.Effect != tools.Changes {
			return output, err
		}
		path := action.Subject
		c.edited[path] = output.Sighted[0]
		if _, known := c.before[path]; !known && c.Servers != nil && c.Servers.Reads(path) {
			c.before[path] = action.Old
		}
		if !action.EditsFollow {
			output.Sighted = nil
			c.follow(ctx, &output)
		}
		return output, nil
	}
}

// follow adds to output what there is to say of the edits so far.
func (c *Checks) follow(ctx context.Context, output *tools.Output) {
	for _, path := range slices.Sorted(maps.Keys(c.edited)) {
		output.Sighted = append(output.Sighted, c.runHooks(ctx, c.edited[path], output))
	}
	clear(c.edited)
	c.beginCheck(ctx)
	c.awaitCheck(ctx, editWait, output)
}

// add puts others' words below the result. A fault keeps an answer that came with the edits from ending the task.
func add(output *tools.Output, text string, fault bool) {
	output.Text += "\n" + defuse.Tags(text)
	output.Warning = output.Warning || fault
}

// Tell is a step between replies. It has what no result could carry, because a reply's last edit was not made or a
// server was slow.
func (c *Checks) Tell(ctx context.Context) error {
	turn := c.Loop.Execute.Turn
	if !turn.TryAcquire(1) { // a subagent is at work, and there will be another step
		return nil
	}
	defer turn.Release(1)
	var output tools.Output
	if len(c.edited) > 0 {
		c.follow(ctx, &output)
	} else {
		c.collectLate(ctx, &output)
	}
	text := strings.TrimSpace(output.Text)
	if text == "" {
		return nil
	}
	c.Loop.Recorder.Notify(textsize.Clip(strings.Join(strings.Fields(text), " "), 400))
	return c.Loop.Recorder.Record(session.Entry{Kind: session.Note, Text: "<lode>" + text + "</lode>"}.Showing(output))
}

// Warm is a step ahead of each request. In a task that is likely to edit, it starts the servers for the code that the
// model has been shown, so that they load while it thinks. An earlier task's code counts, as it is not shown again.
func (c *Checks) Warm(context.Context) error {
	history, policy := c.Loop.Recorder.History(), c.Loop.Execute.Policy
	if c.Servers == nil || policy.ReadOnly || policy.Gate.Mode() == approve.Plan || verify.IsQuestion(history.Last(session.Task).Asks()) {
		return nil
	}
	latest := map[string]string{} // by extension
	for _, e := range history {
		if len(e.Shown) > 0 {
			path := e.Shown[0].Path // the rest of a pack strays into other languages
			latest[filepath.Ext(path)] = path
		}
	}
	for _, path := range latest {
		c.Servers.Warm(path)
	}
	return nil
}
