// Package sandbox runs commands where they can do little harm: under
// bubblewrap, under Landlock, or in a throwaway container. The folder that a
// command starts in is its project, and it may write there.
//
// Its names may change in any release.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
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

// hideable splits the private folders into those outside every writable one, which Landlock can hide, and the rest.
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

// scratch leaves out the parents of these folders, which hold programs and settings too.
var scratch = []string{
	"/tmp", "/var/tmp", "$TMPDIR", "$GOTMPDIR",
	"$CARGO_HOME/registry", "$CARGO_HOME/git", "$HOME/.cargo/registry", "$HOME/.cargo/git", "$CARGO_TARGET_DIR",
	"$npm_config_cache", "$HOME/.npm", "$CACHE/yarn", "$CACHE/pnpm",
	"$PIP_CACHE_DIR", "$CACHE/pip", "$UV_CACHE_DIR", "$CACHE/uv",
	"$CCACHE_DIR", "$CACHE/ccache", "$CACHE/sccache", "$CACHE/zig", "$CACHE/golangci-lint", "$CACHE/staticcheck",
	"$HOME/.m2/repository", "$HOME/.gradle/caches", "$HOME/.gradle/daemon", "$HOME/.gradle/native", "$HOME/.gradle/wrapper", "$HOME/.gradle/.tmp",
}

// Scratch lists the temporary folders and the user's build caches.
func Scratch(ctx context.Context) []string {
	dirs := goCaches(ctx)
	for _, pattern := range scratch {
		known := true
		dir := os.Expand(pattern, func(name string) string {
			value := os.Getenv(name)
			if name == "CACHE" {
				value, _ = os.UserCacheDir() // empty if there is none
			}
			known = value != ""
			return value
		})
		if known {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// goCaches asks go, which has a settings file of its own. It makes the build
// cache, which go cannot do without, and could not make from inside.
func goCaches(ctx context.Context) []string {
	cmd := exec.CommandContext(ctx, "go", "env", "GOCACHE", "GOMODCACHE")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	dirs := strings.Split(strings.TrimSpace(string(out)), "\n")
	if filepath.IsAbs(dirs[0]) {
		_ = os.MkdirAll(dirs[0], 0o777) // if this fails, go says so when it is used
	}
	return dirs
}
