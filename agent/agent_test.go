package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	if kind := sandboxtest.Kind(); kind != "" {
		os.Setenv("LODE_SANDBOX", kind)
	}
	testenv.RunAsNewUser(m)
}

var write, done = modeltest.Use("write", `{"path":"new.txt","content":"new\n"}`), modeltest.Say("Done.")

func open(t *testing.T, dir string, options agent.Options, script ...modeltest.Reply) (*agent.Conversation, *modeltest.Server) {
	t.Helper()
	model := modeltest.Serve(t.Cleanup, script...)
	options.Model, options.BaseURL = "openai:scripted", model.URL
	c, err := agent.Open(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c, model
}

func run(t *testing.T, c *agent.Conversation, task, status string) agent.Result {
	t.Helper()
	result, err := c.Run(t.Context(), task)
	if result.Status != status || (err == nil) != (status == "completed") {
		t.Fatalf("got %+v, %v; want the status %s", result, err, status)
	}
	return result
}

func settings(t *testing.T, text string) {
	t.Setenv("LODE_HOME", t.TempDir())
	testenv.Write(t, os.Getenv("LODE_HOME"), map[string]string{"config.toml": text})
}

func TestOnlyAnOptionLoosensThePermission(t *testing.T) {
	dir := t.TempDir()
	settings(t, "permission = 'bypass'")
	c, _ := open(t, dir, agent.Options{}, write, done)
	run(t, c, "write", "refused")

	c, _ = open(t, dir, agent.Options{Permission: agent.AcceptEdits}, write, done)
	run(t, c, "write", "completed")
	c.Close()
	c, model := open(t, dir, agent.Options{Resume: c.Session()}, modeltest.Use("write", `{"path":"more.txt","content":"x"}`), done)
	run(t, c, "more", "refused")
	if !strings.Contains(string(model.Requests()[0].Body), "new.txt") {
		t.Error("the resumed conversation lacks its first task")
	}

	settings(t, "permission = 'plan'")
	c, _ = open(t, t.TempDir(), agent.Options{Approve: func(context.Context, agent.Approval) agent.Decision { return agent.Decision{Allow: true} }}, write, done)
	if result, _ := c.Run(t.Context(), "write"); result.Answer != "Done." || result.Changes != nil {
		t.Errorf("with the setting plan: %+v", result)
	}
}

func TestLimitsComeFromOptionsAndThenSettings(t *testing.T) {
	settings(t, "max_turns = 1")
	c, _ := open(t, t.TempDir(), agent.Options{Permission: agent.AcceptEdits}, write, done)
	if result := run(t, c, "write", "max_turns"); len(result.Changes) != 1 || result.Usage.InputTokens == 0 {
		t.Errorf("an unfinished task must list its changes and usage: %+v", result)
	}
	c, _ = open(t, t.TempDir(), agent.Options{Permission: agent.AcceptEdits, MaxTurns: 2}, write, done)
	run(t, c, "write", "completed")
}

func TestEventsAreObjectsWithTheirType(t *testing.T) {
	var kinds []string
	c, _ := open(t, t.TempDir(), agent.Options{OnEvent: func(event agent.Event) {
		var object struct{ Type string }
		if err := json.Unmarshal(event.JSON, &object); err != nil || object.Type != event.Type {
			t.Errorf("%s: %s: %v", event.Type, event.JSON, err)
		}
		kinds = append(kinds, event.Type)
	}}, write, done)
	run(t, c, "write", "refused")
	if !slices.Contains(kinds, "tool_call") || kinds[len(kinds)-1] != "done" {
		t.Errorf("got %v", kinds)
	}
}

func TestUndoKeepsALaterChange(t *testing.T) {
	dir := t.TempDir()
	c, _ := open(t, dir, agent.Options{Permission: agent.AcceptEdits}, write, done)
	if _, err := c.Undo(t.Context()); !errors.Is(err, agent.ErrNothingToUndo) {
		t.Errorf("before any task: %v", err)
	}
	run(t, c, "write", "completed")
	testenv.Write(t, dir, map[string]string{"new.txt": "mine\n"})
	_, err := c.Undo(t.Context())
	if kept, _ := os.ReadFile(filepath.Join(dir, "new.txt")); !errors.Is(err, agent.ErrConflict) || !strings.Contains(err.Error(), "new.txt") || string(kept) != "mine\n" {
		t.Errorf("got %v, and the file has %q", err, kept)
	}
}

func TestCloseInterruptsATaskBesideWhichNoneCanRun(t *testing.T) {
	asked, ended := make(chan struct{}), make(chan error)
	dir := t.TempDir()
	c, _ := open(t, dir, agent.Options{Approve: func(ctx context.Context, _ agent.Approval) agent.Decision {
		close(asked)
		<-ctx.Done()
		return agent.Decision{Allow: true}
	}}, write, done)
	go func() {
		_, err := c.Run(t.Context(), "write")
		ended <- err
	}()
	<-asked
	if _, err := c.Run(t.Context(), "another"); !errors.Is(err, agent.ErrBusy) {
		t.Errorf("beside a task: %v", err)
	}
	c.Close()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the task: %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "new.txt")); err == nil {
		t.Error("an approval that came too late was acted on")
	}
	if _, err := c.Undo(t.Context()); !errors.Is(err, agent.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	dir, model := t.TempDir(), modeltest.Serve(t.Cleanup)
	refused := func(dir string, options agent.Options, words string) {
		t.Helper()
		if options.BaseURL = model.URL; options.Model == "" {
			options.Model = "openai:scripted"
		}
		if _, err := agent.Open(t.Context(), dir, options); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
	for words, options := range map[string]agent.Options{
		"sudo": {Permission: "sudo"}, "MaxTurns (-1)": {MaxTurns: -1}, "NaN": {MaxCost: math.NaN()},
		"blank": {TestCommand: " "}, "together": {TestCommand: "true", NoTest: true}, "zzz": {Resume: "zzz"}, "nobody": {Model: "nobody:x"},
	} {
		refused(dir, options, words)
	}
	refused("", agent.Options{}, "no folder")
	refused(filepath.Join(dir, "absent"), agent.Options{}, "not a folder")

	c, _ := open(t, dir, agent.Options{})
	run(t, c, " ", "")
	settings(t, "sandbax = 'docker'")
	refused(dir, agent.Options{}, "sandbax")
}
