//nolint:staticcheck // the protocol has deprecated roots, which clients still use
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/internal/text/textsize"
)

const retrySource = "package shop\n\n// Backoff waits longer after each failed attempt.\nfunc Backoff(attempt int) int {\n\treturn 1 << attempt\n}\n\nfunc send() { Backoff(1) }\n"

// served is the binary as an MCP server, with the SDK's client at its other end.
type served struct {
	*testing.T
	dir, project string
	env          []string
	version      string // of the protocol
	client       *mcp.Client
	session      *mcp.ClientSession
	progress     chan *mcp.ProgressNotificationParams
}

func newServed(t *testing.T) *served {
	s := &served{T: t, dir: t.TempDir(), progress: make(chan *mcp.ProgressNotificationParams, 1000)}
	s.project = filepath.Join(s.dir, "project")
	testenv.Write(t, s.project, map[string]string{"retry.go": retrySource, ".env": "PASSWORD=walrus\n"})
	s.client = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { s.progress <- req.Params },
	})
	return s
}

func (s *served) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *served) start(flags ...string) *served {
	s.Helper()
	cmd := lodeAt(s.T, s.dir, append([]string{"mcp"}, flags...)...)
	cmd.Env = append(cmd.Env, s.env...)
	var err error
	s.session, err = s.client.Connect(s.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: s.version})
	s.must(err)
	s.Cleanup(func() { s.session.Close() })
	return s
}

