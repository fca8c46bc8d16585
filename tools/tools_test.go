package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/tools"
)

const server = `package web

// Server serves pages.
type Server struct{}

// Close stops the listener.
func (s *Server) Close() error {
	return shutdown(s)
}

func shutdown(s *Server) error { return nil }
`

// long is a Go file of n functions, of four lines each from line 3 on.
func long(n int) string {
	text := "package long\n\n"
	for i := range n {
		text += fmt.Sprintf("func step%d() int {\n\treturn %d // the number of this step\n}\n\n", i, i)
	}
	return text
}

func TestPathsStayInTheProject(t *testing.T) {
	f := setup(t, files{"a.txt": "inside\n"})
	outside := t.TempDir()
	secret := filepath.Join(outside, "s.txt")
	f.must(os.WriteFile(secret, []byte("private\n"), 0o644))
	f.must(os.Symlink(secret, f.path("file-link")))
	f.must(os.Symlink(outside, f.path("dir-link")))
	f.must(os.Symlink(filepath.Join(outside, "new.txt"), f.path("dangling")))
	f.must(os.Symlink("loop", f.path("loop")))
	f.must(os.Symlink(".git", f.path("git-link")))
	relative, err := filepath.Rel(f.dir, secret)
	f.must(err)

	for _, path := range []string{secret, relative, "file-link", "dir-link/s.txt", "dir-link/new/x", "dangling", "loop", "~/x", "a\x00b"} {
		f.expect("read", args{"path": path}, "Error:", "!private")
		f.expect("grep", args{"pattern": "priv", "path": path}, "Error:", "!private")
		f.expect("find", args{"path": path}, "Error:")
		f.expect("edit", edit(path, "private", "x"), "Error:")
		f.expect("write", args{"path": path, "content": "x"}, "Error:")
	}
	for _, path := range []string{".git/hooks/pre-commit", ".git/config", "git-link/x", ".GIT/x", "sub/.git"} {
		f.expect("write", args{"path": path, "content": "x"}, "belongs to git")
	}
	f.expect("grep", args{"pattern": "private"}, "No match")
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("outside: %v", entries)
	}
	f.expect("read", args{"path": f.path("a.txt")}, "inside")
}

func TestSecretsAreSkippedOrAskedFor(t *testing.T) {
	f := setup(t, files{".env": "TOKEN=hunter2\n", "a.txt": "TOKEN is read at start\n"})
	f.must(os.Symlink(".env", f.path("notes.txt")))
	f.expect("grep", args{"pattern": "TOKEN"}, "a.txt", "!hunter2")
	f.expect("grep", args{"pattern": "TOKEN", "path": "notes.txt"}, "may hold secrets", "!hunter2")
	f.expect("search", args{"query": "TOKEN hunter2"}, "!hunter2")
	for path, want := range map[string]tools.Effect{".env": tools.Reveals, "notes.txt": tools.Reveals, ".git/config": tools.Reveals, "a.txt": tools.Looks} {
		if action, err := f.prepare("read", args{"path": path}); err != nil || action.Effect != want {
			t.Errorf("%s: %q, %v", path, action.Effect, err)
		}
	}
}

func TestRead(t *testing.T) {
	f := setup(t, files{"web.go": server, "long.go": long(400), "empty": "", "bin.py": "\x7fELF\x02\x00\x00\x00\x00", "wide.js": strings.Repeat("設", 300_000)})
	f.must(syscall.Mkfifo(f.path("fifo"), 0o600))
	f.expect("read", args{"path": "web.go", "symbol": "Server.Close"}, "// Close stops", "shutdown(s)", "!serves pages", "!return nil")
	f.expect("read", args{"path": "web.go", "symbol": "Open"}, "does not define", "7-9\tfunc (s *Server) Close() error")
	f.expect("read", `{"path": "web.go", "start_line": "11", "end_line": 99, "symbol": null}`, "return nil", "!Close")
	f.expect("read", args{"path": "web.go", "start_line": 12}, "only 11 lines")
	f.expect("read", args{"path": "web.go", "start_line": 5, "end_line": 2}, "before start_line")
	f.expect("read", args{"path": "long.go"}, "1602 lines", "30\t\nOutline", "203-205\tstep50", "more symbols", "!return 50")
	f.expect("read", args{"path": "long.go", "start_line": 803}, "step200()", "To go on", "!Outline")
	f.expect("read", args{"path": "wide.js"}, "cut from 900000 bytes", "!\uFFFD")
	f.expect("read", args{"path": "empty"}, "is empty")
	f.expect("read", args{"path": "bin.py"}, "binary")
	f.expect("read", args{"path": "fifo"}, "not a regular file")
	f.expect("read", args{"path": "src/web.go"}, `find with pattern "web.go"`)
}

func TestKnownLinesAreNotSentAgain(t *testing.T) {
	f := setup(t, files{"long.go": long(10)})
	f.expect("read", args{"path": "long.go", "start_line": 11, "end_line": 22}, "step2()")
	f.expect("read", args{"path": "long.go"}, "step1()", "[lines 11-22: shown earlier, unchanged]", "!step2()", "step5()")
	f.expect("read", args{"path": "long.go", "start_line": 3, "end_line": 4}, "[lines 3-4: shown earlier")
	f.expect("search", args{"query": "step5"}, "long.go", "!return 5")

	f.expect("edit", edit("long.go", "return 5", "return 55555"), "line 24")
	f.expect("read", args{"path": "long.go"}, "return 55555", "!step0()", "!step9()")
}

