package app_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
)

func planConversation(t *testing.T, script ...modeltest.Reply) (*app.Conversation, *modeltest.Server) {
	t.Setenv("LODE_HOME", t.TempDir())
	server := modeltest.Serve(t.Cleanup, script...)
	base, _ := url.Parse(server.URL)
	c, err := app.Converse(t.Context(), projecttest.New(t, map[string]string{"notes.txt": "notes\n"}), app.AgentOptions{
		Model:    provider.Model{Name: "scripted", Window: 8000, Model: llm.OpenAI{BaseURL: base}},
		Rules:    app.Rules{MaxTurns: 9, Tests: verify.Config{Timeout: time.Hour, MaxIterations: 2}},
		Approver: approve.Always{Allowed: true}, Emit: func(event.Event) {}, Sandbox: app.Sandbox{Kind: sandboxtest.Kind()},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, server
}

func TestAPlainMessageFollowsThePlansState(t *testing.T) {
	var c *app.Conversation
	draft, write := modeltest.Say("# T\n## Milestone 1\n- a exists\nCheck: `test -f a`"), modeltest.Use("write", `{"path":"a","content":"a"}`)
	interjected := draft
	interjected.Before = func() { _ = c.FollowUp(loop.Task{Text: "and do it now"}) }
	c, server := planConversation(t, modeltest.Use("ask_user", `{"question":"Name?"}`, "ask_user", `{"question":"Size?"}`),
		interjected, write, draft, write, draft, write, modeltest.Say("Done."), modeltest.Say("Hello."))
	var id string
	expect := func(status event.Status, state plan.State, requests int) func(event.Done, error) {
		return func(done event.Done, err error) {
			t.Helper()
			p, _, _ := c.OpenPlan()
			_, missing := os.Stat(filepath.Join(c.Project.Root, "a"))
			if id = p.ID; err != nil || done.Status != status || p.State != state || len(server.Requests()) != requests || (missing == nil) != (state == plan.Done) {
				t.Fatalf("%+v, %v, %s, after %d requests; %v", done, err, p.State, len(server.Requests()), missing)
			}
		}
	}
	ctx := t.Context()
	expect(plan.AwaitingAnswers, plan.Waiting, 1)(c.Do(ctx, app.DraftPlan("make a file")))
	expect(plan.AwaitingAnswers, plan.Waiting, 1)(c.Do(ctx, app.Message(loop.Task{Text: "a"})))
	expect(event.Completed, plan.Ready, 4)(c.Do(ctx, app.Message(loop.Task{Text: "small"})))
	expect(event.Completed, plan.Ready, 6)(c.Do(ctx, app.Message(loop.Task{Text: "go ahead"})))
	expect(event.Failed, plan.Ready, 6)(ended(c.Do(ctx, app.Task(loop.Task{Text: "go ahead"}))), nil)
	expect(event.Failed, plan.Ready, 6)(ended(c.Do(ctx, app.GoOn(&approve.Decision{Allowed: true}))), nil)
	expect(event.Completed, plan.Done, 8)(c.Do(ctx, app.RunPlan(id, 0, nil)))
	expect(event.Completed, plan.Done, 9)(c.Do(ctx, app.Message(loop.Task{Text: "hello"})))
}

func TestAPlanLongerThanTheWindowRuns(t *testing.T) {
	text := "# Long\n## Goal\nStay small.\n"
	for i := range 5 {
		text += fmt.Sprintf("## Milestone %d: Part %[1]d\n%s\n- ends with part %[1]d\nCheck: `true`\n", i+1, strings.Repeat("Many more words. ", 400))
	}
	script := []modeltest.Reply{modeltest.Say("# T\n## Milestone 1\n- a")}
	for range 15 {
		script = append(script, modeltest.Reply{Choose: func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(string(r.Body), "You write the notes") { // for a summary
				return modeltest.Say("Nothing needed a change, as all that this part asks for was there.")
			}
			return modeltest.Use("no_change", `{"reason":"It is there."}`)
		}})
	}
	c, server := planConversation(t, script...)
	_, _ = c.Do(t.Context(), app.DraftPlan("long"))
	p, _, _ := c.OpenPlan()
	store, _ := app.Plans(c.Project.Root)
	if _, err := store.Edit(p.ID, 1, []byte(text)); err != nil {
		t.Fatal(err)
	}
	if done, err := c.Do(t.Context(), app.RunPlan(p.ID, 0, nil)); err != nil || done.Status != event.Completed {
		t.Fatalf("%+v, %v", done, err)
	}
	requests := server.Requests()
	if last := string(requests[len(requests)-1].Body); len(last) > 4*8000 || !strings.Contains(last, "Stay small.") || !strings.Contains(last, "ends with part 5") {
		t.Errorf("the last request, of %d bytes: %s", len(last), last)
	}
}

func TestWhatACheckMustDoToPass(t *testing.T) {
	for check, want := range map[string]event.Status{
		"true":             event.Completed,
		"no-such-program":  event.CheckNotRun,
		"./to-be-written":  event.TestsFailed,
		"git push --force": event.CheckNotRun,
		`printf 'ok  \ta\t0.1s [no tests to run]\n'`:                         event.TestsFailed,
		`printf 'ok  \ta\t0.1s [no tests to run]\nok  \tb\t0.1s\n'`:          event.Completed,
		`printf 'test result: ok. 0 passed;\n'`:                              event.TestsFailed,
		`printf 'test result: ok. 2 passed;\ntest result: ok. 0 passed;\n' `: event.Completed,
	} {
		c, _ := planConversation(t, modeltest.Say("Done."), modeltest.Say("Still done."))
		if done := ended(c.Do(t.Context(), app.Task(loop.Task{Text: "look", Terms: session.Terms{Check: check}}))); done.Status != want {
			t.Errorf("%s: %+v", check, done)
		}
	}
}

func TestWaitingMessagesFollowAPlanToANewSession(t *testing.T) {
	old, server := planConversation(t, modeltest.Say("# T\n## Milestone 1\n- notes exist\nCheck: `test -f notes.txt`"), modeltest.Use("no_change", `{"reason":"They do."}`), modeltest.Say("Hello."))
	_, err := old.Do(t.Context(), app.DraftPlan("look"))
	p, _, _ := old.OpenPlan()
	if err = errors.Join(err, old.Steer(loop.Task{Text: "mind the tabs"}), old.FollowUp(loop.Task{Text: "then greet me"})); err != nil {
		t.Fatal(err)
	}
	old.Close()
	c, err := app.Converse(t.Context(), old.Project, old.Options())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Do(t.Context(), app.RunPlan(p.ID, 9, nil)); err == nil || len(c.Journal().History().Waiting()) > 0 {
		t.Fatalf("a run that was refused took the messages: %v", err)
	}
	done, err := c.Do(t.Context(), app.RunPlan(p.ID, 0, nil))
	requests := server.Requests()
	if err != nil || len(requests) != 3 || !strings.Contains(requests[1].Last(), "mind the tabs") || !strings.Contains(requests[2].Last(), "then greet me") {
		t.Fatalf("%+v, %v, after %d requests", done, err, len(requests))
	}
	if tree, err := session.Read(old.Journal().Path()); err != nil || len(tree.Latest().Waiting()) > 0 {
		t.Errorf("they still wait in the old session: %v", err)
	}
}

func TestRestoringFilesReopensTheMilestonesThatItTakesBack(t *testing.T) {
	write := func(name string) modeltest.Reply { return modeltest.Use("write", `{"path":"`+name+`","content":"x"}`) }
	said := modeltest.Say("Done.")
	c, _ := planConversation(t, modeltest.Say("# T\n## Milestone 1\n- a\nCheck: `test -f a`\n## Milestone 2\n- b\nCheck: `test -f b`"),
		write("a"), said, write("b"), said, write("b"), said, write("c"), said)
	_, _ = c.Do(t.Context(), app.DraftPlan("two files"))
	p, _, _ := c.OpenPlan()
	store, _ := app.Plans(c.Project.Root)
	backBeforeLastTask := func(want string) {
		t.Helper()
		_, err := c.Rewind(t.Context(), c.Journal().History().Last(session.Task).ID, true)
		now, _ := store.Find(p.ID)
		if got := fmt.Sprint(now.State, " ", now.Run.Milestones[0].State, " ", now.Run.Milestones[1].State); err != nil || got != want {
			t.Fatalf("the plan and its milestones are %s, want %s; %v", got, want, err)
		}
	}
	_, _ = c.Do(t.Context(), app.RunPlan(p.ID, 0, nil))
	backBeforeLastTask("stopped done pending")

	// The attempt that was set aside does not count against the one that followed it.
	_, _ = c.Do(t.Context(), app.RunPlan(p.ID, 0, nil))
	ended(c.Do(t.Context(), app.Task(loop.Task{Text: "one more"})))
	backBeforeLastTask("done done done")
}
