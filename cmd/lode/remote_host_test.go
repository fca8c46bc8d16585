package main

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

const ledgerSource = "package ledger\n\n// Settle pays an invoice, and waits after a failed attempt.\nfunc Settle(invoice int) int {\n\treturn invoice * 2\n}\n"

// company has indexes of its own on a real cluster, which it reaches through a proxy that keeps what is sent.
type company struct {
	*testing.T
	dir, remote string
	env         []string

	mu     sync.Mutex
	sent   bytes.Buffer
	onPost func(r *http.Request) (pass bool)
}

func newCompany(t *testing.T, env ...string) *company {
	node, name := testenv.OpenSearch(t)
	c := &company{T: t, dir: t.TempDir()}
	c.env = append(append(agentEnv(t, c.dir), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LODE_EMBEDDER=none"), env...)
	target := must[*url.URL](t)(url.Parse(node))
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(io.Discard, "", 0)}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the sender may have been killed
		r.Body = io.NopCloser(bytes.NewReader(body))
		if c.record(r, body) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	c.remote = proxy.URL + "/" + name
	return c
}

// record keeps a request, with the files in it inflated.
func (c *company) record(r *http.Request, body []byte) (pass bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent.WriteString(r.URL.String() + " " + r.Header.Get("Authorization") + "\n")
	c.sent.Write(body)
	for line := range bytes.Lines(body) {
		var doc struct{ Content []byte }
		if json.Unmarshal(line, &doc) == nil && doc.Content != nil {
			if _, err := c.sent.ReadFrom(flate.NewReader(bytes.NewReader(doc.Content))); err != nil {
				c.Errorf("a file cannot be inflated: %v", err)
			}
		}
	}
	return c.onPost == nil || r.Method != http.MethodPost || c.onPost(r)
}

// traffic is what was sent since the last call, in lower case as terms are.
func (c *company) traffic() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.sent.Reset()
	return strings.ToLower(c.sent.String())
}

func (c *company) intercept(onPost func(*http.Request) (pass bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onPost = onPost
}

// commit adds files to the repository team/NAME, in the folder NAME.
func (c *company) commit(name string, files map[string]string) (id string) {
	dir := filepath.Join(c.dir, name)
	testenv.Write(c, dir, files)
	testenv.Git(c, dir, "init", "--quiet")
	testenv.Git(c, dir, "config", "remote.origin.url", "git@example.invalid:team/"+name+".git")
	testenv.Git(c, dir, "add", "--all", "--force")
	testenv.Git(c, dir, "commit", "--quiet", "--message=work")
	return testenv.Git(c, dir, "rev-parse", "HEAD")
}

// publishLedger gives the place of the one file of a repository, team/ledger.
func (c *company) publishLedger() (place string) {
	id := c.commit("ledger", map[string]string{"pay/settle.go": ledgerSource})
	c.lode(0, "ledger", "index", "--publish", c.remote)
	return "team/ledger@" + id[:7] + ":pay/settle.go"
}

func (c *company) command(folder string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.Context(), "lode", args...)
	cmd.Dir, cmd.Env = filepath.Join(c.dir, folder), c.env
	return cmd
}

// lode wants an exit code, and returns standard output and then standard error.
func (c *company) lode(exit int, folder string, args ...string) string {
	c.Helper()
	var stderr strings.Builder
	cmd := c.command(folder, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if exitCodeOf(err) != exit {
		c.Fatalf("lode %q: want exit %d, got %v\n%s%s", args, exit, err, out, &stderr)
	}
	return string(out) + stderr.String()
}

// has wants each phrase in text, or its absence if it begins with !.
func (c *company) has(text string, phrases ...string) {
	c.Helper()
	for _, phrase := range phrases {
		if wanted, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, wanted) == unwanted {
			c.Errorf("want %q in:\n%.3000s", phrase, text)
		}
	}
}
