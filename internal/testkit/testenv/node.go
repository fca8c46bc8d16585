package testenv

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

// NodeModules returns the node_modules folder that holds the packages of .ci/node-tools/package.json.
func NodeModules(t testing.TB) string {
	t.Helper()
	const part = "the npm packages that .ci/node installs"
	dir := os.Getenv("LODE_TEST_NODE_MODULES")
	if dir == "" {
		Need(t, part, errors.New("LODE_TEST_NODE_MODULES is not set: run .ci/node go test"))
	}
	_, err := os.Stat(dir)
	Need(t, part, err)
	_, err = exec.LookPath("node")
	Need(t, "Node.js", err)
	return dir
}
