package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/githubtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func (s *served) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.project, name))
	return string(content)
}

func TestServedFileTools(t *testing.T) {
	s := newServed(t)
	testenv.Write(t, s.dir, map[string]string{"outside.txt": "private", "project/notes.txt": "one\n"})
	s.must(os.Symlink("../outside.txt", filepath.Join(s.project, "link")))
	s.start("--tools", "read,grep,find,edit,write,bash", "--sandbox", "none")
	s.offers("bash+writes+destroys+reaches context edit+writes+destroys find grep job+writes+destroys outline read search symbol write+writes+destroys")

	s.refuses("read", `{"path": ".env"}`, "may hold secrets", "!walrus")
	s.refuses("read", `{"path": "link"}`, "outside the project")
	s.refuses("write", `{"path": ".mcp.json", "content": "{}"}`, "only the user")
	s.refuses("bash", `{"command": "rm -rf ."}`, "nothing was done")
	s.refuses("bash", `{"command": "echo no; exit 3"}`, "no\n[exit 3]")
	s.gives("grep", `{"pattern": "walrus|Backoff"}`, "retry.go", "!PASSWORD")
	s.gives("find", `{"pattern": "*.go"}`, "retry.go")

	const replace = `{"path": "notes.txt", "content": "three\n"}`
	s.refuses("write", replace, "you have not read it")
	s.gives("read", `{"path": "notes.txt"}`, "one")
	s.gives("read", `{"path": "notes.txt"}`, "one")
	testenv.Write(t, s.project, map[string]string{"notes.txt": "two\n"})
	s.refuses("write", replace, "has changed since")
	s.gives("read", `{"path": "notes.txt"}`, "two")
	s.gives("write", replace, "Replaced")
	s.gives("edit", `{"path": "retry.go", "old_text": "1 << attempt", "new_text": "badger"}`)
	s.gives("bash", `{"command": "echo made > made.txt"}`)
	s.gives("search", `{"query": "badger"}`, "retry.go")

	s.lode("undo")
	if s.file("retry.go") != retrySource || s.file("notes.txt") != "two\n" || s.file("made.txt") != "" {
		t.Errorf("after undo: %q, %q, %q", s.file("retry.go"), s.file("notes.txt"), s.file("made.txt"))
	}
	s.gives("write", `{"path": "later.txt", "content": "x"}`)
	if s.lode("undo"); s.file("later.txt") != "" {
		t.Error("a change after an undo was not taken back by the next")
	}
	inOrder(t, s.file("../home/audit.jsonl"), `"effect":"secret","subject":".env"`, `"effect":"change","subject":"retry.go"`,
		`"effect":"command","subject":"echo made`, `"tool":"search","effect":"look","subject":"badger"`)
	if log := s.file("../home/audit.jsonl"); !strings.Contains(log, "made.txt") || !strings.Contains(log, `"by":"mcp"`) {
		t.Errorf("the audit log is\n%s", log)
	}
}

func TestServedCommandsStayInTheSandbox(t *testing.T) {
	needBubblewrap(t)
	s := newServed(t)
	testenv.Write(t, s.dir, map[string]string{"home/private.txt": "walrus"})
	s.env = []string{"OPENAI_API_KEY=walrus", "GH_TOKEN=walrus"}
	s.start("--tools", "bash")
	s.refuses("bash", `{"command": "echo key=$OPENAI_API_KEY$GH_TOKEN; cat ../home/private.txt"}`, "key=\n", "!walrus")
	s.refuses("bash", `{"command": "mkdir -p .lode && echo x > .lode/config.toml"}`, "Read-only", "!unsandboxed")
	s.refuses("bash", `{"command": "true", "unsandboxed": true}`, `no argument "unsandboxed"`)
}

func TestServedCommandsEnd(t *testing.T) {
	s := newServed(t).start("--tools", "bash", "--sandbox", "none", "--command-timeout", "300ms")
	s.refuses("bash", `{"command": "sleep 60"}`, "Timed out after 300ms")

	s.start("--tools", "bash", "--sandbox", "none")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for s.file("began") == "" && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if _, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: "bash", Arguments: map[string]string{"command": "echo x > began; sleep 100"}}); err == nil {
		t.Error("the call was not cancelled")
	}
	s.gives("bash", `{"command": "echo next"}`, "next") // which waits for the one before
}

