package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// LanguageServer is [Need] for a program that .ci/run provides or the PATH has. It gives the folder that holds it.
func LanguageServer(t testing.TB, program string) string {
	t.Helper()
	Slow(t, "it starts a language server")
	if gopls := os.Getenv("LODE_TEST_GOPLS"); program == "gopls" && gopls != "" {
		program = gopls
	} else if modules := os.Getenv("LODE_TEST_NODE_MODULES"); program != "gopls" && modules != "" {
		program = filepath.Join(modules, ".bin", program)
	}
	found, err := exec.LookPath(program)
	Need(t, program, err)
	return filepath.Dir(found)
}
