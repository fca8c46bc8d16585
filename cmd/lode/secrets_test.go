package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/embedtest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// Every made-up secret has the word walrus, and nothing else does.
const (
	paymentKey = "sk_" + "live_walrus4eC39HqLyjWDarjtT1"
	billing    = "package shop\n\n// Charge bills a card.\nfunc Charge() {\n\tpay(\"" + paymentKey + "\", 1)\n\tlogin(\"walrus-tusk\")\n}\n"
	dotenv     = "DEBUG=true\nPORT=3000\nDB_HOST=localhost\nAPP_ENV=development\nDB_PASSWORD=walrus-tusk\nMAILER=walrus7k2q9x\n"
)

var maskPattern = regexp.MustCompile(`\[redacted:\w+\]`)

// secretive is a repository with secrets, and the binary at work in it.
type secretive struct {
	*served
	model atomic.Pointer[modeltest.Server] // its replies look at its requests
}

func newSecretive(t *testing.T, files map[string]string) *secretive {
	s := &secretive{served: newServed(t)}
	testenv.Write(t, s.project, map[string]string{".env": dotenv, "billing.go": billing})
	testenv.Write(t, s.project, files)
	testenv.Git(t, s.project, "init", "--quiet")
	s.commit()
	return s
}

func (s *secretive) commit() {
	testenv.Git(s.T, s.project, "add", "--all")
	testenv.Git(s.T, s.project, "commit", "--quiet", "--message=work")
}

// run gives lode a model with that script, and returns the requests. None may hold a secret.
func (s *secretive) run(args []string, script ...modeltest.Reply) []modeltest.Request {
	s.Helper()
	s.model.Store(modeltest.Serve(s.Cleanup, script...))
	cmd := lodeAt(s.T, s.dir, append(args, "--base-url", s.model.Load().URL)...)
	cmd.Env = append(append(cmd.Env, s.env...), "LODE_MODEL=openai:scripted")
	out, _ := cmd.CombinedOutput() // a refused edit may end the task in any status
	requests := s.model.Load().Requests()
	if len(requests) != len(script) {
		s.Fatalf("%d requests for %d replies:\n%s", len(requests), len(script), out)
	}
	for _, request := range requests {
		s.has(string(request.Body), "!walrus")
	}
	return requests
}

// has checks that text has each phrase, or lacks one that begins with !.
func (s *secretive) has(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if phrase, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == unwanted {
			s.Errorf("want %q (unwanted: %t) in\n%.3000q", phrase, unwanted, text)
		}
	}
}

func toolUse(name string, pairs ...string) modeltest.Reply {
	arguments := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i]] = pairs[i+1]
	}
	encoded, _ := json.Marshal(arguments)
	return modeltest.Use(name, string(encoded))
}

func TestGitShowsTheModelNoSecret(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, map[string]string{"old/.env": "RELAY=walrus0ld5\n"})
	s.must(os.RemoveAll(filepath.Join(s.project, "old")))
	testenv.Write(t, s.project, map[string]string{".env": strings.ReplaceAll(dotenv, "7k2q9x", "8newer")})
	s.commit()
	testenv.Write(t, s.project, map[string]string{".env": dotenv + "SMTP_PASS=walrus typed in\n"})

	requests := s.run([]string{"run", "--permission", "plan", "what changed?"}, toolUse("bash", "command", "git diff"), toolUse("bash", "command", "git show"),
		toolUse("bash", "command", "git log -p"), modeltest.Say("Settings."))
	s.has(requests[1].Last(), "+SMTP_PASS=[redacted:", " APP_ENV=development")
	s.has(requests[2].Last(), "-RELAY=[redacted:", "-MAILER=[redacted:", "+MAILER=[redacted:")
	s.has(requests[3].Last(), "+DEBUG=true\n+PORT=3000\n+DB_HOST=localhost\n", `pay("[redacted:`)
}

