package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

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
