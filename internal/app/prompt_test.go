package app_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/eval/trial"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/projecttest"
)

type lastRequest struct{ llm.Request }

func (m *lastRequest) Chat(_ context.Context, request llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	m.Request = request
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "Done."}}, nil
}

func TestTheFixedPromptWithAllThatIsBuiltIn(t *testing.T) {
	t.Setenv("LODE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	project := projecttest.New(t, map[string]string{"go.mod": "module a\n"})
	model := &lastRequest{}
	if _, err := app.RunTask(t.Context(), project, "Nothing.", app.AgentOptions{
		Settings: config.Load(project.Root, config.Overrides{"searxng_url": "https://search.test"}),
		Model:    provider.Model{Model: model, Name: "scripted", Window: 8000}, Rules: app.Rules{MaxTurns: 1},
		Approver: approve.Always{}, Emit: func(event.Event) {},
		Ask: func(context.Context, ask.Question) (string, error) { return "", nil },
	}); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range model.Tools {
		names = append(names, tool.Name)
		t.Logf("%s: %d tokens", tool.Name, session.RequestTokens(llm.Request{Tools: []llm.Tool{tool}}))
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != "ask_user bash edit find grep job read search skill task web_fetch web_search write" {
		t.Errorf("the tools are %s", got)
	}
	size := session.RequestTokens(llm.Request{System: model.System, Tools: model.Tools})
	t.Logf("in all: %d tokens", size)
	if size >= 1800 {
		t.Errorf("the fixed prompt is %d tokens", size)
	}
}

func TestATrialHasNoSkillsOrWebTools(t *testing.T) {
	t.Setenv("LODE_HOME", t.TempDir())
	model, settings := &lastRequest{}, config.Load(t.TempDir(), config.Overrides{"web_fetch": true})
	options := app.AgentOptions{Settings: settings, Model: provider.Model{Model: model, Name: "scripted", Window: 8000}, Rules: app.Rules{MaxTurns: 1}}
	attempt := tasks.Attempt{Dir: t.TempDir(), Scratch: t.TempDir(), Retrieval: "bm25"}
	attempt.Task.Prompt = "/debugging it"
	if _, err := trial.New(project.Retrieval{Notify: func(string) {}}, options, settings).Attempt(t.Context(), attempt); err != nil || model.Tools == nil {
		t.Fatalf("no request with tools was made: %v", err)
	}
	if slices.ContainsFunc(model.Tools, func(tool llm.Tool) bool { return tool.Name == "skill" || tool.Name == "web_fetch" }) {
		t.Errorf("the tools are %+v", model.Tools)
	}
}