func (s *served) lode(args ...string) string {
	s.Helper()
	out, err := lodeAt(s.T, s.dir, args...).CombinedOutput()
	if err != nil {
		s.Fatalf("lode %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// expect checks that a result has each phrase, or lacks one that begins with !.
func (s *served) expect(fails bool, tool, arguments string, phrases []string) string {
	s.Helper()
	result, err := s.session.CallTool(s.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.Errorf("%s %.200s: %v", tool, arguments, err)
		return ""
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails || slices.ContainsFunc(phrases, func(phrase string) bool {
		phrase, unwanted := strings.CutPrefix(phrase, "!")
		return strings.Contains(text, phrase) == unwanted
	}) {
		s.Errorf("%s %.200s gives (error: %t)\n%.2000s\nwant %q (error: %t)", tool, arguments, result.IsError, text, phrases, fails)
	}
	return text
}

func (s *served) gives(tool, arguments string, phrases ...string) string {
	s.Helper()
	return s.expect(false, tool, arguments, phrases)
}

func (s *served) refuses(tool, arguments string, phrases ...string) {
	s.Helper()
	s.expect(true, tool, arguments, phrases)
}

// offers lists the tools, each with the hints that it has.
func (s *served) offers(want string) {
	s.Helper()
	listed, err := s.session.ListTools(s.Context(), nil)
	s.must(err)
	var got []string
	for _, tool := range listed.Tools {
		a, name := tool.Annotations, tool.Name
		for i, has := range []bool{!a.ReadOnlyHint, *a.DestructiveHint, *a.OpenWorldHint} {
			if has {
				name += []string{"+writes", "+destroys", "+reaches"}[i]
			}
		}
		got = append(got, name)
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		s.Errorf("the tools are %s, want %s", got, want)
	}
}

func TestServedLookups(t *testing.T) {
	s := newServed(t)
	testenv.Write(t, s.project, map[string]string{".lode/config.toml": "tools = [\"bash\", \"edit\"]\n"})
	s.start().offers("context outline search symbol")

	s.gives("search", `{"query": "wait after a failed attempt"}`, "retry.go:4", "Backoff")
	s.gives("search", `{"query": "backoff", "glob": "*.py"}`, "Nothing found")
	s.gives("search", `{"query": "PASSWORD walrus"}`, "Nothing found")
	s.gives("context", `{"task": "cap the backoff"}`, "return 1 << attempt")
	s.gives("symbol", `{"name": "Backoff"}`, "return 1 << attempt", "1 use", "retry.go send")
	s.gives("symbol", `{"name": "Missing"}`, "Use search")
	s.gives("outline", `{}`, "retry.go")
	s.gives("outline", fmt.Sprintf(`{"path": %q}`, filepath.Join(s.project, "retry.go")), "func Backoff(attempt int) int")

	s.refuses("search", `{}`, "query is missing")
	s.refuses("search", `[1]`, "not one JSON object")
	s.refuses("search", `{"query": " "}`, "empty")
	s.refuses("search", `{"query": "a", "limit": 9999}`, "from 1 to 50")
	s.refuses("search", `{"query": "a", "glob": "["}`, "not a valid glob")
	s.refuses("search", `{"query": "a", "root": "/"}`, "not a root", s.project)
	s.refuses("search", `{"query": "`+strings.Repeat("a ", 1<<20)+`"}`, "1 MiB")
	s.refuses("context", `{"task": "a", "tokens": -1}`, "from 200 to 16000")
	s.refuses("outline", `{"path": "../home"}`, "outside the project")
	s.refuses("outline", `{"path": "nowhere"}`, "nothing is indexed")
	if err := s.session.Close(); err != nil {
		t.Errorf("at the end of its input: %v", err)
	}
}

func TestServedAnswersAreFreshAndBounded(t *testing.T) {
	s := newServed(t).start()
	var calls sync.WaitGroup
	for writer := range 4 {
		calls.Go(func() {
			for i := range 5 {
				path := fmt.Sprintf("part%d/of%d/a.go", writer, i)
				testenv.Write(t, s.project, map[string]string{path: fmt.Sprintf("package a\n\nfunc Step%d_%d() {}\n", writer, i)})
				s.gives("symbol", fmt.Sprintf(`{"name": "Step%d_%d"}`, writer, i), path)
			}
		})
	}
	calls.Wait()
	s.must(os.Rename(filepath.Join(s.project, "retry.go"), filepath.Join(s.project, "wait.go")))
	s.lode("index")
	s.gives("search", `{"query": "backoff"}`, "wait.go", "!retry.go")

	for i := range 60 {
		testenv.Write(t, s.project, map[string]string{fmt.Sprintf("big%d.py", i): strings.Repeat("def ledger():\n    return ledger("+strings.Repeat("ledger, ", 50)+")\n", 40)})
	}
	for _, c := range []struct {
		tool, arguments string
		tokens          int
	}{{"search", `{"query": "ledger", "limit": 50}`, 8000}, {"context", `{"task": "ledger", "tokens": 500}`, 500}, {"symbol", `{"name": "ledger"}`, 2000}, {"outline", `{"tokens": 200}`, 200}} {
		if n := textsize.EstimateTokens(s.gives(c.tool, c.arguments, "big")); n > c.tokens {
			t.Errorf("%s gives %d tokens, over %d", c.tool, n, c.tokens)
		}
	}
}

func TestServedRoots(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			s := newServed(t)
			testenv.Write(t, s.dir, map[string]string{"my café #1%/a.py": "def backoff_one(): pass\n", "two/b.py": "def backoff_two(): pass\n"})
			rootAt := func(name string) *mcp.Root {
				return &mcp.Root{URI: (&url.URL{Scheme: "file", Path: filepath.Join(s.dir, name)}).String()}
			}
			one, two, gone := rootAt("my café #1%"), rootAt("two"), rootAt("gone")
			const query = `{"query": "backoff"}`
			s.version, s.env = version, []string{"HOME=" + s.project}
			s.start("--tools", "write").refuses("search", query, "home folder", "lode mcp -C DIR")

			s.client.AddRoots(one)
			s.gives("search", query, "a.py", "!b.py", "!# In")
			s.client.AddRoots(two, gone)
			s.gives("search", query, "a.py", "# In "+filepath.Join(s.dir, "two")+"\nb.py", "no such folder")
			s.gives("search", `{"query": "backoff", "root": "two"}`, "b.py", "!a.py")
			s.refuses("write", `{"path": "new.txt", "content": "x"}`, "several roots")
			s.gives("write", fmt.Sprintf(`{"path": %q, "content": "x"}`, filepath.Join(s.dir, "two/new.txt")), "Created new.txt")

			s.client.RemoveRoots(two.URI, gone.URI)
			s.refuses("write", fmt.Sprintf(`{"path": %q, "content": "x"}`, filepath.Join(s.dir, "two/more.txt")), "outside the project")
			s.start("-C", "../two").gives("search", query, "b.py", "!a.py")

			s.client.RemoveRoots(one.URI)
			s.client.AddRoots(&mcp.Root{URI: "file://elsewhere.invalid/src"})
			s.start().refuses("search", query, "none of the client's roots")
		})
	}
}

// Cursor starts a server in the home folder.
func TestServedToCursor(t *testing.T) {
	for name, c := range map[string]struct {
		roots    func(ctx context.Context, work string) (mcp.Result, error)
		variable bool
	}{
		"bare path": {roots: func(_ context.Context, work string) (mcp.Result, error) {
			return &mcp.ListRootsResult{Roots: []*mcp.Root{{URI: work}}}, nil
		}},
		"no such folder": {func(_ context.Context, work string) (mcp.Result, error) {
			return &mcp.ListRootsResult{Roots: []*mcp.Root{{URI: work + "/gone"}}}, nil
		}, true},
		"an error": {func(context.Context, string) (mcp.Result, error) { return nil, os.ErrInvalid }, true},
		"no answer": {func(ctx context.Context, _ string) (mcp.Result, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServed(t)
			work := filepath.Join(s.dir, "my work")
			testenv.Write(t, work, map[string]string{"a.py": "def backoff(): pass\n"})
			s.version, s.env = "2025-11-25", []string{"HOME=" + s.project}
			if c.variable {
				s.env = append(s.env, "WORKSPACE_FOLDER_PATHS="+work+",/no/such/folder")
			}
			s.client.AddReceivingMiddleware(func(mcp.MethodHandler) mcp.MethodHandler {
				return func(ctx context.Context, method string, _ mcp.Request) (mcp.Result, error) {
					if method != "roots/list" {
						return nil, nil
					}
					return c.roots(ctx, work)
				}
			})
			s.start().gives("search", `{"query": "backoff"}`, "a.py", "!retry.go")
		})
	}
}

func TestServedProgressAndCancellation(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	s := newServed(t)
	s.lode("index")
	locks, _ := filepath.Glob(filepath.Join(s.dir, "index/*/lock"))
	other := flock.New(locks[0])
	s.must(other.Lock())
	defer other.Close()
	testenv.Write(t, s.project, map[string]string{"new.txt": "badger"})
	s.start("--tools", "read")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := s.session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "mine"}, Name: "search", Arguments: map[string]string{"query": "badger"}})
		ended <- err
	}()
	for last := 0.0; last < 2; {
		select {
		case p := <-s.progress:
			if p.ProgressToken != "mine" || p.Progress <= last || !strings.Contains(p.Message, "another lode") {
				t.Fatalf("after %v comes %+v", last, p)
			}
			last = p.Progress
		case err := <-ended:
			t.Fatalf("the call ended while the index was locked: %v", err)
		}
	}
	s.gives("read", `{"path": "new.txt"}`, "badger")
	cancel()
	<-ended

	// The work that the cancelled call began is finished with no further call.
	s.must(other.Unlock())
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(s.lode("index", "--status", "--json"), `"files":2`); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the index was never finished")
		}
	}
	s.gives("search", `{"query": "badger"}`, "new.txt")
}