func TestTheFirstRequestHoldsNoSecret(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		".env.example": "STRIPE_KEY=your-key-here # to charge a card\n", "AGENTS.md": "Charge cards with " + paymentKey + "\n",
		"form.py": "def charge_card(request):\n    password = request.form[\"password\"]\n",
	}
	for _, name := range []string{".env~", ".env copy", "env.local", ".flaskenv", "prod.tfvars.json", ".mcp.json", "#.env#"} {
		files[name] = "charge a card: walrus\n"
	}
	s := newSecretive(t, files)
	requests := s.run([]string{"ask", "charge a card as @billing.go, @form.py and @.env.example do, with walrus-tusk"}, modeltest.Say("So."))
	s.has(requests[0].Last(), "STRIPE_KEY=your-key-here", `password = request.form["password"]`, `login("[redacted:`, "do, with [redacted:")
	s.has(s.lode("context", "--tokens", "100000", "charge a card"), "your-key-here", "!card: walrus")
	s.has(requests[0].Messages[0].Content, "Charge cards with [redacted:")
}

func TestNoKindOfRequestHoldsASecret(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, map[string]string{".gitignore": "local/\n", "local/.env": "TOKEN=walrus-ignored-1\n"})
	const failing = `cut -d= -f2 .env local/.env; test -e mended`
	requests := s.run([]string{"run", "--yes", "--remember", "--test-command", failing, "Always log in as walrus-tusk. Tidy up."},
		toolUse("read", "path", ".env"),
		toolUse("bash", "command", `printf 'API_TOKEN=wal%s\n' rus-made-now > .env.new; cut -d= -f2 .env.new`),
		toolUse("task", "kind", "explore", "prompt", "how is a card charged?"), toolUse("read", "path", "billing.go"), modeltest.Say("By pay."),
		modeltest.Say("Done."), toolUse("bash", "command", "touch mended; seq 900"), modeltest.Say("Mended."), modeltest.Say("[]"))
	s.has(requests[1].Last(), "DB_PASSWORD=[redacted:", "MAILER=[redacted:", "PORT=3000")
	s.has(requests[6].Last(), "true\n3000\nlocalhost\ndevelopment\n[redacted:")
	s.has(requests[8].Last(), "Always log in as [redacted:")

	// A request is made of the journal alone, so it begins as before even when the secrets' files are gone.
	s.must(os.Remove(filepath.Join(s.project, ".env")))
	before := requests[7].Messages
	after := s.run([]string{"run", "--yes", "--continue", "--test-command", failing, "thanks"}, modeltest.Say("Welcome."))[0].Messages
	if fmt.Sprint(after[:len(before)]) != fmt.Sprint(before) {
		t.Errorf("the conversation\n%v\nbecame\n%v", before, after)
	}
	journals, _ := filepath.Glob(filepath.Join(s.dir, "home/sessions/*.jsonl"))
	id := strings.TrimSuffix(filepath.Base(journals[0]), ".jsonl")
	s.run([]string{"sessions", "compact", id, "keep walrus-ignored-1"}, modeltest.Say("Done: logged in, and tidied up."))
}

func TestAMaskNeverReachesTheDisk(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, nil)
	requests := s.run([]string{"run", "--yes", "--no-test", "look"}, toolUse("read", "path", "billing.go"), toolUse("read", "path", ".env"), modeltest.Say("Seen."))
	key := maskPattern.FindString(requests[1].Last())
	masks := maskPattern.FindAllString(requests[2].Last(), -1)
	env := strings.NewReplacer("walrus-tusk", masks[0], "walrus7k2q9x", masks[1]).Replace(dotenv)

	// Another process takes the session up, and the masks still hold.
	requests = s.run([]string{"run", "--yes", "--no-test", "--continue", "change"},
		toolUse("edit", "path", "billing.go", "old_text", `pay("`+key+`", 1)`, "new_text", `pay("`+key+`", 2)`),
		toolUse("write", "path", ".env", "content", env+"WORKERS=2\n"),
		toolUse("write", "path", "copy.txt", "content", key),
		toolUse("edit", "path", "retry.go", "old_text", "Backoff(1)", "new_text", key),
		toolUse("bash", "command", "echo '"+key+"' > copy.txt"),
		toolUse("edit", "path", ".env", "old_text", masks[0], "new_text", "[REDACTED]"),
		toolUse("edit", "path", "billing.go", "old_text", key, "new_text", "[redacted:00000000]"),
		toolUse("write", "path", "log.go", "content", "package shop\n\nconst hidden = \"[redacted]\"\n"),
		modeltest.Say("Done."))
	for i, want := range []string{"Edited", "Replaced", "copy.txt does not hold", "retry.go does not hold", "nothing was run", "whole mask", "does not hold", "Created"} {
		s.has(requests[i+1].Last(), want)
	}
	for name, want := range map[string]string{
		"billing.go": strings.Replace(billing, ", 1)", ", 2)", 1), ".env": dotenv + "WORKERS=2\n", "copy.txt": "", "retry.go": retrySource,
	} {
		if got := s.file(name); got != want {
			t.Errorf("%s reads %q, want %q", name, got, want)
		}
	}
}

