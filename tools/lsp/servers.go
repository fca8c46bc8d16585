package lsp

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// server is a row of the table: how to start a language server, and how to get a file's errors from it.
type server struct {
	program   string
	args      []string
	languages map[string]string // the protocol's name for each, by extension
	options   object            // its initializationOptions
	// setup are globs for what describes the build or changes with its dependencies. A server starts anew if one changes.
	setup      string
	needsSetup bool // without any of it, the server would guess, and find errors that are none
	// errors asks about an open file. A server's own pushes do not say when they are complete, so each has its way.
	errors func(c *client, ctx context.Context, uri string) ([]diagnostic, error)
}

type object = map[string]any

var servers = []*server{
	{
		program: "gopls", languages: map[string]string{".go": "go"}, errors: (*client).pushed,
		setup: "go.sum go.work.sum vendor/modules.txt",
		// It type-checks a changed file's package at once. After this delay it would analyse the whole workspace.
		options: object{"diagnosticsDelay": "24h"},
	},
	{
		program: "pyright-langserver", args: []string{"--stdio"}, errors: (*client).pulled,
		languages: map[string]string{".py": "python", ".pyi": "python"},
		setup:     ".venv/lib/*/site-packages $VIRTUAL_ENV/lib/*/site-packages $CONDA_PREFIX/lib/*/site-packages",
	},
	{
		program: "typescript-language-server", args: []string{"--stdio"}, errors: (*client).fromTSServer,
		languages: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		// Its own watch on node_modules lags behind an install. These are what npm, pnpm, Yarn and Bun write at one.
		setup:   "node_modules/.package-lock.json node_modules/.modules.yaml node_modules/.yarn-* bun.lock*",
		options: object{"disableAutomaticTypingAcquisition": true, "tsserver": object{"useSyntaxServer": "never"}},
	},
	{
		program: "rust-analyzer", languages: map[string]string{".rs": "rust"}, errors: (*client).pulledOnceLoaded,
		setup: "Cargo.lock",
		// It counts an unresolved name among the experimental errors.
		options: object{"checkOnSave": false, "diagnostics": object{"experimental": object{"enable": true}}},
	},
	{
		program: "clangd", args: []string{"--background-index=false", "--clang-tidy=false", "--use-dirty-headers", "--pch-storage=memory", "--log=error"},
		errors: (*client).pushed, needsSetup: true, setup: "compile_commands.json build/compile_commands.json compile_flags.txt .clangd",
		languages: map[string]string{
			".c": "c", ".h": "cpp", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp",
		},
	},
}

// serverFor is nil for a file of no known language.
func serverFor(file string) *server {
	for _, s := range servers {
		if s.reads(file) {
			return s
		}
	}
	return nil
}

func (s *server) reads(file string) bool { return s.languages[path.Ext(file)] != "" }

// find gives the program's path, or nothing. The project's own copy comes first.
func (s *server) find(root string) string {
	for _, dir := range []string{filepath.Join(root, "node_modules/.bin"), filepath.Join(root, ".venv/bin"), ""} {
		if found, err := exec.LookPath(filepath.Join(dir, s.program)); err == nil {
			return found
		}
	}
	return ""
}

// setupStamp changes when the server's setup does. It is empty if the project has none.
func (s *server) setupStamp(root string) (stamp string) {
	for pattern := range strings.FieldsSeq(s.setup) {
		top, pattern := root, os.ExpandEnv(pattern)
		if filepath.IsAbs(pattern) {
			top = "/"
		}
		tree := os.DirFS(top)
		names, _ := fs.Glob(tree, strings.TrimPrefix(pattern, "/")) // a malformed one matches nothing
		for _, name := range names {
			if info, err := fs.Stat(tree, name); err == nil {
				stamp += fmt.Sprint(name, info.ModTime().UnixNano())
			}
		}
	}
	return stamp
}

// usable is find for a server that has what it needs.
func (s *server) usable(root string) string {
	if s.needsSetup && s.setupStamp(root) == "" {
		return ""
	}
	return s.find(root)
}

// Installed names the servers that the project at root has, and those that it lacks. It starts none.
func Installed(root string) (found, missing []string) {
	for _, s := range servers {
		if s.find(root) != "" {
			found = append(found, s.program)
		} else {
			missing = append(missing, s.program)
		}
	}
	return found, missing
}
