package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestSeveralRootsGiveTheTeamsResultsOnce(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	ledger := c.publishLedger()
	s := newServed(t)
	for _, name := range []string{"one", "two"} {
		c.commit(name, map[string]string{name + ".go": retrySource + "// " + name + "\n"})
		c.lode(0, name, "index", "--publish", c.remote)
		s.client.AddRoots(&mcp.Root{URI: "file://" + filepath.Join(c.dir, name)}) //nolint:staticcheck // clients still send roots
	}
	s.env = []string{"LODE_REMOTE=" + c.remote, "LODE_EMBEDDER=none"}
	s.start()
	for tool, arguments := range map[string]string{"search": `{"query":"failed attempt"}`, "context": `{"task":"failed attempt"}`} {
		if text := s.gives(tool, arguments, "one.go:", "two.go:", "!team/one@", "!team/two@"); strings.Count(text, ledger) != 1 {
			t.Errorf("%s does not give %s once:\n%s", tool, ledger, text)
		}
	}
	s.gives("search", `{"query":"failed attempt","repo":"two"}`, "two.go:", "!one.go", "!team/two@", "!ledger")
	s.gives("search", `{"query":"failed attempt","repo":"ledger"}`, ledger, "!one.go", "!two.go")
	s.gives("search", `{"query":"failed attempt","root":"two"}`, "two.go:", "team/one@", ledger)
}
