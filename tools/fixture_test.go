package tools_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/shell"
)

const budget = 1000

type (
	files = map[string]string
	args  = map[string]any
)

// fixture calls tools on a real repository, and remembers what they showed.
type fixture struct {
	*testing.T
	dir       string
	workspace *tools.Workspace
	history   session.History
	task      string
	forgetful bool // no call knows what an earlier one showed
}

func setup(t *testing.T, contents files) *fixture {
	t.Helper()
	project := projecttest.New(t, contents)
	workspace, err := tools.Open(tools.Config{
		Root: project.Root, Index: project.Index, Searcher: project.Searcher, Runner: shell.Local{}, CommandTimeout: time.Hour,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { workspace.Close() })
	return &fixture{T: t, dir: project.Root, workspace: workspace}
}

// prepare takes arguments as args, or as JSON in a string.
func (f *fixture) prepare(name string, arguments any) (tools.Action, error) {
	text, isText := arguments.(string)
	if !isText {
		data, _ := json.Marshal(arguments)
		text = string(data)
	}
	all := f.workspace.Tools()
	tool := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == name })]
	if f.forgetful {
		f.history = nil
	}
	scope := f.history.Scope(budget, false)
	scope.Task, scope.KeepsCuts = f.task, false
	return tool.Prepare(scope, text)
}

// call returns what the model would be told, having checked it against the budget.
func (f *fixture) call(name string, arguments any) string {
	f.Helper()
	var output tools.Output
	action, err := f.prepare(name, arguments)
	if err == nil {
		output, err = action.Run(f.Context())
	}
	if err != nil {
		output.Text = "Error: " + err.Error()
	}
	if size := textsize.EstimateTokens(output.Text); size > budget {
		f.Errorf("%s gave %d tokens", name, size)
	}
	f.history = append(f.history, session.Entry{}.Showing(output))
	return output.Text
}

// expect checks that a call's result has each text, or lacks it if it begins with "!".
func (f *fixture) expect(name string, arguments any, texts ...string) {
	f.Helper()
	got := f.call(name, arguments)
	for _, text := range texts {
		if part, absent := strings.CutPrefix(text, "!"); strings.Contains(got, part) == absent {
			f.Errorf("%s %.200v: want %q, got:\n%s", name, arguments, text, got)
		}
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) save(name, content string) {
	f.Helper()
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f *fixture) holds(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.path(name)); err != nil || string(got) != want {
		f.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func edit(path, before, after string) args {
	return args{"path": path, "old_text": before, "new_text": after}
}
