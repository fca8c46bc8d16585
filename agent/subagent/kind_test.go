package subagent_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/subagent"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
	"github.com/lode/lode/tools"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func present() []tools.Tool {
	return append(new(tools.Workspace).Tools(), tools.Tool{Name: "web_fetch", ReadOnly: true}, tools.Tool{Name: "db__query", Family: "mcp"},
		tools.Tool{Name: "db__drop", Family: "mcp"}, tools.Tool{Name: "search__a_b", Family: "mcp", ReadOnly: true}, tools.Tool{Name: "_1p__get", Family: "mcp", ReadOnly: true})
}

// rights lists the tools of a kind, with a ! on those that may change things.
func rights(kind subagent.Kind) string {
	chosen, altering := kind.Choose(present(), false)
	var list []string
	for _, tool := range chosen {
		if slices.Contains(altering, tool.Name) {
			tool.Name += "!"
		}
		list = append(list, tool.Name)
	}
	return strings.Join(list, " ")
}

func TestWhatADefinitionGrants(t *testing.T) {
	for fields, want := range map[string]string{
		"":                                          "search read grep find",
		"tools:":                                    "search read grep find",
		"permissionMode: bypassPermissions":         "search read grep find",
		"tools: Read, Glob, WebFetch, Task":         "search read find web_fetch",
		"tools: Read Edit":                          "search read edit!",
		"tools:\n  - MultiEdit\n  - Bash":           "search edit! bash! job!",
		"tools: Bash(git log:*, Write), Read":       "search read bash",
		"tools: Bash\npermissionMode: plan":         "search bash",
		"tools: mcp__db":                            "search db__query! db__drop!",
		"tools: db__*":                              "search db__query! db__drop!",
		"tools: mcp__db__query":                     "search db__query!",
		"tools: DB__query, mcp__d, mcp__db__dr":     "search db__query!",
		"tools: mcp__search__a.b, mcp__1p":          "search search__a_b _1p__get",
		"tools: mcp\npermissionMode: plan":          "search search__a_b _1p__get",
		"tools: mcp\ndisallowedTools: mcp__db__dr*": "search search__a_b _1p__get",
		"tools: '*'\ndisallowedTools: Write, Bash(rm:*), mcp__db__drop": "search read grep find edit! web_fetch db__query! search__a_b _1p__get",
	} {
		text := "---\ndescription: d\n" + fields + "\n---\nLook.\n"
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			kinds, problems := subagent.Load(folder(t, map[string]string{"mine.md": text}))
			if kind := kinds[len(kinds)-1]; problems != nil || kind.Name != "mine" || rights(kind) != want {
				t.Errorf("%q: %s has %q, want %q; %v", text, kind.Name, rights(kind), want, problems)
			}
		}
	}
}

func TestTheBuiltInKinds(t *testing.T) {
	kinds, _ := subagent.Load()
	var got []string
	for _, kind := range kinds {
		got = append(got, kind.Name+": "+rights(kind))
	}
	if want := []string{
		"explore: search read grep find", "review: search read grep find bash", "test: search read grep find bash! job!",
		"general: search read grep find edit! write! bash! job! web_fetch db__query! db__drop! search__a_b _1p__get",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLaterFilesWinAndBadOnesAreNamed(t *testing.T) {
	user := folder(t, map[string]string{
		"review.md": "---\ndescription: the user's\n---\nLook.", "README.md": "These are mine.", "notes.txt": "",
		"bare.md": "Look.", "empty.md": "---\ndescription: d\n---\n", "turns.md": "---\ndescription: d\nmaxTurns: many\n---\nLook.",
		"name.md": "---\nname: a b\ndescription: d\n---\nLook.",
	})
	kinds, problems := subagent.Load(user, folder(t, map[string]string{"team/x.md": "---\nname: Review\ndescription: the project's\nmaxTurns: 3\n---\nLook."}))
	if last := kinds[len(kinds)-1]; len(kinds) != 4 || last.Name != "review" || last.Description != "the project's" || last.MaxTurns != 3 {
		t.Errorf("got %+v", kinds)
	}
	wants := []string{"bare.md is left out: its front matter needs a description", "empty.md is left out: it needs instructions", "name.md is left out: its name", "turns.md is left out: maxTurns"}
	if !slices.EqualFunc(problems, wants, func(problem error, want string) bool { return strings.Contains(problem.Error(), want) }) {
		t.Errorf("got %v", problems)
	}
}

func TestOnlyUnknownToolsAreAFaultOfADefinition(t *testing.T) {
	for fields, want := range map[string]string{
		"model: haiku": "", "model: haiku\ntools: nope": "that there are not: nope",
	} {
		kinds, _ := subagent.Load(folder(t, map[string]string{"mine.md": "---\ndescription: d\n" + fields + "\n---\nLook."}))
		if err := kinds[len(kinds)-1].Check(present()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", fields, err, want)
		}
	}
}
