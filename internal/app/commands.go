package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/config"
)

// ExpandCommand makes a task of what a user has typed, which may be "/name
// arguments". The task's Text stays as typed, and the expansion is its Brief,
// so memory never takes a file's words for the user's. Any other text is a plain
// task, also "/etc/hosts is wrong" and "/login returns 500". An error wraps [ErrBadCommand].
func ExpandCommand(settings *config.Settings, text string) (loop.Task, error) {
	task := loop.Task{Text: text}
	name, arguments, ok := skill.ParseCommand(text)
	if !ok {
		return task, nil
	}
	library := OpenLibrary(settings)
	command, found := library.Command(name)
	if !found {
		return task, library.whyNot(name, arguments == "")
	}
	expansion, err := command.Expand(arguments)
	if err != nil {
		return task, badCommand(name, err.Error())
	}
	if command.Kind == skill.Template {
		task.Brief, task.Query = fmt.Sprintf("<lode>/%s stands for this:</lode>\n%s", command.Name, expansion), expansion
		if !strings.Contains(expansion, arguments) {
			task.Query = arguments + "\n" + expansion
		}
	} else { // a skill says how to work, and nothing of the code to work on
		task.Brief, task.Query = expansion, arguments
	}
	return task, nil
}

var (
	// ErrBadCommand is wrapped by errors about a /command.
	ErrBadCommand = errors.New("cannot be run")
	// ErrUnknownCommand is wrapped too where no file has the command's name.
	ErrUnknownCommand = errors.New("no template or skill has that name")
)

func badCommand(name, why string) error { return fmt.Errorf("/%s %w: %s", name, ErrBadCommand, why) }

// whyNot is nil unless a name that is no command was surely meant as one: a file has it, or it has no arguments.
func (l Library) whyNot(name string, bare bool) error {
	if i := slices.IndexFunc(l.Problems, func(p skill.Problem) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return badCommand(name, l.Problems[i].Error())
	}
	if _, found := skill.Load(l.ignored...).Command(name); found {
		return badCommand(name, l.advice)
	}
	if bare {
		return fmt.Errorf("/%s %w: %w; `lode skills` lists them", name, ErrBadCommand, ErrUnknownCommand)
	}
	return nil
}
