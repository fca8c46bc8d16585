package app_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/report/audit"
	"github.com/lode/lode/internal/testkit/modeltest"
)

// answering is a user who gives these decisions in turn.
type answering []approve.Decision

func (a *answering) Approve(context.Context, approve.Request) (approve.Decision, error) {
	decision := (*a)[0]
	*a = (*a)[1:]
	return decision, nil
}

func audited(t *testing.T, approver approve.Approver, script ...modeltest.Reply) (c *app.Conversation, entries func(kind string) []audit.Entry) {
	home := t.TempDir()
	t.Setenv("LODE_HOME", home)
	t.Setenv("LODE_AUDIT", "")
	model, err := provider.Open(t.Context(), provider.Options{Name: "openai:scripted", BaseURL: modeltest.Serve(t.Cleanup, script...).URL})
	if err != nil {
		t.Fatal(err)
	}
	c = converse(t, app.AgentOptions{
		Settings: config.Load(home, nil), Model: model, Approver: approver, Emit: func(event.Event) {}, Remember: true,
		Rules: app.Rules{MaxTurns: 9, Tests: verify.Config{Skip: true}}, Sandbox: app.Sandbox{Kind: "none"}, CommandTimeout: 1 << 40,
	})
	return c, func(kind string) (entries []audit.Entry) {
		content, err := os.ReadFile(filepath.Join(home, audit.File))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			var entry audit.Entry
			if err := json.Unmarshal([]byte(line), &entry); err != nil {
				t.Fatal(err)
			} else if entry.Type == kind {
				entries = append(entries, entry)
			}
		}
		return entries
	}
}

func TestAuditSaysWhoDecided(t *testing.T) {
	c, entries := audited(t, &answering{{Allowed: true, Always: true}, {Reason: "not that one"}},
		modeltest.Use("bash", `{"command":"touch a"}`, "bash", `{"command":"touch a"}`, "bash", `{"command":"touch b"}`), modeltest.Say("Done."))
	ended(c.Do(t.Context(), app.Task(loop.Task{Text: "touch"})))
	var got []string
	for _, e := range entries("approval") {
		got = append(got, strings.TrimSpace(strings.Join([]string{e.Subject, e.Status, e.By, e.Reason}, " ")))
	}
	if want := []string{"touch a allowed user", "touch a allowed always", "touch b denied user not that one"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAuditHasRequestsBesideTheConversation(t *testing.T) {
	c, entries := audited(t, approve.Always{}, modeltest.Say(strings.Repeat("Many words. ", 600)), modeltest.Say("[]"), modeltest.Reply{Status: 400, Text: "no summaries"})
	ended(c.Do(t.Context(), app.Task(loop.Task{Text: "Always use tabs"})))
	if _, err := c.Compact(t.Context(), ""); err == nil {
		t.Error("the request did not fail")
	}
	var got []string
	for _, e := range entries("request") {
		got = append(got, e.Step+" "+e.Status+" "+e.Model)
	}
	if want := []string{"plan ok openai:scripted", "remember ok openai:scripted", "summarise failed openai:scripted"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
