// Package sandbox runs commands where they can do little harm: in Linux's
// namespaces, or in a throwaway container. The folder that a command starts in
// is its project, and it may write there.
//
// Its names may change in any release.
package sandbox

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/lode/lode/tools/shell"
)

// Policy says what a command may touch beyond its project. It may read whatever no rule covers. Of the rules for
// nested folders the deepest holds, and of those for one path the last in this list.
type Policy struct {
	Scratch  []string          // folders that it finds empty, and whose contents go when it ends
	Private  []string          // folders that it finds empty, and files that it cannot read
	Readable []string          // what it sees inside those
	Writable []string          // one that is missing from a private folder is made as scratch
	Excerpts map[string]string // what it reads in place of these files

	Variables []string // of the environment, that it does not get
}

// Sandbox is a [shell.Runner] that confines its commands.
type Sandbox struct {
	name   string
	policy Policy
	// run puts the command in the shared network by the arguments join, or without them in one of its own.
	run      func(ctx context.Context, command shell.Command, join []string) (shell.Result, error)
	loopback *loopback
}

// NameOf says what confines runner's commands: bubblewrap, namespaces, a container engine, or none.
func NameOf(runner shell.Runner) string {
	if s, ok := runner.(*Sandbox); ok {
		return s.name
	}
	return "none"
}

// Run implements [shell.Runner].
func (s *Sandbox) Run(ctx context.Context, command shell.Command) (result shell.Result, err error) {
	if command.Dir, err = filepath.Abs(command.Dir); err != nil {
		return result, err
	}
	if command.Dir, err = filepath.EvalSymlinks(command.Dir); err != nil {
		return result, err
	}
	join, leave, err := s.loopback.enter(ctx, command)
	if err != nil {
		return result, err
	}
	defer leave()
	return s.run(ctx, command, join)
}

// remark adds lode's own words to a command's output.
func remark(command shell.Command, result *shell.Result, text string) {
	result.Output += text
	if command.Output != nil {
		_, _ = io.WriteString(command.Output, text) // the result has them too
	}
}

// Outside runs commands unconfined, but still without the policy's variables.
func (s *Sandbox) Outside() shell.Runner { return shell.Local{Hidden: s.policy.Variables} }

// resolved gives the true names of those paths that exist, each once.
func resolved(places []string) []string {
	var found []string
	for _, path := range places {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) && !slices.Contains(found, target) {
			found = append(found, target)
		}
	}
	return found
}

// trueName resolves the links in as much of an absolute path as exists.
func trueName(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(trueName(filepath.Dir(path)), filepath.Base(path))
}
