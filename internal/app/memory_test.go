package app_test

import (
	"context"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/eval/tasks"
	"github.com/lode/lode/eval/trial"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/projecttest"
)

// slowLearner answers a task at once, and a request for facts only when it is released.
type slowLearner struct {
	asked   chan context.Context
	release chan struct{}
	tasks   []string
}

func (m *slowLearner) Chat(ctx context.Context, request llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	if request.Tools != nil {
		m.tasks = append(m.tasks, request.Messages[len(request.Messages)-1].Text)
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "Done."}}, nil
	}
	m.asked <- ctx
	select {
	case <-m.release:
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: `[{"quote": "Always use tabs"}]`}}, nil
	case <-ctx.Done():
		return llm.Reply{}, ctx.Err()
	}
}

func learning(t *testing.T) (*slowLearner, app.AgentOptions) {
	t.Setenv("LODE_HOME", t.TempDir())
	model := &slowLearner{asked: make(chan context.Context, 9), release: make(chan struct{})}
	return model, app.AgentOptions{
		Model: provider.Model{Model: model, Name: "scripted", Window: 8000}, Rules: app.Rules{MaxTurns: 5},
		Approver: approve.Always{}, Emit: func(event.Event) {}, Remember: true, Background: true,
	}
}

func converse(t *testing.T, options app.AgentOptions) *app.Conversation {
	c, err := app.Converse(t.Context(), projecttest.New(t, map[string]string{"a.txt": "a\n"}), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestLearningInTheBackgroundYieldsOnlyOnAScarceModel(t *testing.T) {
	for _, scarce := range []bool{false, true} {
		model, options := learning(t)
		options.Model.Scarce = scarce
		c := converse(t, options)
		ended(c.Do(t.Context(), app.Task(loop.Task{Text: "Always use tabs"})))
		request := <-model.asked
		if done := ended(c.Do(t.Context(), app.Task(loop.Task{Text: "tidy up"}))); done.Status != event.Completed || (request.Err() != nil) != scarce {
			t.Errorf("scarce %v: %s, and the request for facts: %v", scarce, done.Status, request.Err())
		}
		close(model.release)
		c.FinishLearning(t.Context())
		if facts, err := c.Memory().InForce(); len(facts) != 1 || (len(model.asked) == 1) != scarce {
			t.Errorf("scarce %v: %+v after %d more requests: %v", scarce, facts, len(model.asked), err)
		}
	}
}

func TestCloseEndsLearning(t *testing.T) {
	model, options := learning(t)
	c := converse(t, options)
	ended(c.Do(t.Context(), app.Task(loop.Task{Text: "Always use tabs"})))
	request := <-model.asked
	if c.Close(); request.Err() == nil {
		t.Error("the request goes on")
	}
}

func TestLearningKeepsToTheLimitOnTokens(t *testing.T) {
	model, options := learning(t)
	close(model.release)
	options.Remember = false
	used := ended(converse(t, options).Do(t.Context(), app.Task(loop.Task{Text: "Always use tabs"}))).Usage

	options.Remember, options.Background, options.Rules.Spending.MaxTokens = true, false, used.Input+used.Output+50
	if done := ended(converse(t, options).Do(t.Context(), app.Task(loop.Task{Text: "Always use tabs"}))); done.Status != event.Completed || len(model.asked) > 0 {
		t.Errorf("%s, with %d requests for facts", done.Status, len(model.asked))
	}
}

func TestATrialHasNoMemory(t *testing.T) {
	model, options := learning(t)
	close(model.release)
	options.Background = false
	if _, err := converse(t, options).Memory().Add(memory.Draft{Text: "Answer briefly", Scope: memory.User}); err != nil {
		t.Fatal(err)
	}
	attempt := tasks.Attempt{Dir: t.TempDir(), Scratch: t.TempDir(), Retrieval: "bm25"}
	attempt.Task.Prompt = "Always use tabs"
	_, err := trial.New(project.Retrieval{Notify: func(string) {}}, options, &config.Settings{}).Attempt(t.Context(), attempt)
	if err != nil || len(model.tasks) != 1 || strings.Contains(model.tasks[0], "briefly") || len(model.asked) > 0 {
		t.Errorf("%q, with %d requests for facts: %v", model.tasks, len(model.asked), err)
	}
}

func TestEditedWordsAreNotLearned(t *testing.T) {
	model, options := learning(t)
	close(model.release)
	options.Background = false
	c := converse(t, options)
	ended(c.Do(t.Context(), app.Task(loop.Task{Text: "tidy up"})))
	edit := debug.EditedRequest{Through: 2, Messages: []debug.EditedMessage{{Index: new(0), Text: new("Always use tabs")}, {Role: "user", Text: new("Never use spaces")}}}
	if err := c.Edit(edit); err != nil {
		t.Fatal(err)
	}
	if done := ended(c.Do(t.Context(), app.GoOn(nil))); done.Status != event.Completed || len(model.asked) > 0 {
		t.Errorf("%s, with %d requests for facts", done.Status, len(model.asked))
	}
}
