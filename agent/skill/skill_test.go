package skill_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/agent/skill"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// folder writes files, or for a text that begins with "-> " links.
func folder(t *testing.T, kind skill.Kind, files map[string]string) skill.Folder {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return skill.Folder{Path: dir, Kind: kind, Source: "test", Within: dir}
}

func described(description, body string) string {
	return "---\ndescription: " + description + "\n---\n" + body
}

func call(t *testing.T, tool tools.Tool, arguments string) string {
	action, err := tool.Prepare(tools.Scope{Tokens: 1000}, arguments)
	if err != nil {
		t.Fatal(err)
	}
	output, err := action.Run(t.Context())
	if err != nil {
		return "Error: " + err.Error()
	} else if size := textsize.EstimateTokens(output.Text); size > 1000 {
		t.Errorf("%s gives %d tokens", arguments, size)
	}
	return output.Text
}

func TestTheFirstOfANameWinsAndBrokenOnesAreNamed(t *testing.T) {
	far := folder(t, skill.Skill, map[string]string{"deploy/SKILL.md": described("far", "b"), "bare/SKILL.md": described("sound", "b")})
	near := folder(t, skill.Skill, map[string]string{
		"deploy/SKILL.md": described("near", "b"), "mine/SKILL.md": "---\nname: debugging\ndescription: my way\n---\nb",
		"quiet/SKILL.md": "---\ndescription: d\ndisable-model-invocation: true\n---\nb", "notes/a.txt": "no skill", "loose.md": "nor this",
		"bare/SKILL.md": "b", "empty/SKILL.md": described("d", ""), "open/SKILL.md": "---\nname: open", "two words/SKILL.md": described("d", "b"),
		"out/SKILL.md": "-> " + filepath.Join(far.Path, "deploy/SKILL.md"),
	})
	library := skill.Load(near, far, skill.Folder{Path: filepath.Join(far.Path, "absent")})
	_, listing, _ := strings.Cut(library.Tool(8000).Description, "\n")
	if want := "deploy: near\ndebugging: my way\nbare: sound\ncode-review\n"; !strings.HasPrefix(listing, want) || strings.Count(listing, "\n") != 5 {
		t.Errorf("the model is told of:\n%s", listing)
	}
	if _, ok := library.Command("quiet"); !ok {
		t.Error("a manual skill is no command")
	}
	reasons := map[string]string{"bare": "description", "empty": "no instructions", "open": "does not end", "two words": "rename", "out": "leaves the project"}
	for _, problem := range library.Problems {
		if want, ok := reasons[problem.Name]; !ok || !strings.Contains(problem.Reason, want) {
			t.Errorf("unexpected: %v", problem)
		}
	}
	if len(library.Problems) != len(reasons) {
		t.Errorf("problems: %v", library.Problems)
	}
}

func TestAnyNumberOfSkillsStaysInBudgetAndCanBeFound(t *testing.T) {
	for n, want := range map[int]string{1: "when asked.\ncode-review\n", 12: "…\n", 60: "job-059 code-review", 200: " more: give a few words"} {
		files := map[string]string{"zz/SKILL.md": described("Rotate the certificates.", "Rotated.")}
		for i := range n {
			files[fmt.Sprintf("job-%03d/SKILL.md", i)] = described(strings.Repeat("Does the job. ", 20)+"Use when asked.", "Secret steps.")
		}
		tool := skill.Load(folder(t, skill.Skill, files)).Tool(8000)
		listing := strings.NewReplacer("zz: Rotate the certificates.\n", "", "zz ", "").Replace(tool.Description)
		if size := textsize.EstimateTokens(tool.Description); size > 440 || !strings.Contains(listing, want) || strings.Contains(listing, "Secret") {
			t.Errorf("%d skills take %d tokens:\n%s", n, size, tool.Description)
		}
		if got := call(t, tool, `{"name": "the certificate rotation"}`); !strings.Contains(got, "closest:\nzz: Rotate") {
			t.Errorf("among %d, a search gives %s", n, got)
		}
		if got := call(t, tool, `{"name": "zz"}`); !strings.HasSuffix(got, "</lode>\nRotated.") {
			t.Errorf("among %d, loading gives %s", n, got)
		}
	}
}

