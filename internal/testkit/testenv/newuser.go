package testenv

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// RunAsNewUser runs a package's tests and examples without the user's settings,
// data or tracing, and with no embedder to download. It is for TestMain.
func RunAsNewUser(m *testing.M) {
	dir, err := os.MkdirTemp("", "lode-user")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "LODE_") || strings.HasPrefix(name, "OTEL_") || strings.HasSuffix(name, "_API_KEY") {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
	for name, value := range map[string]string{"LODE_HOME": filepath.Join(dir, "home"), "LODE_INDEX_DIR": filepath.Join(dir, "index"), "LODE_EMBEDDER": "none"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}
