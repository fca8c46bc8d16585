package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestPublishSendsOnlyWhatIsCommittedAndIndexed(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	const keyBody = "MIIEvQwalrusZq7Xw0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKjMzEfY"
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + keyBody + "\n-----END PRIVATE KEY-----"
	c.commit("shop", map[string]string{
		"src/retry.go": retrySource, "src/old.go": "package shop // heron\n",
		"src/tls.go": "package shop\n\nconst key = `" + key + "`\n",
		".env":       "PASSWORD=narwhal\n", "server.pem": key, "id_rsa": key,
		".lodeignore": "private/\n", "private/plan.md": "wombat\n",
		"src/.gitignore": "made.go\n",
		"late.md":        "ocelot\n",
	})
	testenv.Write(t, filepath.Join(c.dir, "shop"), map[string]string{
		".lodeignore": "private/\nlate.md\n", "src/retry.go": retrySource + "// lemur\n", "src/staged.go": "package shop // tapir\n", "new.md": "gecko\n",
		"src/made.go": "package shop // quokka\n",
	})
	testenv.Git(t, filepath.Join(c.dir, "shop"), "add", "src/staged.go")

	c.has(c.lode(0, "shop/src", "index", "--publish", c.remote), "Published team/shop at ")
	c.has(c.traffic(), "waits longer after each failed attempt", "heron", "!walrus", "!narwhal", "!wombat", "!ocelot", "!lemur", "!tapir", "!gecko", "!quokka")

	// A bare clone goes by the rules that are committed.
	testenv.Git(t, c.dir, "clone", "--quiet", "--bare", "shop", "copy.git")
	c.has(c.lode(0, "copy.git", "index", "--publish", c.remote, "--repo-name", "team/copy"), "Published team/copy at ")
	c.has(c.traffic(), "waits longer after each failed attempt", "!walrus", "!narwhal", "!wombat")

	testenv.Git(t, filepath.Join(c.dir, "shop"), "rm", "--quiet", "src/old.go")
	testenv.Git(t, filepath.Join(c.dir, "shop"), "commit", "--quiet", "--message=more")
	id := testenv.Git(t, filepath.Join(c.dir, "shop"), "rev-parse", "HEAD")
	c.has(c.lode(0, "shop", "index", "--publish", c.remote, "--json"), `"name":"team/shop","commit":"`+id, `"sent_files":1,"removed_files":1,"superseded":false`)
	c.has(c.traffic(), "tapir", "!waits longer")

	c.has(c.lode(0, ".", "remote", "list", "--remote", c.remote), "team/copy", "team/shop   "+id[:7])
	c.has(c.lode(0, ".", "remote", "remove", "team/copy", "--remote", c.remote), "Removed team/copy")
	c.has(c.lode(2, ".", "remote", "remove", "team/other", "--remote", c.remote), "team/other is not published")
	c.has(c.lode(0, ".", "remote", "list", "--json", "--remote", c.remote), `{"repositories":[{"name":"team/shop","commit":"`+id, "!team/copy")
}

func TestAKilledPublisherLeavesTheOldCommit(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	old := c.publishLedger()
	id := c.commit("ledger", map[string]string{"pay/settle.go": strings.ReplaceAll(ledgerSource, "* 2", "* 3"), "pay/refund.go": "package ledger // refund an invoice\n"})
	testenv.Write(t, c.dir, map[string]string{"desk/a.txt": "nothing\n"})
	found := func() string { return c.lode(0, "desk", "context", "--remote", c.remote, "invoice") }

	// It dies as it sends its files, and again once they are searchable.
	for _, last := range []string{"/_bulk", "/_refresh"} {
		cmd, reached, killed := c.command("ledger", "index", "--publish", c.remote), make(chan struct{}, 1), make(chan struct{})
		c.intercept(func(r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, last) && len(reached) == 0 {
				reached <- struct{}{}
				<-killed
			}
			return true
		})
		(&victim{T: t}).kill(cmd, func() bool { return len(reached) > 0 })
		close(killed)
		c.intercept(nil)
		c.has(found(), old, "invoice * 2", "!invoice * 3", "!refund")
	}
	c.lode(0, "ledger", "index", "--publish", c.remote)
	c.has(found(), "team/ledger@"+id[:7]+":pay/refund.go", "invoice * 3", "!invoice * 2", "!"+old)
}

