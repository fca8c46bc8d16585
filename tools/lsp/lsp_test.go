package lsp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools/shell"
)

// project has servers that run as they are, unless stand-ins are lined up for their next starts.
type project struct {
	*testing.T
	*Servers
	root      string
	standIns  []string
	processes []*shell.Process
	notices   []string
}

func newProject(t *testing.T, content map[string]string) *project {
	p := &project{T: t, root: filepath.Join(t.TempDir(), "a b+é")}
	testenv.Write(t, p.root, content)
	p.Servers = New(Config{
		Root: p.root, List: files.Folder(p.root).List, Notify: func(text string) { p.notices = append(p.notices, text) },
		Start: func(ctx context.Context, command []string) (*shell.Process, error) {
			line := `exec "$@"`
			if len(p.standIns) > 0 {
				line, p.standIns = p.standIns[0], p.standIns[1:]
			}
			process, err := shell.Start(ctx, shell.Local{}, shell.Command{Line: line, Args: command, Dir: p.root})
			p.processes = append(p.processes, process)
			return process, err
		},
	})
	t.Cleanup(p.Close)
	return p
}

func need(t *testing.T, program string) {
	t.Setenv("PATH", testenv.LanguageServer(t, program)+":"+os.Getenv("PATH"))
}

// replace changes a file on disk, and tells nobody.
func (p *project) replace(path, old, with string) Change {
	before, _ := read(p.root, path)
	if !strings.Contains(before, old) {
		p.Fatalf("%s lacks %q", path, old)
	}
	change := Change{before, strings.Replace(before, old, with, 1)}
	testenv.Write(p.T, p.root, map[string]string{path: change.After})
	return change
}

// edit expects errors in these places, and no others.
func (p *project) edit(path, old, with string, want ...string) {
	p.Helper()
	problems := <-p.Check(p.Context(), map[string]Change{path: p.replace(path, old, with)})
	var got []string
	for _, problem := range problems {
		got = append(got, fmt.Sprintf("%s:%d", problem.Path, problem.Line))
	}
	if !slices.Equal(slices.Compact(got), want) {
		p.Errorf("%q for %q in %s: got %v, want errors at %v; notices: %v", with, old, path, problems, want, p.notices)
	}
}

// In each sample, lib defines area on line 3 and has an old error on line 5. user names area on line 4.
var samples = []struct {
	program, lib, user, warning string
	inCI                        bool
	content                     map[string]string
}{
	{"gopls", "lib/lib.go", "main.go", "\nfunc unused(n int) { n = n }", true, map[string]string{
		"go.mod":     "module m\n\ngo 1.22\n",
		"lib/lib.go": "package lib\n//top\nfunc Area(side int) int { return side * 2 }\n\nfunc Old() int { return stale }\n",
		"main.go":    "package main\nimport \"m/lib\"\n\nfunc main() { lib.Area(1) }\n",
	}},
	{"pyright-langserver", "lib.py", "main.py", "\n1 == 2", true, map[string]string{
		"lib.py":  "\n#top\ndef Area(side: int): return side * 2\n\ndef old(): return stale\n",
		"main.py": "import lib\n\n\nlib.Area(1)\n",
	}},
	{"typescript-language-server", "lib.ts", "main.ts", "\nconst unused = 1", false, map[string]string{
		"tsconfig.json": "{}",
		"lib.ts":        "\n//top\nexport function Area(side: number) { return side * 2 }\n\nexport const old = stale\n",
		"main.ts":       "import * as lib from './lib'\n\n\nlib.Area(1)\n",
	}},
	{"rust-analyzer", "src/shapes.rs", "src/main.rs", "\nfn BadName() {}", false, map[string]string{
		"Cargo.toml":    "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/shapes.rs": "\n//top\npub fn Area(side: i32) -> i32 { side * 2 }\n\npub fn old() -> i32 { stale }\n",
		"src/main.rs":   "mod shapes;\n\n\nuse shapes::Area; fn main() {}\n",
	}},
	{"clangd", "lib.h", "main.cpp", "\n#warning careful", false, map[string]string{
		"compile_flags.txt": "-xc++\n",
		"lib.h":             "\n//top\ninline int Area(int side) { return side * 2; }\n\ninline int old() { return stale; }\n",
		"main.cpp":          "#include \"lib.h\"\n\n\nint main() { return Area(1); }\n",
	}},
}

func TestOnlyNewErrorsAreReported(t *testing.T) {
	for _, s := range samples {
		t.Run(s.program, func(t *testing.T) {
			if s.inCI {
				need(t, s.program)
			} else if testing.Short() || exec.Command(s.program, "--version").Run() != nil {
				t.Skipf("needs %s, which CI does without", s.program)
			}
			p := newProject(t, s.content)
			p.edit(s.lib, "* 2", "* missing", s.lib+":3") // the server starts only now
			p.edit(s.lib, "* missing", "* 2")
			p.edit(s.lib, "* 2", "* stale", s.lib+":3") // with the old one's message
			p.edit(s.lib, "* stale", "* 2")
			p.edit(s.lib, "Area", "Size", s.user+":4")

			// Someone else takes that back, so the name is there again.
			p.edit(s.user, "Area", "Size")
			p.replace(s.lib, "Size", "Area")
			p.edit(s.user, "Size", "Area")
			p.edit(s.user, "Area", "Size", s.user+":4")

			p.edit(s.lib, "top", "top"+s.warning) // the old error moves
			if len(p.processes) != 1 {
				t.Errorf("the server started %d times", len(p.processes))
			}
		})
	}
}