func TestServedGitHubTools(t *testing.T) {
	hub := githubtest.Serve(t)
	repo := hub.Add("shop/till", map[string]string{"a.txt": "one\n"})
	repo.Issues[7] = &githubtest.Issue{Title: "Totals are wrong", Comments: []githubtest.Comment{{Author: githubtest.Login, Body: "Only with discounts"}}}
	s := newServed(t)
	s.must(os.RemoveAll(s.project))
	for _, command := range []string{"clone -q " + repo.Dir + " project", "-C project remote set-url origin " + hub.URL + "/shop/till.git", "-C project switch -qc fix", "-C project commit --allow-empty -qm Fix"} {
		testenv.Git(t, s.dir, strings.Fields(command)...)
	}
	hub.Settle()
	s.env = []string{"GITHUB_API_URL=" + hub.API, "GH_TOKEN=" + githubtest.Token}
	s.start("--tools", "issue_read,pr_create").offers("context issue_read+reaches outline pr_create+writes+reaches search symbol")

	s.gives("issue_read", `{"issue": "7"}`, "Totals are wrong", "Only with discounts")
	s.gives("issue_read", `{"issue": 7}`, "Totals are wrong")
	inOrder(t, s.file("../home/audit.jsonl"), `"tool":"issue_read","effect":"reach","subject":"7"`)
	s.gives("pr_create", `{"title": "Fix totals", "body": "Tested.", "closes": 7}`, "Opened")
	hub.Settle()
	if len(repo.Pulls) != 1 || repo.Tip("fix") != testenv.Git(t, s.project, "rev-parse", "HEAD") {
		t.Errorf("pull requests: %v; the branch is at %q", repo.Pulls, repo.Tip("fix"))
	}
}

func TestServedResultsNameOnlyServedTools(t *testing.T) {
	s := newServed(t)
	long := func(name string, lines int) string {
		return "func " + name + "() {\n" + strings.Repeat("\tBackoff(100000000)\n", lines) + "}\n"
	}
	testenv.Write(t, s.project, map[string]string{"long.go": "package shop\n" + long("Middling", 160) + long("Endless", 2000)})
	s.start()
	s.gives("symbol", `{"name": "Middling"}`, "2\tfunc Middling", "163\t}", "!read")
	s.gives("symbol", `{"name": "Endless"}`, "164\tfunc Endless", "300\t\tBackoff", "It ends at line 2165.", "!read")
	s.gives("symbol", `{"name": "Backoff"}`, "more.]", "!grep")
	s.gives("search", `{"query": "zeppelin"}`, "Nothing found", "!grep")

	s.start("--tools", "read")
	s.gives("symbol", `{"name": "Endless"}`, "read one by its path")
	s.refuses("read", `{"path": "absent"}`, "does not exist", "!find")
	s.gives("read", `{"path": "long.go"}`, "Outline", "!grep")
	s.gives("read", `{"path": "."}`, "retry.go", "!find")
}

func TestAbsoluteGlobs(t *testing.T) {
	s := newServed(t)
	testenv.Write(t, s.project, map[string]string{"sub/retry.go": retrySource})
	link := filepath.Join(s.dir, "link")
	s.must(os.Symlink(s.project, link))
	s.start()
	search := func(query, glob string) string { return asJSON(map[string]string{"query": query, "glob": glob}) }
	s.gives("search", search("backoff", s.project+"/*.go"), "retry.go", "!sub/")
	s.gives("search", search("backoff", link+"/sub"), "sub/retry.go")
	s.gives("search", search("backoff", s.project), "sub/retry.go")
	s.gives("search", search("backoff", "!"+s.project+"/sub/**"), "retry.go", "!sub/")
	s.gives("search", search("backoff", s.dir+"/elsewhere/**"), "no indexed file in", "matches the glob")
	s.gives("search", search("zeppelin", "*.go"), "Try other words", "!glob")
	s.gives("context", `{"task": "backoff", "glob": "*.py"}`, "matches the glob *.py")
	for _, command := range []string{"search", "context"} {
		inOrder(t, s.lode(command, "backoff", "--glob", s.project+"/sub/*.go"), "sub/retry.go")
		out, _ := lodeAt(t, s.dir, command, "backoff", "--glob", "*.py").CombinedOutput() // it exits with 1
		inOrder(t, string(out), "matches the glob *.py")
	}
}