func TestSearchAcrossRepositories(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "LODE_EMBEDDER=default", "LODE_MODEL_DIR="+testenv.ModelDir(t))
	ledger := c.publishLedger()
	ledgerCommit := testenv.Git(t, filepath.Join(c.dir, "ledger"), "rev-parse", "HEAD")
	id := c.commit("shop", map[string]string{"src/retry.go": retrySource, "src/gone.go": "package shop // a failed attempt\n", "docs/retry.md": "Wait after a failed attempt.\n"})
	c.lode(0, "shop", "index", "--publish", c.remote)
	shop := "team/shop@" + id[:7] + ":"
	testenv.Write(t, c.dir, map[string]string{"shop/src/retry.go": strings.ReplaceAll(retrySource, "1 << attempt", "2 << attempt"), "shop/.lode/config.toml": "remote = '" + c.remote + "'\n"})
	if err := os.Remove(filepath.Join(c.dir, "shop/src/gone.go")); err != nil {
		t.Fatal(err)
	}
	const query = "wait after a failed attempt"

	c.traffic()
	c.has(c.lode(0, "shop", "search", "-l", query), "ignored remote", "!"+ledger)
	if sent := c.traffic(); sent != "" {
		t.Errorf("a project that is not trusted had this sent: %s", sent)
	}
	c.lode(0, "shop", "trust")

	// The folder's files stand in for their published copies, and only for those.
	c.has(c.lode(0, "shop", "context", query), "## src/retry.go", "2 << attempt", "## "+ledger, "!"+shop, "!gone.go")
	c.has(c.lode(0, "shop/src", "search", "-l", query), "retry.go\n", shop+"docs/retry.md", "!"+shop+"src")
	c.has(c.lode(0, "shop", "search", "--json", query), `{"repo":"team/ledger","commit":"`+ledgerCommit+`","path":"pay/settle.go"`, `{"repo":"team/shop","path":"src/retry.go"`)
	c.has(c.lode(0, "shop", "context", "--json", query), `{"repo":"team/ledger","commit":"`+ledgerCommit+`","path":"pay/settle.go"`)
	c.has(c.lode(0, "shop", "search", "-l", "--like", ledger+":4"), "src/retry.go")

	for _, repo := range []string{"team/l*", "ledger", "!.", "team/ledger@" + ledgerCommit[:7]} {
		c.has(c.lode(0, "shop", "search", "--repo", repo, query), ledger, "!retry")
	}
	c.has(c.lode(0, "shop", "search", "--repo", ".", query), "src/retry.go", "!ledger")
	c.has(c.lode(2, "shop", "search", "--repo", "nobody", query), "matches nobody")
	c.has(c.lode(0, "shop", "search", "--remote", "off", "--json", query), `!"repo"`)

	c.has(c.lode(1, "shop", "doctor"), "2 published at "+c.remote)

	// The home folder is not indexed, and need not be.
	testenv.Write(t, c.dir, map[string]string{"house/notes.md": query})
	c.env = append(c.env, "HOME="+filepath.Join(c.dir, "house"), "LODE_REMOTE="+c.remote)
	c.has(c.lode(0, "house", "search", "-l", query), ledger, shop+"src/gone.go", "!notes.md")
	c.has(c.lode(2, "house", "search", "--repo", ".", query), "--force")

	// A measurement is of the published copy, which still has the file.
	testenv.Write(t, c.dir, map[string]string{"set.jsonl": `{"query": "failed attempt", "relevant": ["gone.go"]}`})
	measure := []string{"eval", "retrieval", "--mode", "hybrid", "--json", filepath.Join(c.dir, "set.jsonl")}
	c.has(c.lode(0, "shop/src", measure...), `"recall@5":1,`)
	c.has(c.lode(0, "shop/src", append(measure, "--remote", "off")...), `"recall@5":0,`)
	c.has(c.lode(2, "shop/src", append(measure, "--repo-name", "team/other")...), "team/other is not published", "--remote off")
}

func TestARemoteThatCannotServe(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	dead := "http://" + must[string](t)(modeltest.DeadAddress())
	c.commit("shop", map[string]string{"retry.go": retrySource})
	testenv.Write(t, c.dir, map[string]string{"empty/.env": "A=b\n"})

	c.has(c.lode(0, "shop", "search", "-l", "--remote", dead, "backoff"), "retry.go\nlode: searching only this folder; "+dead+" is unavailable")
	c.has(c.lode(1, "shop", "search", "--remote", dead, "--repo", "ledger", "backoff"), dead+" is unavailable")
	c.has(c.lode(1, "empty", "search", "--remote", dead, "backoff"), dead+" is unavailable")
	c.has(c.lode(1, "shop", "index", "--publish", dead), dead+" is unavailable")
	c.has(c.lode(1, "shop", "remote", "list", "--remote", dead), dead+" is unavailable")

	c.has(c.lode(2, "shop", "remote", "list"), "no remote is set")
	c.has(c.lode(2, "shop", "search", "--repo", "ledger", "backoff"), "only with a remote")
	c.has(c.lode(2, "shop", "search", "--like", "team/ledger@1234567:a.go:1"), "only with a remote")
	c.has(c.lode(2, "shop", "search", "--remote", "localhost:9200", "backoff"), "https://HOST:9200")
	c.has(c.lode(2, "shop", "search", "--remote", strings.Replace(dead, "//", "//me:walrus@", 1), "backoff"), "LODE_REMOTE_PASSWORD", "!walrus")
	c.has(c.lode(2, "empty", "index", "--publish", dead), "only a git repository")
	c.has(c.lode(2, "shop", "index", "--publish", dead, "--commit", "v9"), `none called "v9"`)
	c.has(c.lode(2, "shop", "index", "--publish", c.remote, "--repo-name", "a b"), `bad repository name "a b"`)

	c.lode(0, "shop", "index", "--publish", c.remote)
	c.env = append(c.env, "LODE_EMBEDDER=default", "LODE_MODEL_DIR="+testenv.ModelDir(t), "LODE_REMOTE="+c.remote)
	c.has(c.lode(1, "shop", "index", "--publish", c.remote), "made with the embedder none")
	c.has(c.lode(1, "shop", "search", "backoff"), "made with the embedder none")
	c.has(c.lode(1, "shop", "doctor"), "FAIL  remote", "embedder none")

	plain := testenv.PlainOpenSearch(t)
	c.env = append(c.env, "LODE_REMOTE="+plain)
	c.has(c.lode(1, "shop", "index", "--publish", plain), "lacks the k-NN plugin")
	c.has(c.lode(1, "shop", "search", "backoff"), "lacks the k-NN plugin")
	c.has(c.lode(1, "shop", "doctor"), "lacks the k-NN plugin")
}