func goProject(t *testing.T) *project {
	need(t, "gopls")
	return newProject(t, samples[0].content)
}

func TestFilesThatComeAndGoAreFollowed(t *testing.T) {
	p := goProject(t)
	p.edit("lib/lib.go", "* 2", "* 3")
	p.replace("lib/more.go", "", "package lib\nconst factor = 2\n")
	p.edit("lib/lib.go", "* 3", "* factor")
	p.edit("lib/lib.go", "* factor", "* 3")
	if err := os.Remove(filepath.Join(p.root, "lib/more.go")); err != nil {
		t.Fatal(err)
	}
	p.edit("lib/lib.go", "* 3", "* factor", "lib/lib.go:3")
	p.edit("lib/new.go", "", "package lib\nvar n int = \"\"\n", "lib/new.go:2")
	p.edit("lib/tagged.go", "", "//go:build custom\n\npackage lib\n")
	p.edit("lib/lib.go", "* factor", "* other", "lib/lib.go:3")
}

func TestAPackageThatIsInstalledLaterIsFound(t *testing.T) {
	need(t, "pyright-langserver")
	const packages = ".venv/lib/python3.11/site-packages/"
	p := newProject(t, map[string]string{
		"a.py": "pass\n", packages + "first.py": "", ".gitignore": ".venv\n", "pyrightconfig.json": `{"venvPath": ".", "venv": ".venv"}`,
	})
	p.edit("a.py", "pass", "import second", "a.py:1")
	p.replace("a.py", "import second", "pass")
	p.replace(packages+"second.py", "", "")
	p.edit("a.py", "pass", "import second")
}

func TestAnNpmPackageThatIsInstalledLaterIsFound(t *testing.T) {
	if testing.Short() || exec.Command("typescript-language-server", "--version").Run() != nil {
		t.Skip("needs typescript-language-server, which CI does without")
	}
	p := newProject(t, map[string]string{"a.ts": "//\n", "tsconfig.json": "{}", ".gitignore": "node_modules\n", "node_modules/first/index.d.ts": ""})
	p.edit("a.ts", "//", "export { n } from 'second'", "a.ts:1")
	p.replace("a.ts", "export { n } from 'second'", "//")
	p.replace("node_modules/second/index.d.ts", "", "export const n: number")
	p.replace("node_modules/.package-lock.json", "", "{}")
	p.edit("a.ts", "//", "export { n } from 'second'")
}

func TestAServerThatEndsIsReplaced(t *testing.T) {
	p := goProject(t)
	p.edit("lib/lib.go", "* 2", "* a", "lib/lib.go:3")
	p.processes[0].Close()
	p.standIns = []string{"exit 1"}
	p.edit("lib/lib.go", "* a", "* b", "lib/lib.go:3")
}

func TestABrokenServerIsGivenUpOnce(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	for line, want := range map[string]string{
		"echo no such toolchain >&2; exit 3":                "it keeps ending (exit 3): no such toolchain",
		`printf 'Content-Length: 99999999999\r\n\r\n'; cat`: "a message has no length, or one over 64 MB",
		"sleep 600": "it stopped answering",
	} {
		if patience = time.Minute; line == "sleep 600" {
			patience = 50 * time.Millisecond
		}
		p := newProject(t, map[string]string{"a.go": "package a\n", ".venv/bin/gopls": ""})
		if err := os.Chmod(filepath.Join(p.root, ".venv/bin/gopls"), 0o755); err != nil {
			t.Fatal(err)
		}
		p.standIns = slices.Repeat([]string{line}, 10)
		p.edit("a.go", "a\n", "b\n")
		p.edit("a.go", "b\n", "c\n")
		p.Close()
		if len(p.processes) != maxStarts || len(p.notices) != 1 || !strings.HasSuffix(p.notices[0], want) {
			t.Errorf("%s: %d starts, and the notices %q", line, len(p.processes), p.notices)
		}
	}
}

func TestOnlyWhatOthersCanSeeLeadsToOtherFiles(t *testing.T) {
	const before = "class Shape:\n    def area(\n        self,\n    ):\n        return 1\n\ndef other():\n    pass\n"
	for _, c := range []struct{ old, with, want string }{
		{"return 1", "return 2", ""},
		{"pass\n", "pass\n\ndef more(): pass\n", ""},
		{"self,\n", "self,\n        unit,\n", "Shape area"},
		{"def other():\n    pass\n", "", "other"},
	} {
		if got := strings.Join(changedNames("a.py", Change{before, strings.Replace(before, c.old, c.with, 1)}), " "); got != c.want {
			t.Errorf("%q for %q: got %q, want %q", c.with, c.old, got, c.want)
		}
	}
}