func TestASkillsFiles(t *testing.T) {
	f := folder(t, skill.Skill, map[string]string{
		"pdf/SKILL.md": described("d", strings.Repeat("A step.\n", 600)+"Last step."), "pdf/references/forms.md": "caf\xe9\r\nforms", "pdf/logo.png": "\x00\x01\x00\x00\x00",
		"pdf/.env": "TOKEN=hunter2", "pdf/settings.txt": "-> .env", "pdf/out.txt": "-> ../private.txt", "private.txt": "hunter2",
	})
	tool := skill.Load(f).Tool(8000)
	for arguments, want := range map[string]string{
		``:                                       "references/forms.md",
		`, "file": "SKILL.md"`:                   "call again with offset",
		`, "offset": 4000`:                       "Last step.",
		`, "offset": 9000`:                       "outside the text",
		`, "file": "references/forms.md"`:        "café\nforms",
		`, "file": "references"`:                 "references/forms.md",
		`, "file": "forms.md"`:                   "no such file. It has: logo.png",
		`, "file": "logo.png"`:                   "not text",
		`, "file": ".env"`:                       "secrets",
		`, "file": "settings.txt"`:               "secrets",
		`, "file": "out.txt"`:                    "outside the skill's folder",
		`, "file": "../private.txt"`:             "outside the skill's folder",
		`, "file": "` + f.Path + `/private.txt"`: "outside the skill's folder",
		`, "file": "` + f.Path + `/pdf/references/forms.md"`: "café",
	} {
		if got := call(t, tool, `{"name": "pdf"`+arguments+`}`); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s gives %.300q, want %q", arguments, got, want)
		}
	}
}

func TestBuiltInSkillsFitOneResultOfASmallWindow(t *testing.T) {
	tool := skill.Load().Tool(8000)
	for _, name := range []string{"code-review", "debugging", "refactoring", "writing-tests"} {
		if got := call(t, tool, `{"name": "`+name+`"}`); !strings.Contains(got, "`search`") || strings.Contains(got, "offset") {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestArguments(t *testing.T) {
	library := skill.Load(
		folder(t, skill.Template, map[string]string{"git/fix.md": `[$1|$2|$3] $ARGUMENTS, $100 \$1`}),
		folder(t, skill.Skill, map[string]string{"sum/SKILL.md": described("d", "awk '{print $1}' $ARGUMENTS")}),
	)
	for typed, want := range map[string]string{
		"/git:fix":                  "[||] , $100 $1",
		`/git:fix "a b" 'c d' e f`:  `[a b|c d|e] "a b" 'c d' e f, $100 $1`,
		"/git:fix\ndon't $1 it's":   "[don't|$1|it's] don't $1 it's, $100 $1",
		`/GIT:fix "open $ARGUMENTS`: `["open|$ARGUMENTS|] "open $ARGUMENTS, $100 $1`,
		"/sum a.txt":                "</lode>\nawk '{print $1}' a.txt",
	} {
		name, arguments, _ := skill.ParseCommand(typed)
		command, _ := library.Command(name)
		if got, err := command.Expand(arguments); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
	for _, typed := range []string{"/etc/hosts is wrong", "/", "/ 2", "// a comment", "fix /sum"} {
		if name, _, ok := skill.ParseCommand(typed); ok {
			t.Errorf("%q is taken for the command %q", typed, name)
		}
	}
}

func TestALoadedSkillHasNoPlaceholder(t *testing.T) {
	tool := skill.Load(folder(t, skill.Skill, map[string]string{"fix/SKILL.md": described("d", `Fix $ARGUMENTS, not \$ARGUMENTS or $1.`), "fix/run.sh": "echo $ARGUMENTS"})).Tool(8000)
	for arguments, want := range map[string]string{`{"name":"fix"}`: "Fix [the task], not $ARGUMENTS or $1.", `{"name":"fix","file":"run.sh"}`: "echo $ARGUMENTS"} {
		if got := call(t, tool, arguments); !strings.Contains(got, want) {
			t.Errorf("%s gives %q", arguments, got)
		}
	}
}
