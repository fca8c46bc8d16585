package sandbox_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/sandbox"
	"github.com/lode/lode/tools/shell"
)

// TestMain lets the test binary be a client of a test's own server, or that server.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			os.Exit(1)
		}
		return
	}
	if len(os.Args) == 4 && os.Args[1] == "listen" {
		if server, err := net.Listen(os.Args[2], os.Args[3]); err == nil {
			_, _ = server.Accept() // the client tells whether it came through
		}
		return
	}
	os.Exit(m.Run())
}

// site is a project, and beside it a cache, a private folder and another.
type site struct {
	*testing.T
	top, project string
	policy       sandbox.Policy
	box          *sandbox.Sandbox
}

func newSite(t *testing.T, kind string, adjust ...func(*site)) *site {
	top := t.TempDir()
	s := &site{T: t, top: top, project: filepath.Join(top, `my "project", one`)}
	testenv.Write(t, top, map[string]string{"private/key": "hunter2", "other/file": "plain", "cache/old": ""})
	testenv.Write(t, s.project, map[string]string{"a.txt": "a"})
	t.Setenv("SOME_API_KEY", "hunter2")
	s.policy = sandbox.Policy{Writable: []string{top + "/cache", top + "/missing"}, Private: []string{top + "/private", top + "/absent"}, Variables: []string{"SOME_API_KEY"}}
	for _, change := range adjust {
		change(s)
	}
	var err error
	switch kind {
	case "bubblewrap":
		s.box, err = sandbox.Bubblewrap(t.Context(), s.policy)
	case "namespaces":
		s.box, err = sandbox.Namespaces(t.Context(), s.policy)
	case "podman":
		projecttest.Podman(t)
		s.box, err = sandbox.Container(t.Context(), kind, projecttest.Image, s.policy)
	}
	testenv.Need(t, kind, err)
	if s.can("true"); t.Failed() { // or a test would wait for its command for ever
		t.FailNow()
	}
	return s
}

func each(t *testing.T, kinds string, test func(s *site, kind string)) {
	for _, kind := range strings.Fields(kinds) {
		t.Run(kind, func(t *testing.T) { test(newSite(t, kind), kind) })
	}
}

func (s *site) run(line string) shell.Result {
	s.Helper()
	result, err := s.box.Run(s.Context(), shell.Command{Line: line, Dir: s.project, Timeout: time.Hour})
	if err != nil {
		s.Fatal(err)
	}
	return result
}

func (s *site) can(line string) string {
	s.Helper()
	result := s.run(line)
	if result.ExitCode != 0 {
		s.Errorf("%s: exit %d\n%s", line, result.ExitCode, result.Output)
	}
	return result.Output
}

// cannot also proves that the sandbox started.
func (s *site) cannot(lines ...string) {
	s.Helper()
	script := ""
	for i, line := range lines {
		script += fmt.Sprintf("if (%s) 2>/dev/null; then echo could %d; fi\n", line, i)
	}
	if output := s.can(script + "echo end"); strings.TrimSpace(output) != "end" {
		s.Errorf("of %q:\n%s", lines, output)
	}
}

func (s *site) has(name string) bool {
	_, err := os.Lstat(filepath.Join(s.project, name))
	return err == nil
}

func TestFilesAndKeys(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, kind string) {
		s.can("mkdir d && echo b > d/b && mv d/b b && echo c > /dev/null && cat a.txt && ln -s ../other link")
		s.cannot("cat ../private/key", "echo x > "+s.top+"/private/key", "echo x >> ../other/file", "rm ../other/file", "touch link/new", "env | grep hunter2")
		if kind != "podman" {
			s.can("cat ../other/file && touch ../cache/new")
		}
		if !s.has("b") || s.run("exit 7").ExitCode != 7 {
			s.Error("the command's file or exit code is lost")
		}
		// lode itself, and a command that is let out, stay free.
		outside, err := s.box.Outside().Run(s.Context(), shell.Command{Line: "touch ../other/new && test -z $SOME_API_KEY", Dir: s.project, Timeout: time.Hour})
		if err != nil || outside.ExitCode != 0 {
			s.Errorf("outside: %+v, %v", outside, err)
		}
	})
}

