package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/internal/config"
)

// SubagentKinds returns the built-in kinds, the user's, and the project's if it
// is trusted. The notices say what is left out, and why.
func SubagentKinds(settings *config.Settings) (kinds []subagent.Kind, notices []string) {
	folders, ignored := SubagentFolders(settings)
	if len(ignored) > 0 {
		notices = append(notices, fmt.Sprintf("ignored %s: %s", strings.Join(ignored, ", "), settings.Project.Advice()))
	}
	kinds, problems := subagent.Load(folders...)
	for _, problem := range problems[:min(len(problems), maxSkipped)] {
		notices = append(notices, problem.Error())
	}
	if more := len(problems) - maxSkipped; more > 0 {
		notices = append(notices, fmt.Sprintf("more definitions of subagents are left out (%d)", more))
	}
	return kinds, notices
}

// SubagentFolders lists those with definitions, and the project's that lack trust.
func SubagentFolders(settings *config.Settings) (folders, ignored []string) {
	folders = settings.UserFolders("agents")
	project, trusted := settings.ProjectFolders("agents")
	if !trusted {
		return folders, project
	}
	return append(folders, project...), nil
}

func (c *Conversation) openSubagents() []subagent.Kind {
	if c.options.Settings == nil || !c.options.Rules.Safety.Offers("task") {
		return nil
	}
	kinds, notices := SubagentKinds(c.options.Settings)
	for _, notice := range notices {
		c.options.Emit(event.Notice{Text: notice})
	}
	return kinds
}

// subagentModel opens the model that a definition names. Any but the conversation's own has no fallbacks, and its
// provider's level of thinking.
func (c *Conversation) subagentModel(ctx context.Context, choice string) (loop.Model, error) {
	own := c.Model()
	name, err := c.modelOptions(own.Name, "").Delegate(ctx, choice)
	if err != nil || name == own.Name {
		return forLoop(own), err
	}
	o := c.modelOptions(name, "")
	o.Fallbacks, o.Notify = nil, c.recorder.Notify
	model, err := openFor(ctx, o, c.options.Rules, nil)
	return forLoop(model), err
}
