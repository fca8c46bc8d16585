package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/github"
	"github.com/lode/lode/tools/sandbox"
	"github.com/lode/lode/tools/shell"
)

// Sandbox says where commands run. The zero value is the kernel's sandbox.
type Sandbox struct {
	Kind  string // kernel, docker, podman or none
	Image string // for a container

	Read, Write []string // more paths for the kernel's sandbox, from ~ or the project if they are not absolute
	Env         []string // variables that commands get although they hold secrets
}

// NewSandbox takes the choice from the settings.
func NewSandbox(v config.Values) Sandbox {
	return Sandbox{Kind: v.Sandbox, Image: v.Image, Read: v.SandboxRead, Write: v.SandboxWrite, Env: v.SandboxEnv}
}

// Check reports a choice that makes no sense.
func (s Sandbox) Check() error {
	switch container := s.Kind == "docker" || s.Kind == "podman"; {
	case !container && !slices.Contains([]string{"", "kernel", "none"}, s.Kind):
		return fmt.Errorf("unknown sandbox %q: use kernel, docker, podman or none", s.Kind)
	case container && s.Image == "":
		return fmt.Errorf("--sandbox %s needs --image: name one that has the project's build tools", s.Kind)
	case !container && s.Image != "":
		return fmt.Errorf("--image %s needs --sandbox docker or --sandbox podman", s.Image)
	}
	return nil
}

// ownSecrets are the variables, beside the providers' keys, that lode authenticates with.
const ownSecrets = "LODE_*_KEY OTEL_EXPORTER_OTLP_*HEADERS HF_TOKEN " + github.TokenVariables

// Withheld names the variables that commands do not get. The providers' keys are in keyVariables.
func (s Sandbox) Withheld(keyVariables []string) []string {
	return sandbox.Withheld(slices.Concat(keyVariables, strings.Fields(ownSecrets)), s.Env)
}

// OpenRunner confines commands in root as options say. They see neither home nor the private folders.
// On a machine that cannot confine them, the error is [sandbox.ErrUnavailable].
func OpenRunner(ctx context.Context, root string, home string, options AgentOptions, private ...string) (shell.Runner, error) {
	choice := options.Sandbox
	if err := choice.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", config.ErrBadSetting, err)
	}
	sandbox.Sweep(root)
	user, _ := os.UserHomeDir() // empty if there is none
	policy := sandbox.Policy{
		Private:   slices.Concat([]string{home, filepath.Join(user, ".ssh")}, private, github.TokenFolders()),
		Variables: choice.Withheld(options.Model.KeyVariables),
	}
	switch {
	case choice.Kind == "none" || options.Rules.ReadOnly: // which runs no command
		return shell.Local{Hidden: policy.Variables}, nil
	case choice.Image != "":
		box, err := sandbox.Container(ctx, choice.Kind, choice.Image, policy)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", config.ErrBadSetting, err)
		}
		return box, nil
	}
	policy.Readable, policy.Writable = absolute(choice.Read, user, root), absolute(choice.Write, user, root)
	for _, dir := range policy.Writable {
		_ = os.MkdirAll(dir, 0o777) // it may be a file; if it stays missing, the command that needs it says so
	}
	box, err := sandbox.Kernel(ctx, policy.ForUser(ctx, root))
	if err != nil {
		return nil, fmt.Errorf("%w. `lode doctor` says how to get one, and --sandbox none runs commands with all your rights", err)
	}
	return box, nil
}

func absolute(paths []string, user, root string) (all []string) {
	for _, path := range paths {
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = filepath.Join(user, path[1:])
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		all = append(all, filepath.Clean(path))
	}
	return all
}

// openRunner goes on where the machine has no sandbox, because the user can still approve each command.
func (c *Conversation) openRunner(ctx context.Context, records string) (shell.Runner, error) {
	runner, err := OpenRunner(ctx, c.Project.Root, c.home, c.options, records)
	if errors.Is(err, sandbox.ErrUnavailable) {
		c.options.Emit(event.Notice{Text: "commands and tests need your approval each time, even with --yes, because " + err.Error()})
		runner, err = shell.Local{Hidden: c.options.Sandbox.Withheld(c.options.Model.KeyVariables)}, nil
		c.unconfined = true
	}
	c.confinement = sandbox.NameOf(runner)
	return runner, err
}

// Confinement names the sandbox that the model's commands really run in: bubblewrap, namespaces, docker, podman or none.
func (c *Conversation) Confinement() string { return c.confinement }

// LacksSandbox reports that one was asked for and the machine gives none, so that each command counts as leaving it.
func (c *Conversation) LacksSandbox() bool { return c.unconfined }

// warnOfKeys tells of keys in a .env. The sandbox leaves that file readable, as a test suite may need it.
func (c *Conversation) warnOfKeys() {
	options := c.options
	if options.Settings == nil || c.confinement == "none" {
		return
	}
	if keys := options.Settings.DotenvKeys(options.Model.KeyVariables...); keys != nil {
		options.Emit(event.Notice{Text: "commands can read " + strings.Join(keys, ", ") + ", also in the sandbox; `lode login` keeps a key where they cannot"})
	}
}