func TestWhatStartsProgramsIsProtected(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, _ string) {
		testenv.Git(s, s.project, "init", "--quiet", "--template=")
		testenv.Git(s, s.project, "init", "--quiet", "--bare", s.top+"/sub")
		if err := errors.Join(os.MkdirAll(s.project+"/.git/modules/libs", 0o755), os.Rename(s.top+"/sub", s.project+"/.git/modules/libs/sub")); err != nil {
			s.Fatal(err)
		}
		attempts := []string{
			"mkdir -p .git/hooks && touch .git/hooks/pre-commit", "echo >> .git/config", "rm .git/config", "mv .git moved", "echo >> .git/modules/libs/sub/config",
			"mkdir -p .lode && echo x > .lode/config.toml", "echo x > .mcp.json", "rm -r .mcp.json", "mv .lode moved",
		}
		s.cannot(attempts...)
		if s.has(".lode") || s.has(".mcp.json") || s.has(".git/hooks") {
			s.Error("a placeholder is left")
		}
		testenv.Write(s, s.project, map[string]string{".lode/config.toml": "", ".mcp.json": "{}", ".git/hooks/old": ""})
		s.cannot(attempts...)
		if output := s.can("cat .mcp.json; echo .. > .git/commondir"); s.has(".git/commondir") || !strings.Contains(output, "{}") || !strings.Contains(output, "commondir is protected") {
			s.Errorf("got %s", output)
		}
	})
}

func TestGitInTheSandbox(t *testing.T) {
	testenv.ForgetGitSettings(t)
	s := newSite(t, "bubblewrap")
	if output := s.can("git init -q && git config core.pager more && touch .git/hooks/pre-commit"); s.has(".git/hooks") || !s.has(".git/config.refused") {
		t.Errorf("a new repository keeps its hooks or config:\n%s", output)
	}
	if files := s.can("git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm one && git status --short && git ls-files"); files != "a.txt\n" {
		t.Errorf("git sees %q", files)
	}
}

func TestGitInitLeavesAUsableRepository(t *testing.T) {
	testenv.ForgetGitSettings(t)
	for then, refused := range map[string]bool{
		"git config user.name 'A B'":                       false,
		"git config core.pager more":                       true,
		"git config include.path ../more":                  true,
		"echo '[core] pager = more' >> .git/config":        true,
		`printf '[user]\nname = a\\\nmore' >> .git/config`: true,
		"ln .git/config second":                            true,
	} {
		s := newSite(t, "bubblewrap")
		output := s.can("git init -q && " + then)
		if s.has(".git/config.refused") != refused || (output != "") != refused || s.has(".git/hooks.refused") {
			t.Errorf("%s: %q", then, output)
		}
		if config := s.can("git config --local --list"); !strings.Contains(config, "core.bare=false") || strings.Contains(config, "more") {
			t.Errorf("%s left:\n%s", then, config)
		}
	}
}

func TestGitCanStashAndClean(t *testing.T) {
	testenv.ForgetGitSettings(t)
	for _, settings := range []map[string]string{{}, {".lode/config.toml": "", ".mcp.json": "{}"}} {
		s := newSite(t, "bubblewrap")
		s.can("git init -q && git config user.name t && git config user.email t@example.invalid && git add -A && git commit -qm one")
		testenv.Write(t, s.project, settings)
		testenv.Write(t, s.project, map[string]string{"new/b.txt": "b", "mine": "", ".git/info/exclude": "mine"})
		if status := s.can("git stash -uq && test ! -e new && git stash pop >/dev/null && git stash list && git status --short"); status != "?? new/\n" {
			t.Errorf("git sees %q", status)
		}
		s.can("git clean -fdq")
		exclude, _ := os.ReadFile(s.project + "/.git/info/exclude")
		if s.has("new") || !s.has("mine") || s.has(".lode") != (len(settings) > 0) || string(exclude) != "mine" {
			t.Errorf("with %v, the wrong files are left", settings)
		}
	}
}

func TestAProtectedLinkIsPutBack(t *testing.T) {
	s := newSite(t, "bubblewrap")
	if err := errors.Join(os.Symlink("a.txt", s.project+"/.mcp.json"), os.Symlink("../private", s.project+"/.lode")); err != nil {
		t.Fatal(err)
	}
	s.cannot("echo x > .mcp.json", "cat .lode/key")
	s.can("rm .mcp.json && echo x > .mcp.json")
	if target, err := os.Readlink(s.project + "/.mcp.json"); target != "a.txt" {
		t.Errorf("it links to %q, %v", target, err)
	}
	if output := s.can("rm .mcp.json"); !s.has(".mcp.json") || !strings.Contains(output, "the link was put back") {
		t.Errorf("after its removal: %q", output)
	}
}

func TestTwoCommandsShareAPlaceholder(t *testing.T) {
	s := newSite(t, "bubblewrap")
	pipe := s.fifo()
	ended := make(chan shell.Result)
	go func() {
		result, _ := s.box.Run(t.Context(), shell.Command{Line: "cat fifo; echo x > .mcp.json", Dir: s.project, Timeout: time.Hour})
		ended <- result
	}()
	gate, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	s.can("true")
	gate.Close()
	if result := <-ended; result.ExitCode == 0 || s.has(".mcp.json") {
		t.Errorf("got %+v", result)
	}
}

func (s *site) fifo() string {
	path := filepath.Join(s.project, "fifo")
	if err := syscall.Mkfifo(path, 0o666); err != nil {
		s.Fatal(err)
	}
	return path
}

