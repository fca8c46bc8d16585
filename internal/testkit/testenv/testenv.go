// Package testenv gives tests the real parts that they share.
package testenv

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv" // for every test that uses this package

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/ml/hub"
)

// Need skips the test for want of a part, or in CI fails it.
func Need(t testing.TB, part string, problem error) {
	t.Helper()
	if problem != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", part, problem)
	} else if problem != nil {
		t.Skipf("needs %s: %v", part, problem)
	}
}

// Slow skips the test under -short.
func Slow(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: " + why)
	}
}

// Embedder returns the default embedder, downloading it into the user's model folder if need be.
func Embedder(t testing.TB) embed.Embedder {
	t.Helper()
	e, err := embed.Open(context.Background(), embed.Default, embed.Options{Insist: true})
	Need(t, "the default embedder's weights", err)
	return e
}

// ModelDir returns a value for LODE_MODEL_DIR under which the default embedder is ready.
func ModelDir(t testing.TB) string {
	t.Helper()
	Embedder(t)
	dir, err := hub.Model{}.Dir()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Write creates files, given by their paths below dir.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// The global settings are a path that cannot exist: run by root, git config would replace /dev/null itself.
var plainGit = []string{"GIT_CONFIG_GLOBAL=/dev/null/config", "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME=/dev/null"}

// ForgetGitSettings keeps the user's settings and excludes from the git that lode runs.
func ForgetGitSettings(t testing.TB) {
	for _, variable := range plainGit {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Git runs git in dir without the user's settings, and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"}, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), plainGit...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// RunAsNewUser runs a package's tests and examples with a data folder
// of their own, and with no embedder to download. It is for TestMain.
func RunAsNewUser(m *testing.M) {
	dir, err := os.MkdirTemp("", "lode-user")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for name, value := range map[string]string{"LODE_HOME": filepath.Join(dir, "home"), "LODE_INDEX_DIR": filepath.Join(dir, "index"), "LODE_EMBEDDER": "none"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}