func TestASearchSeesAnEdit(t *testing.T) {
	f := setup(t, files{"web.go": server})
	f.expect("search", args{"query": "zeppelin"}, "Nothing found")
	f.expect("edit", edit("web.go", "stops the listener", "grounds the zeppelin"), "Edited")
	f.expect("search", args{"query": "zeppelin"}, "web.go", "grounds the zeppelin")
	f.expect("search", args{"query": " "}, "query is empty")
}

func TestGrep(t *testing.T) {
	f := setup(t, files{
		"web/web.go": server, "long.go": long(900), "dos.txt": "one\r\ncaf\xe9\r\n", ".gitignore": "out/\n", "out/x.go": "shutdown\n",
		"wide.txt": strings.Repeat("word ", 2000) + "needle" + strings.Repeat(" word", 2000), "z.go": "func last() {}\n",
	})
	f.forgetful = true
	f.expect("grep", args{"pattern": `shut\w+`, "context": 0}, "web/web.go\nin Server.Close 6-9:\n8\t\treturn shutdown(s)\nin shutdown 11-11:\n11\tfunc shutdown", "!out/x.go")
	f.expect("grep", args{"pattern": "shutdown", "path": "out/x.go"}, "out/x.go")
	f.expect("grep", args{"pattern": "shutdown("}, "plain text", "return shutdown(s)")
	f.expect("grep", args{"pattern": "shutdown(s)"}, "plain text", "return shutdown(s)")
	f.expect("grep", args{"pattern": "SHUTDOWN"}, "ignoring case")
	f.expect("grep", args{"pattern": `needle\|café`}, "dos.txt", "wide.txt")
	f.expect("grep", args{"pattern": "^café$"}, "café")
	f.expect("grep", args{"pattern": "needle"}, "word needle word")
	f.expect("grep", args{"pattern": "func", "path": "web"}, "Close", "!step")
	f.expect("grep", args{"pattern": "one|last", "path": "*.txt"}, "dos.txt", "!z.go")
	f.expect("grep", args{"pattern": "^func"}, "903 lines match in 3 files", "long.go (")
	f.expect("grep", args{"pattern": "(?<=a)b"}, "No match", "taken as plain text")
}

func TestFind(t *testing.T) {
	contents := files{"main.go": "m", "web/web.go": "w", "web/deep/Page.tsx": "p", "app/[id].tsx": "i", ".gitignore": "out/\n", "out/x.go": "x"}
	for i := range 400 {
		contents[fmt.Sprintf("many/a-file-with-number-%d.txt", i)] = "x"
	}
	f := setup(t, contents)
	f.expect("find", args{}, "web/\n", "main.go", "!web.go", "!.git/")
	f.expect("find", args{"path": "web/"}, "deep/\nweb.go")
	f.expect("find", args{"pattern": "*.go"}, "main.go\nweb/web.go", "!x.go")
	f.expect("find", args{"pattern": "**/*.{go,tsx}", "path": "web"}, "web/deep/Page.tsx\nweb/web.go", "!main.go")
	f.expect("find", args{"pattern": "page"}, "Page.tsx")
	f.expect("find", args{"pattern": "[id].tsx"}, "app/[id].tsx")
	f.expect("find", args{"pattern": "*.txt"}, "more. Narrow")
	f.expect("find", args{"pattern": "*.rs"}, "No file matches")
	f.expect("find", args{"pattern": "[a"}, "not a valid glob")
	f.expect("find", args{"path": "main.go"}, "Use read")
}

func TestBash(t *testing.T) {
	f := setup(t, files{"a.txt": "here\n"})
	f.expect("bash", args{"command": "cat a.txt; exit 4"}, "here\n[exit 4]")
	f.expect("bash", args{"command": "seq 100000"}, "1\n2\n", "lines left out", "100000\n[exit 0]")
	f.expect("bash", args{"command": "seq 100000 | tr -d '\\n'"}, "Long lines were cut")
	f.expect("bash", args{"command": "yes"}, "Stopped after printing")
	f.expect("bash", args{"command": "sleep 3600 &"}, "left running was stopped")
}

func TestBadArgumentsShowTheRightCall(t *testing.T) {
	f := setup(t, nil)
	for arguments, want := range map[string]string{
		`{"path": "a`:                        "not one valid JSON object",
		`["a"]`:                              "not one valid JSON object",
		``:                                   "path is missing",
		`{"file": "a"}`:                      `no argument "file"`,
		`{"path": []}`:                       "path must be a string",
		`{"path": "a", "start_line": "ten"}`: "start_line must be a whole number",
	} {
		f.expect("read", arguments, want, "read{path, start_line?, end_line?, symbol?, also?}")
	}
}

func TestAFailureBringsTheLinesThatItNames(t *testing.T) {
	f := setup(t, files{"pkg/long.go": long(100), "a/twin.go": long(1), "b/twin.go": long(1), ".env": "TOKEN=hunter2\n"})
	for output, want := range map[string]string{
		"    long.go:204: wrong":                         "pkg/long.go:196-207",
		`File "` + f.path("pkg/long.go") + `", line 24`:  "pkg/long.go:16-27",
		"./b/twin.go(4,2): wrong":                        "b/twin.go:1-6",
		"twin.go:4 ./.env:1 long.go:9999 pkg/long.go:44": "pkg/long.go:36-47",
	} {
		pack, err := f.workspace.RetrieveFailure(t.Context(), tools.Scope{Tokens: 110}, output)
		if err != nil || !strings.HasPrefix(pack.Text, "## "+want) {
			t.Errorf("%s: got %v:\n%s", output, err, pack.Text)
		}
	}
}
