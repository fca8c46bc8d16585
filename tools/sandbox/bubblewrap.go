package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/lifeline"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/tools/shell"
)

// Bubblewrap returns a sandbox of namespaces, which gives every protection, or
// the reason that there can be none here.
func Bubblewrap(ctx context.Context, policy Policy) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	probe, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	if out, err := exec.CommandContext(probe, program, append(namespaces(), "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%s)", cmp.Or(textfile.FirstLine(string(out)), err.Error()))
	}
	return &Sandbox{"bubblewrap", policy, func(ctx context.Context, command shell.Command) (result shell.Result, err error) {
		guard := newGuard(command.Dir)
		defer lifeline.Hold(sweepScript, guard.leftovers()...).Release()
		for range maxStarts {
			masked := sockets()
			result, err = shell.Local{Hidden: policy.Variables, Start: func(cmd *exec.Cmd) error {
				cmd.Args = slices.Concat([]string{program}, namespaces(), mounts(policy, command.Dir, guard, masked), []string{"--chdir", command.Dir, "--"}, cmd.Args)
				cmd.Path = program
				return cmd.Start()
			}}.Run(ctx, command)
			if err != nil || !lostSocket(result, masked) {
				break
			}
		}
		result.Output += guard.release(command.Dir)
		return result, err
	}}, nil
}

// maxStarts is how often a sandbox is set up while sockets come and go.
const maxStarts = 10

// lostSocket reports whether bubblewrap gave up before the command began, because
// a socket that it was to mask had gone.
func lostSocket(result shell.Result, masked []string) bool {
	line := strings.TrimSpace(result.Output)
	return result.ExitCode == 1 && strings.HasPrefix(line, "bwrap: ") && !strings.Contains(line, "\n") &&
		slices.ContainsFunc(masked, func(socket string) bool {
			_, err := os.Lstat(socket)
			return err != nil && strings.Contains(line, socket)
		})
}

// namespaces give a read-only machine, with a loopback interface and processes of its own.
func namespaces() []string {
	args := strings.Fields("--ro-bind / / --dev /dev --proc /proc --unshare-net --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL")
	if os.Geteuid() == 0 { // root may work on another user's files, but not undo a mount
		args = append(args, strings.Fields("--cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER --cap-add CAP_CHOWN")...)
	}
	return args
}

// mounts go from the top down, so that the rule for the deepest folder holds.
func mounts(policy Policy, project string, guard *guard, sockets []string) []string {
	var all [][]string // each ends in its place
	bind := func(option string, places []string) {
		for _, path := range places {
			all = append(all, []string{option, path, path})
		}
	}
	// The sockets in /run lead to services that would run anything for the asking.
	var empty, files []string
	for _, path := range resolved(append([]string{"/run"}, policy.Private...)) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			empty = append(empty, path)
		} else if err == nil {
			files = append(files, path)
		}
	}
	bind("--bind", resolved(policy.Writable))
	for _, dir := range empty {
		all = append(all, []string{"--tmpfs", dir})
	}
	bind("--ro-bind-try", []string{"/run/current-system"}) // where NixOS keeps its programs
	bind("--bind", append([]string{project}, guard.pinned...))
	// Wherever a protected link points, its mount must only take away.
	for _, path := range guard.readOnly {
		if disk.Within(project, path) && !slices.ContainsFunc(empty, func(dir string) bool { return disk.Within(project, dir) && disk.Within(dir, path) }) {
			bind("--ro-bind", []string{path})
		}
	}
	for _, c := range guard.covers {
		all = append(all, []string{"--ro-bind", c.source, c.target})
	}
	for _, file := range files {
		all = append(all, []string{"--ro-bind", os.DevNull, file})
	}
	for _, socket := range sockets {
		if !slices.ContainsFunc(append([]string{project, "/dev"}, empty...), func(dir string) bool { return disk.Within(dir, socket) }) {
			all = append(all, []string{"--ro-bind", os.DevNull, socket})
		}
	}
	slices.SortStableFunc(all, func(a, b []string) int { return cmp.Compare(len(a[len(a)-1]), len(b[len(b)-1])) })
	for _, dir := range empty {
		if dir != project {
			all = append(all, []string{"--remount-ro", dir})
		}
	}
	return slices.Concat(all...)
}

// sockets lists those that are bound to a path, such as ssh-agent's and
// tmux's. Neither a read-only mount nor a network namespace keeps a command from them.
func sockets() []string {
	table, _ := os.ReadFile("/proc/net/unix") // without it, only the agent's is known
	places := []string{os.Getenv("SSH_AUTH_SOCK")}
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			places = append(places, "/"+path)
		}
	}
	slices.Sort(places)
	return slices.DeleteFunc(resolved(slices.Compact(places)), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0
	})
}
