package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTrustLapsesWithAnyFileThatItCovers(t *testing.T) {
	for _, name := range []string{".mcp.json", "sub/.mcp.json", ".agents/skills/a/b/run.sh", ".agents/agents/a.md", ".claude/commands/a.md", "sub/.claude/skills/a/SKILL.md"} {
		dir := setUp(t, map[string]string{projectFile: `test_command = "x"`, "project/sub/.agents/skills/s/SKILL.md": "s"})
		sub := filepath.Join(dir, "sub")
		for i, change := range []func(){
			func() { testenv.Write(t, dir, map[string]string{name: "one\n"}) },
			func() { testenv.Write(t, dir, map[string]string{name: "two\n"}) },
			func() { must(t, os.Remove(filepath.Join(dir, name))) },
		} {
			must(t, Load(sub, nil).Project.Grant())
			before := Load(sub, nil)
			if dirs, trusted := before.ProjectFolders("skills"); !trusted || len(dirs) == 0 || given(before) == "" {
				t.Fatalf("%s: not trusted: %v", name, dirs)
			}
			change()
			if _, trusted := before.ProjectFolders("skills"); trusted || given(Load(sub, nil)) != "" || before.Project.Trust() != Lapsed {
				t.Errorf("%s: trust outlives change %d", name, i)
			}
			if given(LoadForSearch(sub, nil)) == "" {
				t.Errorf("%s: a search looked at it", name)
			}
		}
	}
}

func TestTrustFollowsLinksAndIsBounded(t *testing.T) {
	dir := setUp(t, map[string]string{"project/.claude/skills/a/SKILL.md": "a\n", "project/shared/SKILL.md": "b", "project/sub/.claude/agents/c.md": "c"})
	skills := filepath.Join(dir, ".claude/skills")
	must(t, os.Symlink("../../shared", filepath.Join(skills, "b")))
	must(t, os.Symlink(".", filepath.Join(skills, "loop")))
	must(t, syscall.Mkfifo(filepath.Join(skills, "pipe"), 0o600))
	p := &Load(dir, nil).Project
	must(t, p.Grant())
	testenv.Write(t, skills, map[string]string{"a/SKILL.md": "\ufeffa\r\n", "a/__pycache__/x.pyc": "x"})
	if p.Trust() != Trusted || Load(filepath.Join(dir, "sub"), nil).Project.Trust() == Trusted {
		t.Error("trust must outlive other line ends, and not reach a subfolder's own files")
	}
	if testenv.Write(t, dir, map[string]string{"shared/SKILL.md": "other"}); p.Trust() != Lapsed {
		t.Error("trust outlives a change behind a link")
	}
	must(t, os.Truncate(filepath.Join(skills, "a/SKILL.md"), maxTrustedBytes+1))
	if err := p.Grant(); !strings.Contains(fmt.Sprint(err), "256 MiB") {
		t.Error(err)
	}
}

func TestTheUsersFoldersAreNotAProjects(t *testing.T) {
	dir := setUp(t, map[string]string{"project/.claude/skills/a": "", "home/skills/b": ""})
	t.Setenv("HOME", dir)
	s := Load(dir, nil)
	if dirs, _ := s.ProjectFolders("skills"); len(dirs) != 0 || len(s.UserFolders("skills")) != 2 {
		t.Error(dirs, s.UserFolders("skills"))
	}
}

func TestServersByLayerAndTrust(t *testing.T) {
	dir := setUp(t, map[string]string{
		userFile:    "[mcp.a]\ncommand = 'mine'\nargs = ['--key', 'hunter2']",
		projectFile: "[mcp.b]\ncommand = 'toml'",
		"project/.mcp.json": "\ufeff" + `{"mcpServers": {"a": {"command": "${SET}/${UNSET:-d}", "other": 1}, "b": {"command": "json"}, "c": {"url": "${UNSET}"},
			"d": {"type": "sse", "url": "u"}, "e": {"command": "x", "args": "y"}, "f": {"url": "u", "headers": {"K": "hunter2"}, "disabled": true}}}`,
	})
	t.Setenv("SET", "${HOME}")
	list := func() (all []string) {
		for _, s := range Load(dir, nil).Servers() {
			if !s.Untrusted && !s.Disabled {
				all = append(all, fmt.Sprintf("%s=%s%.27s", s.Name, s.Command, s.Problem))
			}
		}
		return all
	}
	if got := strings.Join(list(), "|"); got != "a=mine" {
		t.Error(got)
	}
	must(t, Load(dir, nil).Project.Grant())
	if got := strings.Join(list(), "|"); got != `a=${HOME}/d|b=toml|c=it needs the variable UNSET|d=type must be "stdio" or "ht|e=xargs must be a list of text` {
		t.Error(got)
	}
	if r := Load(dir, nil).Report(); strings.Contains(fmt.Sprint(r.Servers, r.Project.NeedsTrust), "hunter2") {
		t.Error(r.Servers, r.Project.NeedsTrust)
	}
}
