package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lode/lode/internal/lifeline"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/writes"
)

// ErrUnavailable is in the error of [Kernel].
var ErrUnavailable = errors.New("this machine gives no sandbox")

// Kernel returns a sandbox of namespaces. They are bubblewrap's if that works, as some systems let no other program
// make any, and otherwise lode's own.
//
// Nothing weaker is tried. Landlock cannot keep .git/hooks from a command that may create files in the project, and
// neither it nor seccomp can tell a test's own server from another on this machine's loopback.
func Kernel(ctx context.Context, policy Policy) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("%w: only Linux has namespaces", ErrUnavailable)
	}
	box, unfit := Bubblewrap(ctx, policy)
	if unfit == nil {
		return box, nil
	}
	box, err := Namespaces(ctx, policy)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w, and %w", ErrUnavailable, unfit, err))
	}
	return box, nil
}

// Bubblewrap returns a sandbox that bwrap sets up, or the reason that there can be none here.
func Bubblewrap(ctx context.Context, policy Policy) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	base := strings.Fields("--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL")
	if os.Geteuid() == 0 { // root may work on another user's files, but not undo a mount
		base = append(base, strings.Fields("--cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER --cap-add CAP_CHOWN")...)
	}
	isolate := func(cmd *exec.Cmd) {
		wrap(cmd, program, "--ro-bind", "/", "/", "--unshare-net", "--cap-drop", "ALL", "--")
	}
	box, err := launched(ctx, "bubblewrap", policy, isolate, func(cmd *exec.Cmd, mounts []mount, join []string) {
		args := slices.Concat(join, []string{program}, base)
		if join == nil {
			args = append(args, "--unshare-net")
		}
		for _, m := range mounts {
			args = append(args, string(m.kind))
			if m.source != "" {
				args = append(args, m.source)
			}
			args = append(args, m.target)
		}
		wrap(cmd, append(args, "--chdir", cmd.Dir, "--")...)
	})
	if err != nil {
		return nil, fmt.Errorf("bubblewrap does not work (%w)", err)
	}
	return box, nil
}

// wrap has the program that begins args start cmd.
func wrap(cmd *exec.Cmd, args ...string) { cmd.Path, cmd.Args = args[0], slices.Concat(args, cmd.Args) }

// launcher rewrites cmd to start on a read-only machine with these mounts, and processes of its own.
// Its loopback is its own too, unless join has a command that enters another.
type launcher func(cmd *exec.Cmd, mounts []mount, join []string)

// launched makes a sandbox of a launcher that proves to work. isolate gives a command a new network, and no more.
func launched(ctx context.Context, name string, policy Policy, isolate func(*exec.Cmd), launch launcher) (*Sandbox, error) {
	run := func(ctx context.Context, command shell.Command, mounts []mount, join []string, calls writes.Guard) (shell.Result, error) {
		return shell.Local{Hidden: policy.Variables, Start: func(cmd *exec.Cmd) error {
			launch(cmd, mounts, join)
			return writes.Start(ctx, cmd, calls)
		}}.Run(ctx, command)
	}
	var judges atomic.Bool // the kernel holds calls for a guard
	probe, err := run(ctx, shell.Command{Line: ": > /dev/zero", Dir: "/", Timeout: time.Minute}, nil, nil, func(writes.Call) syscall.Errno {
		judges.Store(true)
		return 0
	})
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	} else if probe.ExitCode != 0 {
		return nil, errors.New(cmp.Or(textfile.FirstLine(probe.Output), fmt.Sprint("exit ", probe.ExitCode)))
	}
	shared := &loopback{open: func(context.Context) (*network, error) { return openNetwork(isolate) }}
	return &Sandbox{name, policy, func(ctx context.Context, command shell.Command, join []string) (result shell.Result, err error) {
		guard := newGuard(command, judges.Load())
		defer lifeline.Hold(sweepScript, guard.leftovers()...).Release()
		for range maxStarts {
			masked := sockets()
			result, err = run(ctx, command, mountsFor(policy, command.Dir, guard, masked), join, guard.judge)
			if err != nil || !lostSocket(result, masked) {
				break
			}
		}
		remark(command, &result, guard.release(command.Dir))
		return result, err
	}, shared}, nil
}

// maxStarts is how often a sandbox is set up while sockets come and go.
const maxStarts = 10

// ownName begins the errors of lode's own launcher, and is the name under which the program acts as that.
const ownName = "lode-sandbox"

// lostSocket reports whether the launcher gave up before the command began, because
// a socket that it was to mask had gone.
func lostSocket(result shell.Result, masked []string) bool {
	speaker, line, _ := strings.Cut(strings.TrimSpace(result.Output), ": ")
	return result.ExitCode == 1 && (speaker == "bwrap" || speaker == ownName) && !strings.Contains(line, "\n") &&
		slices.ContainsFunc(masked, func(socket string) bool {
			_, err := os.Lstat(socket)
			return err != nil && strings.Contains(line, socket)
		})
}
