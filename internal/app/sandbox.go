package app

import (
	"context"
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

// OpenRunner confines commands in root as options say. They see neither home nor the private folders.
func OpenRunner(ctx context.Context, root string, home string, options AgentOptions, private ...string) (runner shell.Runner, err error) {
	choice := options.Sandbox
	if err := choice.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", config.ErrBadSetting, err)
	}
	sandbox.Sweep(root)
	policy := sandbox.Policy{
		Private:   append(slices.Compact(append([]string{home}, private...)), github.TokenFolders()...),
		Variables: slices.Concat(options.Model.KeyVariables, strings.Fields(ownSecrets)),
	}
	if user, err := os.UserHomeDir(); err == nil {
		policy.Private = append(policy.Private, filepath.Join(user, ".ssh"), filepath.Join(user, ".lode"),
			filepath.Join(user, ".git-credentials"), filepath.Join(user, ".config/git/credentials"))
		policy.Private = append(policy.Private, browserFolders(user)...)
	}
	if folder := os.Getenv("XDG_CONFIG_HOME"); folder != "" {
		policy.Private = append(policy.Private, filepath.Join(folder, "git/credentials"))
	}
	switch {
	case choice.Kind == "none" || options.Rules.ReadOnly: // which runs no command
		return shell.Local{Hidden: policy.Variables}, nil
	case choice.Image != "":
		if runner, err = sandbox.Container(ctx, choice.Kind, choice.Image, policy); err != nil {
			return nil, fmt.Errorf("%w: %w", config.ErrBadSetting, err)
		}
		return runner, nil
	}
	policy.Writable = sandbox.Scratch(ctx)
	runner, lacks := sandbox.Kernel(ctx, root, policy)
	if lacks != "" && ctx.Err() == nil {
		options.Emit(event.Notice{Text: lacks})
	}
	return runner, nil
}

// Confinement names the sandbox that the model's commands really run in: bubblewrap, landlock, docker, podman or none.
func (c *Conversation) Confinement() string { return c.confinement }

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

// browserFolders hold the user's browser profiles, whose history and storage have the web client's token.
func browserFolders(user string) (folders []string) {
	add := func(parent, names string) {
		for name := range strings.SplitSeq(names, ",") {
			if filepath.IsAbs(parent) {
				folders = append(folders, filepath.Join(parent, name))
			}
		}
	}
	const configured = "chromium,google-chrome,google-chrome-beta,google-chrome-unstable,BraveSoftware,microsoft-edge,vivaldi,opera,mozilla"
	add(filepath.Join(user, ".config"), configured)
	add(os.Getenv("XDG_CONFIG_HOME"), configured)
	add(user, ".mozilla,.librewolf,.zen,.local/share/epiphany,.local/share/qutebrowser")
	add(filepath.Join(user, "snap"), "chromium,firefox,brave,opera,vivaldi")
	add(filepath.Join(user, ".var/app"), "org.chromium.Chromium,com.google.Chrome,org.mozilla.firefox,com.brave.Browser,com.microsoft.Edge")
	return folders
}