func TestServedBadUsage(t *testing.T) {
	s := newServed(t)
	for flags, want := range map[string]string{"--tools rm": "it can add read", "-C missing": "no such folder", "-C /": "--force", "--sandbox podman": "--image"} {
		out, err := lodeAt(t, s.dir, append([]string{"mcp"}, strings.Fields(flags)...)...).CombinedOutput()
		if exitCodeOf(err) != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, %s", flags, err, out)
		}
	}
}

func TestServedToTheInspector(t *testing.T) {
	inspector := filepath.Join(testenv.NodeModules(t), "@modelcontextprotocol/inspector-cli/build/index.js")
	s := newServed(t)
	for arguments, want := range map[string]string{
		"--method tools/list": `"readOnlyHint": true`,
		"--method tools/call --tool-name search --tool-arg query=backoff limit=1": "retry.go:4",
		"--method tools/call --tool-name context --tool-arg task=backoff":         "return 1 << attempt",
		"--method tools/call --tool-name symbol --tool-arg name=Backoff":          "1 use",
		"--method tools/call --tool-name outline":                                 "retry.go",
		"--method tools/call --tool-name outline --tool-arg path=nowhere":         `"isError": true`,
	} {
		lode := lodeAt(t, s.dir, "mcp")
		cmd := exec.CommandContext(t.Context(), "node", slices.Concat([]string{inspector}, lode.Args, strings.Fields(arguments))...)
		cmd.Dir, cmd.Env = lode.Dir, lode.Env
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", arguments, err, out)
		}
	}
}
