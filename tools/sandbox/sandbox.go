// Package sandbox runs commands where they can do little harm: under
// bubblewrap, under Landlock, or in a throwaway container. The folder that a
// command starts in is its project, and it may write there.
package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/tools/shell"
)

// Policy says what a command may touch beyond its project.
type Policy struct {
	Writable  []string // folders; those that do not exist are passed over
	Private   []string // folders and files that it cannot read
	Variables []string // of the environment, that it does not get; see shell.Local
}

// Sandbox is a [shell.Runner] that confines its commands.
type Sandbox struct {
	name   string
	policy Policy
	run    func(ctx context.Context, command shell.Command) (shell.Result, error)
}

// NameOf says what confines runner's commands: bubblewrap, landlock, a container engine, or none.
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
	return s.run(ctx, command)
}

// Outside runs commands unconfined, but still without the policy's variables.
func (s *Sandbox) Outside() shell.Runner { return shell.Local{Hidden: s.policy.Variables} }

// Kernel returns the best sandbox that this machine has for a project, and
// a sentence on the protections that it lacks, if it lacks any.
func Kernel(ctx context.Context, project string, policy Policy) (runner shell.Runner, lacks string) {
	box, unfit := Bubblewrap(ctx, policy)
	if unfit == nil {
		return box, ""
	}
	box, err := Landlock(policy)
	if err != nil {
		return shell.Local{Hidden: policy.Variables},
			fmt.Sprintf("commands run without a sandbox, with all your rights: %v, and %v. --sandbox docker or podman gives one", unfit, err)
	}
	lacks = fmt.Sprintf("%v, so commands are confined by Landlock, for files only: they can use the network and local services, and write to .git/hooks, .git/config, .lode and .mcp.json", unfit)
	if _, exposed := policy.hideable(project); len(exposed) > 0 {
		lacks += ", and read " + strings.Join(exposed, " and ")
	}
	return box, lacks
}

// hideable parts the private folders by whether they lie clear of the writable ones.
func (p Policy) hideable(project string) (hidden, exposed []string) {
	writable := resolved(append([]string{project}, p.Writable...))
	for _, private := range resolved(p.Private) {
		if slices.ContainsFunc(writable, func(dir string) bool { return disk.Within(dir, private) }) {
			exposed = append(exposed, private)
		} else {
			hidden = append(hidden, private)
		}
	}
	return hidden, exposed
}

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