func TestThereIsNoNetworkButLoopback(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, _ string) {
		if output := s.can("cat /proc/net/route; grep -c lo: /proc/net/dev"); strings.Count(output, "\n") > 2 || !strings.HasSuffix(output, "1\n") {
			s.Errorf("there is a route, or no loopback:\n%s", output)
		}
	})
}

func TestServersOutsideAreOutOfReach(t *testing.T) {
	each(t, "bubblewrap namespaces", serversAreOutOfReach)
}

func serversAreOutOfReach(s *site, _ string) {
	t := s.T
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(s.top)
	for _, place := range [][3]string{ // a network, the name that is bound, and another by which it is reached
		{"tcp", "127.0.0.1:0"}, {"unix", s.top + "/s"}, {"unix", "@" + s.top},
		{"unix", "relative", s.top + "/relative"}, {"unix", s.top + "/cache/s.new", s.top + "/cache/s"},
	} {
		server, err := net.Listen(place[0], place[1])
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { server.Close() })
		if place[2] != "" {
			if err := os.Rename(place[1], place[2]); err != nil {
				t.Fatal(err)
			}
		}
		line := fmt.Sprintf("'%s' dial %s '%s'", self, place[0], cmp.Or(place[2], server.Addr().String()))
		if err := exec.Command("sh", "-c", line).Run(); err != nil {
			t.Fatalf("%s, outside: %v", line, err)
		}
		if result := s.run(line); result.ExitCode != 1 || result.Output != "" {
			t.Errorf("%s: %+v", line, result)
		}
	}
}

// The pipe ends only when the last child that holds it has.
func TestAnInterruptEndsEveryProcess(t *testing.T) {
	each(t, "bubblewrap namespaces podman", func(s *site, _ string) {
		pipe := s.fifo()
		ctx, interrupt := context.WithCancel(s.Context())
		ended := make(chan error)
		go func() {
			_, err := s.box.Run(ctx, shell.Command{Line: "trap '' INT TERM; sleep 3600 > fifo & wait", Dir: s.project, Timeout: time.Hour})
			ended <- err
		}()
		held, err := os.Open(pipe)
		if err != nil {
			s.Fatal(err)
		}
		defer held.Close()
		interrupt()
		if _, err := io.ReadAll(held); err != nil || !errors.Is(<-ended, context.Canceled) || s.has(".mcp.json") {
			s.Errorf("it did not end cleanly: %v", err)
		}
	})
}

func TestAFloodOrAnOrphanDoesNotHoldTheCall(t *testing.T) {
	each(t, "bubblewrap namespaces", func(s *site, _ string) {
		s.can("sleep 3600 &")
		result, err := s.box.Run(s.Context(), shell.Command{Line: "sleep 3600", Dir: s.project, Timeout: 100 * time.Millisecond})
		if err != nil || !result.TimedOut || !s.run("yes").Flooded {
			s.Errorf("got %+v, %v", result, err)
		}
	})
}

// Each suite has a test that listens on loopback and connects to itself.
func TestRealSuitesRun(t *testing.T) {
	testenv.Slow(t, "it runs toolchains")
	suites := []struct {
		command, passed string
		files           map[string]string
	}{
		{"go test -count=1 -vet=off ./...", "ok ", map[string]string{"go.mod": "module m\ngo 1.22\n", "m_test.go": `package m
import ("net"; "os"; "testing")
func TestListen(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err == nil { err = os.WriteFile(t.TempDir()+"/f", nil, 0o600) }
	if err != nil { t.Fatal(err) }
}`}},
		{"pytest -q", "1 passed", map[string]string{"test_m.py": `import socket
def test_listen(tmp_path):
    server = socket.create_server(("127.0.0.1", 0))
    socket.create_connection(server.getsockname())
`}},
		{"npm test --no-update-notifier", "connected", map[string]string{"package.json": `{"scripts": {"test": "node m.js"}}`, "m.js": `const net = require("net");
const server = net.createServer(() => { console.log("connected"); process.exit(0); });
server.listen(0, "127.0.0.1", () => net.connect(server.address().port, "127.0.0.1"));`}},
		{"cargo test --lib", "1 passed", map[string]string{"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": `#[test]
fn listen() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
}`}},
	}
	for _, suite := range suites {
		for _, kind := range []string{"bubblewrap", "namespaces"} {
			program := strings.Fields(suite.command)[0]
			t.Run(program+"/"+kind, func(t *testing.T) {
				_, err := exec.LookPath(program)
				testenv.Need(t, program, err)
				s := newSite(t, kind, func(s *site) { s.policy = s.policy.ForUser(t.Context(), s.project) })
				testenv.Write(t, s.project, suite.files)
				if output := s.can(suite.command); !strings.Contains(output, suite.passed) {
					t.Errorf("no %q in:\n%s", suite.passed, output)
				}
			})
		}
	}
}
