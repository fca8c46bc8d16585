package afteredit

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/lsp"
)

// The servers may hold up an edit's result for editWait, and the end of a task for endWait.
const editWait, endWait = 2 * time.Second, 10 * time.Second

// Of the errors, maxErrors are listed, each with a message of up to maxMessage bytes.
const maxErrors, maxMessage = 6, 240

// check is a question to the servers.
type check struct {
	changes map[string]lsp.Change
	result  <-chan []lsp.Problem
	cancel  func()
}

// changes go from the texts before the edits to those on disk.
func (c *Checks) changes() map[string]lsp.Change {
	changes := map[string]lsp.Change{}
	for path, before := range c.before {
		if now, err := c.Workspace.View(path); err == nil && now.Text != before {
			changes[path] = lsp.Change{Before: before, After: now.Text}
		}
	}
	return changes
}

// beginCheck takes the place of one that is under way, and covers its edits too.
func (c *Checks) beginCheck(ctx context.Context) {
	c.Close()
	if changes := c.changes(); len(changes) > 0 {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // it may outlast the subagent that began it
		c.check = &check{changes, c.Servers.Check(ctx, changes), cancel}
	}
}

// Close gives up a check that is under way.
func (c *Checks) Close() {
	if c.check != nil {
		c.check.cancel()
		c.check = nil
	}
}

func (c *Checks) awaitCheck(ctx context.Context, wait time.Duration, output *tools.Output) {
	if c.check == nil {
		return
	}
	select {
	case problems := <-c.check.result:
		c.report(problems, output)
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// collectLate asks again if a command or the user has changed the files meanwhile. It waits only if the model has
// answered, as there is then no later chance.
func (c *Checks) collectLate(ctx context.Context, output *tools.Output) {
	if c.check != nil && !maps.Equal(c.check.changes, c.changes()) {
		c.beginCheck(ctx)
	}
	if c.check != nil && (len(c.check.result) > 0 || c.Loop.Recorder.History().Answered()) {
		c.awaitCheck(ctx, endWait, output)
	}
}

// report keeps the texts from before while there are errors, so that they count until they are mended.
func (c *Checks) report(problems []lsp.Problem, output *tools.Output) {
	c.Close()
	if len(problems) == 0 {
		clear(c.before)
		return
	}
	text := "Your edits have introduced " + amount.Of(len(problems), "error") + ":"
	for _, p := range problems[:min(len(problems), maxErrors)] {
		message := strings.Join(strings.Fields(c.Loop.Recorder.Secrets.Mask(p.Message)), " ")
		text += fmt.Sprintf("\n%s:%d: %s", p.Path, p.Line, textsize.Clip(message, maxMessage))
	}
	if more := len(problems) - maxErrors; more > 0 {
		text += fmt.Sprintf("\nand %d more", more)
	}
	add(output, text, true)
}
