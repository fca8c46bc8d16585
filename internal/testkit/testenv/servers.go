package testenv

import (
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// NodeModules returns the node_modules folder that holds the packages of .ci/node-tools/package.json.
func NodeModules(t testing.TB) string {
	t.Helper()
	Slow(t, "it runs Node.js")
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

// SDKSchemas returns the folder in which .ci/sdks has put the request types of the providers' SDKs.
func SDKSchemas(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("LODE_TEST_SDKS")
	if dir == "" {
		Need(t, "the providers' SDKs", errors.New("LODE_TEST_SDKS is not set: run .ci/sdks go test"))
	}
	return filepath.Join(dir, "schemas")
}

// OpenSearch returns the address of a node that `.ci/opensearch` started, with
// a name for indexes of the test's own, which are deleted after it.
func OpenSearch(t testing.TB) (node, name string) {
	t.Helper()
	node, name = openSearchIn(t, "LODE_TEST_OPENSEARCH"), "test"+strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		req, _ := http.NewRequest(http.MethodDelete, node+"/"+name+"-*", nil) // the address is valid
		if res, err := http.DefaultClient.Do(req); err == nil {
			res.Body.Close()
		}
	})
	return node, name
}

// PlainOpenSearch returns the address of a node without the k-NN plugin.
func PlainOpenSearch(t testing.TB) string {
	t.Helper()
	return openSearchIn(t, "LODE_TEST_OPENSEARCH_PLAIN")
}

func openSearchIn(t testing.TB, variable string) string {
	t.Helper()
	node, _, _ := strings.Cut(os.Getenv(variable), ",")
	if node == "" {
		Need(t, "OpenSearch", errors.New(variable+" is not set; run the tests under .ci/opensearch"))
	}
	return node
}
