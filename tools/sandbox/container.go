package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"fmt"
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

// anyShell runs its argument with bash if the image has it.
const anyShell = `command -v bash >/dev/null && exec bash -c "$1"; exec /bin/sh -c "$1"`

// Container returns a sandbox that runs each command in a new container of
// image, which sees only the project. The engine is docker or podman.
func Container(ctx context.Context, engine, image string, policy Policy) (*Sandbox, error) {
	program, err := exec.LookPath(engine)
	if err != nil {
		return nil, fmt.Errorf("%s is not installed", engine)
	}
	if out, err := exec.CommandContext(ctx, program, "image", "inspect", "--format", "{{.Id}}", "--", image).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s cannot find the image %q (%s): pull or build it first", engine, image, cmp.Or(textfile.FirstLine(string(out)), err.Error()))
	}
	user := userOptions(ctx, engine, program)
	base := []string{program, "run", "--rm", "--pull=never", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--entrypoint=/bin/sh"}
	shared := &loopback{open: func(ctx context.Context) (*network, error) { return containerNetwork(ctx, engine, base, image) }}
	return &Sandbox{engine, policy, func(ctx context.Context, command shell.Command, join []string) (shell.Result, error) {
		for _, private := range resolved(policy.Private) {
			if disk.Within(command.Dir, private) {
				return shell.Result{}, fmt.Errorf("the project holds %s, which a container must not see: work in a folder that does not", private)
			}
		}
		if join == nil {
			join = []string{"--network=none"}
		}
		name, guard := containerName(), newGuard(command, false)
		args := slices.Concat(base, join, user, volumes(command.Dir, guard),
			[]string{"--name", name, "--cap-add=DAC_OVERRIDE", "--workdir", command.Dir, "--env=HOME=/tmp"})
		if command.Stdin != nil {
			args = append(args, "--interactive")
		}
		for _, variable := range shell.Unattended() {
			args = append(args, "--env="+variable)
		}
		args = append(args, "--", image, "-c", anyShell, "sh", command.Line)
		defer lifeline.Hold(`"$1" kill "$2"; shift 2; `+sweepScript, append([]string{program, name}, guard.leftovers()...)...).Release()
		result, err := shell.Local{Hidden: policy.Variables, Start: func(cmd *exec.Cmd) error {
			cmd.Path, cmd.Args = program, args
			return cmd.Start()
		}}.Run(ctx, command)
		if err != nil || result.TimedOut || result.Flooded { // only the engine's client was killed
			remove(ctx, engine, program, name)
		}
		remark(command, &result, guard.release(command.Dir))
		return result, err
	}, shared}, nil
}

func containerName() string { return "lode-" + strings.ToLower(rand.Text()) }

// containerNetwork starts a container for others to share the network of. It ends when its input does, as with this process.
func containerNetwork(ctx context.Context, engine string, base []string, image string) (*network, error) {
	name := containerName()
	args := slices.Concat(base, []string{"--name", name, "--network=none", "--interactive", "--", image, "-c", "echo; read line"})
	holder, err := shell.Start(context.WithoutCancel(ctx), shell.Local{Start: func(cmd *exec.Cmd) error {
		cmd.Path, cmd.Args = args[0], args
		return cmd.Start()
	}}, shell.Command{})
	if err != nil {
		return nil, err
	}
	if _, err := holder.Read(make([]byte, 1)); err != nil {
		result, _ := holder.Wait()
		return nil, fmt.Errorf("making a network for background jobs: %s", textfile.FirstLine(result.Output))
	}
	return &network{join: []string{"--network=container:" + name}, close: func() {
		remove(ctx, engine, args[0], name)
		holder.Close()
	}}, nil
}

// userOptions make what a command creates belong to the user, who is root
// inside the containers of a rootless engine.
func userOptions(ctx context.Context, engine, program string) []string {
	if os.Geteuid() == 0 || engine == "podman" {
		return []string{"--user=0:0"}
	}
	if out, _ := exec.CommandContext(ctx, program, "info", "--format", "{{.SecurityOptions}}").Output(); strings.Contains(string(out), "rootless") {
		return []string{"--user=0:0"}
	}
	return []string{fmt.Sprintf("--user=%d:%d", os.Geteuid(), os.Getegid())}
}

func volumes(project string, guard *guard) []string {
	var args, places []string
	mount := func(path string, fields ...string) {
		if !disk.Within(project, path) || slices.Contains(places, path) {
			return
		}
		var spec strings.Builder // engines read it as CSV, and a path may hold commas
		_ = csv.NewWriter(&spec).WriteAll([][]string{append(fields, "target="+path)})
		args, places = append(args, "--mount", strings.TrimSuffix(spec.String(), "\n")), append(places, path)
	}
	if guard.frozen {
		mount(project, "type=bind", "source="+project, "readonly")
	}
	for _, path := range append([]string{project}, guard.pinned...) {
		mount(path, "type=bind", "source="+path)
	}
	for _, c := range guard.covers {
		mount(c.target, "type=bind", "source="+c.source, "readonly")
	}
	for _, path := range guard.readOnly {
		mount(path, "type=bind", "source="+path, "readonly")
	}
	return args
}

func remove(ctx context.Context, engine, program, name string) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer stop()
	args := []string{"rm", "--force", name}
	if engine == "podman" { // which would wait ten seconds first
		args = append(args, "--time=0")
	}
	_ = exec.CommandContext(ctx, program, args...).Run() // fails if it never started
}
