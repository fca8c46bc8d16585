package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode/lode/agent/afteredit"
	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools/lsp"
	"github.com/lode/lode/tools/shell"
)

// afterEdit is what follows the edits of a conversation.
type afterEdit struct {
	hooks   []config.Hook
	servers *lsp.Servers // nil if none may run
}

func (a *afterEdit) hasHook(path string) bool {
	return slices.ContainsFunc(a.hooks, func(h config.Hook) bool { return h.Matches(path) })
}

func (c *Conversation) checks(l *loop.Loop, changes *checkpoint.Task) *afteredit.Checks {
	return &afteredit.Checks{Loop: l, Workspace: c.workspace, Changes: changes, Hooks: c.afterEdit.hooks, Servers: c.afterEdit.servers}
}

// WhyNoLanguageServers is empty if they may start, by the setting and in a sandbox of that name.
func WhyNoLanguageServers(setting, confinement string) string {
	switch {
	case setting == "off":
		return "language_servers is off"
	case confinement == "docker" || confinement == "podman":
		return "they do not run in a container"
	case confinement == "none" && setting != "always":
		return `there is no sandbox, and they can run the project's code; language_servers = "always" allows that`
	}
	return ""
}

// openAfterEdit starts nothing yet. The servers' caches go below records.
func (c *Conversation) openAfterEdit(runner shell.Runner, records string) {
	settings, rules := c.options.Settings, c.options.Rules
	if settings == nil || rules.ReadOnly || !rules.offers("edit") && !rules.offers("write") {
		return
	}
	if c.unconfined && settings.Hooks != nil {
		c.notify("hooks do not run, as there is no sandbox; --sandbox none runs them with all your rights")
	} else {
		c.afterEdit.hooks = settings.Hooks
	}
	if WhyNoLanguageServers(settings.LanguageServers, c.confinement) != "" {
		return
	}
	root := c.workspace.RealRoot()
	cache := filepath.Join(records, "cache", "language-servers", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	c.afterEdit.servers = lsp.New(lsp.Config{
		Root: root, List: c.Project.Index.Entries, Notify: c.notify,
		Start: func(ctx context.Context, command []string) (*shell.Process, error) {
			if err := useCache(cache); err != nil {
				return nil, err
			}
			args := append([]string{cache}, command...)
			return shell.Start(ctx, runner, shell.Command{Line: serverLine, Args: args, Dir: root, ReadOnly: true, Cache: cache})
		},
	})
	c.onClose(c.afterEdit.servers.Close)
}

// serverLine sends all that a server and its compilers write to the folder $1, and runs the other arguments.
// It finds the project's Python first, which has the packages.
const serverLine = `export TMPDIR="$1/tmp" GOTMPDIR="$1/tmp" GOCACHE="$1/go" GOPLSCACHE="$1/gopls" CARGO_TARGET_DIR="$1/cargo"
PATH=$PWD/.venv/bin:$PATH; shift; exec "$@"`

// useCache makes a project's cache, and clears out the caches and temporary files that have long been unused.
func useCache(dir string) error {
	temporary := filepath.Join(dir, "tmp")
	if err := os.MkdirAll(temporary, 0o700); err != nil {
		return err
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst, it is built again
	removeOlder(filepath.Dir(dir), ".", 30*24*time.Hour)
	removeOlder(dir, "tmp", 24*time.Hour)
	return nil
}

// removeOlder follows no link out of top, where a server may have put one. What it cannot remove waits for the next time.
func removeOlder(top, dir string, age time.Duration) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = root.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
