package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/words"
)

func help(_ context.Context, e *Env, _ string) error {
	sections := []Output{
		groupCode: {Title: "Code"}, groupSession: {Title: "Session"}, groupPlans: {Title: "Plans"},
		groupModel: {Title: "Model"}, groupAgent: {Title: "Agent"}, groupGeneral: {Title: "General"},
		groupUser: {Title: "Your templates and skills"},
	}
	for _, c := range List(e.settings(), e.Aside) {
		sections[c.group].addRow(strings.TrimSpace("/"+c.Name+" "+c.Arguments), c.Summary)
	}
	sections[groupCode].addRow("@FILE", "Attach a file to a message")
	sections[groupCode].addRow("!COMMAND", "Run a command; the model gets its output")
	sections[groupCode].addRow("!!COMMAND", "Run a command for your eyes only")
	var events []event.Event
	for _, section := range sections {
		if section.Rows != nil {
			events = append(events, section)
		}
	}
	e.Show(events...)
	return nil
}

// request is a command that only the client can carry out.
func request(action Action) func(context.Context, *Env, string) error {
	return func(_ context.Context, e *Env, _ string) error { return e.show(Request{Action: action}) }
}

// Expand makes a task of text that is none of lode's own commands. It refuses a /name that was surely meant as a
// command, and takes one such as "/tmp is full" for a message.
func Expand(e *Env, text string) (loop.Task, error) {
	settings := e.settings()
	task, err := app.ExpandCommand(settings, text)
	name, arguments, isCommand := skill.ParseCommand(text)
	if !isCommand || task.Brief != "" {
		return task, err
	}
	if _, absent := os.Lstat("/" + name); absent == nil {
		return task, nil
	}
	if err != nil && !errors.Is(err, app.ErrUnknownCommand) { // its file is broken, or not trusted
		return task, errors.New(InChat(err.Error()))
	}
	switch near := nearest(List(settings, e.Aside), strings.ToLower(name), arguments == ""); {
	case near != "" && arguments != "":
		return task, fmt.Errorf(
			"there is no /%s: did you mean /%s? To send it as a message, put `/%[1]s` in backticks", name, near)
	case near != "":
		return task, fmt.Errorf("there is no /%s: did you mean /%s?", name, near)
	case arguments == "":
		return task, fmt.Errorf("there is no /%s: /help lists the commands", name)
	}
	return task, nil
}

// nearest is the command that name is a slip for, if any. A name without arguments may be further off, as it can
// hardly be a message.
func nearest(commands []Command, name string, bare bool) (near string) {
	least := 2
	if bare {
		elsewhere := map[string]string{"config": "settings", "cost": "session", "status": "session", "rewind": "tree"}
		if ours, known := elsewhere[name]; known {
			return ours
		}
		least = min(len(name)/2, 2) + 1
	}
	for _, c := range commands {
		distance := words.Distance(name, c.Name)
		if bare && strings.HasPrefix(c.Name, name) {
			distance = min(distance, least-1)
		}
		if distance < least {
			near, least = c.Name, distance
		}
	}
	return near
}

// InChat rewords advice for a chat. Advice quotes a command line as `lode login NAME`, also where it is stored in a
// journal, and the table says which slash command stands for that.
func InChat(advice string) string {
	const opening = "`lode "
	advice = strings.NewReplacer("-m chooses", "/model chooses", "--thinking", "the thinking level").Replace(advice)
	parts := strings.Split(advice, opening)
	text := parts[0]
	for _, part := range parts[1:] {
		line, after, closed := strings.Cut(part, "`")
		slash := slashFor(line)
		if !closed || slash == "" {
			text += opening + part
			continue
		}
		if before, found := strings.CutSuffix(text, "run "); found {
			text = before + "use "
		}
		text += slash + after
	}
	return text
}

// slashFor is the slash command for what follows "lode" in a command line. There is none for a line with a flag, or
// with more than one argument.
func slashFor(line string) string {
	for _, c := range Table() {
		for subcommand, arguments := range c.shell {
			rest, found := strings.CutPrefix(line+" ", subcommand+" ")
			given := strings.Fields(rest)
			if found && len(given) <= 1 && !strings.HasPrefix(rest, "-") {
				return "/" + strings.Join(strings.Fields(c.Name+" "+arguments+" "+rest), " ")
			}
		}
	}
	return ""
}
