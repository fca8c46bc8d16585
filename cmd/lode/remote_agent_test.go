package main

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
)

// work plays a task in the folder shop, one call a reply, and gives the first request and each call's result.
func (c *company) work(calls ...string) (first string, results []string) {
	c.Helper()
	var script []modeltest.Reply
	for _, call := range calls {
		tool, arguments, _ := strings.Cut(call, " ")
		script = append(script, modeltest.Use(tool, arguments))
	}
	model := modeltest.Serve(c.Cleanup, append(script, modeltest.Say("Done."))...)
	c.lode(0, "shop", "run", "--yes", "--no-test", "--sandbox", "none", "-m", "openai:scripted", "--base-url", model.URL, "wait after a failed attempt")
	for _, request := range model.Requests()[1:] {
		results = append(results, request.Last())
	}
	return string(model.Requests()[0].Body), results
}

func TestAgentAmongRepositories(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	ledger := c.publishLedger()
	origin, _, _ := strings.Cut(ledger, ":")
	c.commit("shop", map[string]string{"retry.go": retrySource})
	c.env = append(c.env, "LODE_REMOTE="+c.remote)

	c.traffic()
	first, _ := c.work()
	c.has(first, "## retry.go", "repo@commit:path", "!Settle")
	if sent := c.traffic(); sent != "" {
		t.Errorf("the first pack had this sent: %s", sent)
	}

	const refused = "is in a published repository"
	steps := [][]string{
		{`read {"path":"team/ledger:pay/settle.go","end_line":1}`, ledger + " (6 lines)", "package ledger"},
		{`search {"symbol":"Settle"}`, "No code of this project"},
		{`search {"symbol":"Settle","repo":"` + origin + `"}`, "## " + ledger, "invoice * 2"},
		{`edit {"path":"` + ledger + `","old_text":"2","new_text":"3"}`, refused},
		{`read {"path":"` + ledger + `","symbol":"Settle"}`, "shown earlier"},
		{`write {"path":"` + ledger + `","content":"x"}`, refused},
		{`search {"query":"failed attempt"}`, ledger, "retry.go"},
		{`grep {"pattern":"x","path":"` + ledger + `"}`, refused},
		{`search {"query":"failed attempt","repo":"."}`, "retry.go", "!ledger"},
		{`read {"path":"` + origin + `"}`, refused},
		{`search {"like":"` + ledger + `:4-6"}`, "retry.go"},
		{`read {"path":"team/shop@1234567:retry.go"}`, "the path is retry.go"},
		{`write {"path":"notes/12:30.md","content":"x"}`, "Created notes/12:30.md"},
		{`search {"query":"attempt","repo":"nobody"}`, "matches nobody", `With repo "."`},
		{`read {"path":"notes/12:30.md"}`, "notes/12:30.md (1 line)"},
	}
	var calls []string
	for _, step := range steps {
		calls = append(calls, step[0])
	}
	_, results := c.work(calls...)
	for i, step := range steps {
		c.has(results[i], step[1:]...)
	}
	if status := testenv.Git(t, filepath.Join(c.dir, "shop"), "status", "--short"); status != "?? notes/" {
		t.Errorf("the task left %q", status)
	}

	c.env = append(c.env, "LODE_REMOTE=http://"+must[string](t)(modeltest.DeadAddress()))
	_, results = c.work(`search {"query":"backoff"}`, `read {"path":"`+ledger+`"}`)
	c.has(results[0], "retry.go", tools.TeamIsDown)
	c.has(results[1], "is unavailable")
}