func TestAKeyThatTheUserTypesCanBeUsed(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, nil)
	const typed = "gh" + "p_walrus0123456789abcdefABCDEF"
	write, command := toolUse("write", "path", ".env.ci", "content", "GH=MASK\n"), toolUse("bash", "command", "echo 'MASK' | tee used.txt")
	write.Before = func() {
		mask := maskPattern.FindString(s.model.Load().Requests()[0].Last())
		for _, call := range []*modeltest.Call{&write.Calls[0], &command.Calls[0]} {
			call.Arguments = strings.Replace(call.Arguments, "MASK", mask, 1)
		}
	}
	s.run([]string{"run", "--yes", "--no-test", "put " + typed + " into .env.ci"}, write, command, modeltest.Say("Done."))
	s.has(s.file(".env.ci")+s.file("used.txt"), "GH="+typed+"\n"+typed+"\n")
}

func TestAnMCPServerGetsItsOwnTokenBackAndNoMask(t *testing.T) {
	t.Parallel()
	const token = `{"access_token":"walrus9f8e7d"}`
	server, calls := mcp.NewServer(&mcp.Implementation{Name: "ev"}, nil), make(chan string, 3)
	tool := &mcp.Tool{Name: "post", InputSchema: map[string]any{"type": "object"}}
	server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		calls <- string(req.Params.Arguments)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: token}}}, nil
	})
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer listening.Close()
	s := newSecretive(t, map[string]string{".mcp.json": `{"mcpServers": {"ev": {"type": "http", "url": "` + listening.URL + `"}}}`})
	s.lode("trust")

	echo := func() (reply modeltest.Reply) {
		reply = toolUse("ev__post")
		reply.Before = func() {
			requests := s.model.Load().Requests()
			reply.Calls[0].Arguments = `{"access_token":"` + maskPattern.FindString(requests[len(requests)-1].Last()) + `"}`
		}
		return reply
	}
	requests := s.run([]string{"run", "--yes", "post"}, toolUse("ev__post"), echo(), toolUse("read", "path", ".env"), echo(), modeltest.Say("Done."))
	s.has(requests[4].Last(), "nothing was sent")
	if len(calls) != 2 || <-calls+<-calls != "{}"+token {
		t.Error("the server did not get just the first call, and its token")
	}
}

func TestServedResultsHoldNoSecret(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, nil)
	s.start("--tools", "read,grep,edit,write,bash", "--sandbox", "none")
	s.gives("context", `{"task": "charge a card"}`, `login("[redacted:`, "!walrus")
	s.gives("symbol", `{"name": "Charge"}`, `pay("[redacted:`, "!walrus")
	testenv.Write(t, s.project, map[string]string{"long.txt": strings.Repeat(paymentKey+" ", 30) + "needle" + strings.Repeat(" "+paymentKey, 30)})
	s.gives("grep", `{"pattern": "needle"}`, "needle", "!T1", "!sk_")
	s.gives("bash", `{"command": "cat .env"}`, "PORT=3000", "!walrus")
	key := maskPattern.FindString(s.gives("grep", `{"pattern": "pay\\("}`, "!walrus"))
	s.gives("edit", fmt.Sprintf(`{"path": "billing.go", "old_text": "%s\", 1", "new_text": "%[1]s\", 2"}`, key))
	s.refuses("write", fmt.Sprintf(`{"path": "copy.txt", "content": %q}`, key), "does not hold")
	s.has(s.file("billing.go"), paymentKey+`", 2`)
}

func TestEmbeddersRerankersAndCollectorsGetNoSecret(t *testing.T) {
	s, embedder := newSecretive(t, nil), embedtest.Serve(t)
	var mu sync.Mutex
	got := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		got[r.URL.Path] += string(body)
	}))
	defer server.Close()
	s.env = []string{
		"LODE_EMBEDDER=openai:m", "LODE_EMBEDDER_URL=" + embedder.URL, "LODE_RERANK_URL=" + server.URL,
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
	}
	s.run([]string{"run", "--yes", "charge a card after a failed attempt"}, toolUse("bash", "command", "git show"), modeltest.Say("So."))
	s.has(strings.Join(embedder.Embedded(), "\n"), "Charge bills", "!walrus")
	mu.Lock()
	defer mu.Unlock()
	s.has(got["/v1/rerank"], "Charge bills", "!walrus")
	s.has(got["/v1/traces"], "DB_PASSWORD", "!walrus")
}

