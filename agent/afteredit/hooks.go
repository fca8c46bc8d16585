package afteredit

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/shell"
)

// hookTimeout is for one hook on one file, unless commands have less.
const hookTimeout = 30 * time.Second

// maxSaid is how many bytes the model gets of a hook's complaint, or of what it changed.
const maxSaid = 1200

// runHooks runs those for one file in order, and gives the model's sighting of what they leave.
func (c *Checks) runHooks(ctx context.Context, sighting tools.Sighting, output *tools.Output) tools.Sighting {
	path := sighting.Path
	for _, hook := range c.Hooks {
		if !hook.Matches(path) || ctx.Err() != nil {
			continue
		}
		was, hidden := c.Workspace.View(path)
		current := c.Workspace.Sum(path) == sighting.Sum
		result, err := c.runHook(ctx, hook.Command, path)
		name := "`" + textsize.Clip(hook.Command, 60) + "`"
		if now, err := c.Workspace.View(path); err == nil && hidden == nil && now.Text != was.Text {
			add(output, fmt.Sprintf("%s changed %s:\n%s", name, path, c.brief(hunks(was.Text, now.Text))), false)
		}
		if current { // or else a command or the user has changed it, which write must still notice
			sighting.Sum = c.Workspace.Sum(path)
		}
		if hidden != nil { // a complaint quotes the file, which is shown only with approval
			result.Output = ""
		}
		switch {
		case err != nil:
			add(output, fmt.Sprintf("%s did not run on %s: %v", name, path, err), false)
		case result.TimedOut:
			add(output, fmt.Sprintf("%s ran out of time on %s, and was stopped.", name, path), false)
		case result.ExitCode != 0:
			complaint := fmt.Sprintf("%s failed on %s (exit %d):\n%s", name, path, result.ExitCode, c.brief(result.Output))
			add(output, strings.TrimSuffix(complaint, ":\n"), true)
		}
	}
	return sighting
}

// runHook is recorded for undo as a command is, since a formatter may change other files too.
func (c *Checks) runHook(ctx context.Context, line, path string) (result shell.Result, err error) {
	run := func(ctx context.Context) (_ tools.Output, err error) {
		// With ./ before it, no name reads as an option.
		result, err = c.Workspace.RunWith(ctx, line, hookTimeout, "./"+path)
		return tools.Output{}, err
	}
	_, err = checkpoint.Saver(c.Changes.Save).Run(ctx, tools.Action{Effect: tools.Executes, Subject: line, Run: run})
	return result, err
}

// hunks is a diff without context or file names.
func hunks(before, after string) string {
	diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), 0) // the edits are of this very text
	return diff[max(strings.Index(diff, "@@"), 0):]
}

func (c *Checks) brief(text string) string {
	text = strings.TrimSpace(c.Loop.Recorder.Secrets.Mask(text)) // a secret that is cut in two is not known for one
	if len(text) <= maxSaid {
		return text
	}
	head := textsize.Head(text, maxSaid)
	if end := strings.LastIndexByte(head, '\n'); end > 0 {
		head = head[:end]
	}
	return fmt.Sprintf("%s\n[%d more lines]", head, strings.Count(text[len(head):], "\n"))
}