func TestRemoteCredentialsReachOnlyTheCluster(t *testing.T) {
	t.Parallel()
	const secret = "walrus-and-narwhal"
	c := newCompany(t)
	c.publishLedger()
	c.commit("shop", map[string]string{"retry.go": retrySource})
	env := slices.Concat(c.env, []string{"LODE_REMOTE=" + c.remote})
	for header, variables := range map[string][]string{
		"Bearer " + secret: {"LODE_REMOTE_TOKEN=" + secret},
		"Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret)): {"LODE_REMOTE_USER=me", "LODE_REMOTE_PASSWORD=" + secret},
	} {
		c.env = slices.Concat(env, variables)
		first, results := c.work(`search {"query":"invoice"}`, `bash {"command":"env | grep LODE_REMOTE"}`)
		c.has(c.traffic(), strings.ToLower(header))
		c.has(first+strings.Join(results, "\n"), "Settle", "LODE_REMOTE=", "!"+secret)
		c.has(c.lode(0, "shop", "config")+c.lode(1, "shop", "doctor"), c.remote, "!"+secret)
		err := filepath.WalkDir(filepath.Join(c.dir, "home"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				c.has(path+"\n"+string(must[[]byte](t)(os.ReadFile(path))), "!"+secret)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}

		// The audit log hides it even where a model has written it out.
		c.work(`bash {"command":"echo ` + secret + `"}`)
		c.has(string(must[[]byte](t)(os.ReadFile(filepath.Join(c.dir, "home/audit.jsonl")))), "echo [redacted]", "!"+secret)
		if err := os.RemoveAll(filepath.Join(c.dir, "home")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFrontEndsAmongRepositories(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	ledger, setting := c.publishLedger(), "LODE_REMOTE="+c.remote
	script := []modeltest.Reply{
		modeltest.Use("search", `{"query":"invoice"}`, "read", `{"path":"team/ledger:pay/settle.go"}`, "read", `{"path":"`+ledger+`","start_line":2}`),
		modeltest.Say("See " + ledger + ":4 and `" + ledger + "`, and greet.py:1."),
	}

	t.Run("mcp", func(t *testing.T) {
		s := newServed(t)
		s.env = []string{setting, "LODE_REMOTE_TOKEN=walrus-and-narwhal"}
		s.start("--tools", "read,write,bash", "--sandbox", "none")
		s.gives("search", `{"query":"failed attempt"}`, "retry.go:", ledger, "not on this machine")
		s.gives("search", `{"query":"failed attempt","repo":"."}`, "retry.go:", "!ledger", "!not on this machine")
		s.gives("search", `{"query":"narwhal","glob":"pay/**"}`, "Try other words")
		s.gives("context", `{"task":"invoice","repo":"ledger","glob":"pay/settle.go"}`, "## "+ledger, "invoice * 2")
		s.gives("read", `{"path":"`+ledger+`"}`, "invoice * 2")
		s.refuses("write", `{"path":"`+ledger+`","content":"x"}`, "is in a published repository")
		s.gives("bash", `{"command":"env | grep LODE_REMOTE"}`, setting, "!walrus")

		s.start("--remote", "http://"+must[string](t)(modeltest.DeadAddress()))
		s.gives("search", `{"query":"failed attempt"}`, "retry.go:", tools.TeamIsDown)
		s.gives("context", `{"task":"failed attempt"}`, "## retry.go:", tools.TeamIsDown)
	})
	t.Run("editor", func(t *testing.T) {
		d := newDesk(t, script...)
		d.env = append(d.env, setting)
		h := d.start()
		id := h.open(d.root).SessionId
		h.say(id, "who pays?", ended)
		(&company{T: t}).has(h.screen(id), "read completed: read "+ledger, "invoice * 2", "!/project/team")
	})
	t.Run("terminal", func(t *testing.T) {
		p := newChatProject(t, script...)
		s := p.start("chat", "--remote", c.remote)
		s.Send("who pays?", "\r")
		s.WaitFor(ledger + ":4")
		(&company{T: t}).has(s.Text(), "1 place", ledger+":2-")
	})
	t.Run("web", func(t *testing.T) {
		p := newChatProject(t, script...)
		p.env = append(p.env, setting)
		page := openWorkPage(t, p.serve())
		page.send("who pays?")
		page.awaitEnds(1)
		page.Eval(`document.querySelectorAll("details").forEach(card => card.open = true)`)
		page.Wait(`document.querySelectorAll(".place .published").length >= 1 && document.querySelector(".step-body .markup-code .m-number")`)
		links := page.Eval(`[...document.querySelectorAll(".feed button.link")].map(e => e.textContent).join(" ")`).(string)
		(&company{T: t}).has(links, "greet.py:1", "!ledger", "!settle")
		(&company{T: t}).has(page.Text(".place .published"), ledger+":")
	})
}