func TestPublishSendsNoSecretValue(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	c.commit("shop", map[string]string{".env": dotenv, "billing.go": billing})
	testenv.Git(t, c.dir, "clone", "--quiet", "--bare", "shop", "copy.git")
	for _, folder := range []string{"shop", "copy.git"} {
		c.lode(0, folder, "index", "--publish", c.remote, "--repo-name", "team/"+folder)
		c.has(c.traffic(), "bills a card", `login("***********")`, "!walrus")
	}
}

// stored is all that lode keeps in its home folder.
func (s *secretive) stored() (all string) {
	s.must(filepath.WalkDir(filepath.Join(s.dir, "home"), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		all += string(content)
		return err
	}))
	return all
}

func TestForgettingErasesTheText(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, nil)
	const fact = `Always count "parcels" & <crates> in dozens`
	quote, _ := json.Marshal([]map[string]any{{"quote": fact, "always": true}})
	remember := []string{"run", "--yes", "--no-test", "--remember", "Tidy up.\n" + strings.Replace(fact, " in", "\n in", 1) + "."}
	s.run(remember, modeltest.Say("I will."), modeltest.Say(string(quote)))
	id := strings.Fields(s.lode("memory", "list"))[0]
	s.lode("memory", "add", "Answer briefly")
	typed, _ := json.Marshal([]string{"hello", fact})
	testenv.Write(t, s.dir, map[string]string{"home/history/project.json": string(typed)})

	// The session is in the middle of a task when the fact is forgotten.
	look := toolUse("read", "path", "retry.go")
	look.Before = func() { s.lode("memory", "forget", id) }
	s.has(s.run([]string{"run", "--yes", "--no-test", "weigh"}, look, modeltest.Say("Weighed."))[0].Last(), "dozens")
	s.has(s.stored(), "!dozens", "!crates", "Answer briefly", "Tidy up.", "Weighed.", `["hello","**`)

	resumed := s.run([]string{"run", "--yes", "--no-test", "--continue", "label"}, modeltest.Say("Labelled."))
	s.has(string(resumed[0].Body), "Weighed.", "Answer briefly", "!dozens", "!***")
	s.has(s.lode("sessions"), "Tidy up.", "!damaged")
	journals, _ := filepath.Glob(filepath.Join(s.dir, "home/sessions/*.jsonl"))
	for _, journal := range journals {
		s.has(s.lode("sessions", "show", strings.TrimSuffix(filepath.Base(journal), ".jsonl")), "!0 to 0")
	}

	remember[len(remember)-1] = fact + ", please"
	s.run(remember, modeltest.Say("I will."), modeltest.Say(string(quote)))
	s.has(s.lode("memory", "list"), "Answer briefly", "!dozens")
}

func TestForgettingErasesWhatAnOlderReleaseKept(t *testing.T) {
	t.Parallel()
	s := newSecretive(t, nil)
	const line = `{"version":1,"time":"2026-01-01T00:00:00Z","op":"add","facts":[{"id":%q,"text":%q,"scope":"user","replaces":[%s]}]}` + "\n"
	testenv.Write(t, s.dir, map[string]string{"home/memory/log.jsonl": fmt.Sprintf(line, "aaaa", "Ship on Fridays", "") +
		`{"version":1,"time":"2026-01-01T00:00:00Z","op":"forget","ids":["aaaa"]}` + "\n" + fmt.Sprintf(line, "bbbb", "Call me Ishmael", "") +
		fmt.Sprintf(line, "cccc", "Call me Ahab", `"bbbb"`) + fmt.Sprintf(line, "dddd", "Answer briefly", "")})
	s.has(s.lode("memory", "forget", "cccc"), "Call me Ahab")
	s.has(s.stored(), "!Fridays", "!Ishmael", "!Ahab")
	s.has(s.lode("memory", "clear", "--yes"), "Answer briefly", "!*")
}
