package loop_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// script is a model that gives its replies in order, and keeps the requests.
type script struct {
	replies  []llm.Reply
	requests []llm.Request
}

func (s *script) Chat(_ context.Context, request llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	s.requests = append(s.requests, request)
	if len(s.requests) > len(s.replies) {
		return llm.Reply{}, errors.New("the script has ended")
	}
	return s.replies[len(s.requests)-1], nil
}

func say(text string) llm.Reply {
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: text}}
}

// use calls tools, each with its own name as the subject.
func use(names ...string) llm.Reply {
	reply := say("")
	for _, name := range names {
		reply.Calls = append(reply.Calls, llm.Call{Name: name, Arguments: "{}"})
	}
	return reply
}

// bench is a loop with a journal in memory, two tools that only note that they ran, and no project.
type bench struct {
	*loop.Loop
	model  *script
	ran    []string
	events []string // their types
}

func newBench(t *testing.T, approver approve.Approver, replies ...llm.Reply) *bench {
	journal, err := session.Create("", session.Header{})
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{model: &script{replies: replies}}
	b.open(journal, approver, loop.Task{Text: "work"})
	return b
}

// open makes a new run, which shares nothing but the journal with any before it.
func (b *bench) open(journal *session.Journal, approver approve.Approver, task loop.Task) {
	recorder := event.NewRecorder(journal, func(ev event.Event) { b.events = append(b.events, ev.Type()) })
	client := loop.NewClient(loop.Model{Chat: b.model, Choice: session.Choice{Window: 8000}}, recorder)
	b.Loop = &loop.Loop{
		Recorder: recorder, Model: client, Window: compact.New(recorder, client, 8000), Meter: &budget.Meter{}, MaxTurns: 8,
		Tools: loop.Toolset{All: []tools.Tool{b.tool("look", tools.Looks), b.tool("command", tools.Executes)}},
		Execute: &loop.Executor{
			Recorder: recorder, Turn: semaphore.NewWeighted(1),
			Policy: &approve.Policy{Gate: approve.NewGate(approve.Default), Approver: approver},
			Run: func(ctx context.Context, _ llm.Call, action tools.Action) (tools.Output, error) {
				return action.Run(ctx)
			},
		},
	}
	b.Start = []loop.Step{loop.Intake{Loop: b.Loop, Task: task}.Open}
}

func (b *bench) tool(name string, effect tools.Effect) tools.Tool {
	return tools.Define(name, "", effect == tools.Looks, func(tools.Scope, struct{}) (tools.Action, error) {
		return tools.Action{Effect: effect, Subject: name, Run: func(context.Context) (tools.Output, error) {
			b.ran = append(b.ran, name+" after "+string(b.lastKind()))
			return tools.Output{Status: tools.OK, Text: "done"}, nil
		}}, nil
	})
}

func (b *bench) lastKind() session.Kind {
	history := b.Recorder.History()
	return history[len(history)-1].Kind
}

func (b *bench) finish(t *testing.T, want event.Status) event.Done {
	t.Helper()
	done := b.Finish(t.Context(), b.Run(t.Context()), nil, event.TestResult{})
	if done.Status != want {
		t.Fatalf("got %+v, want %s", done, want)
	}
	return done
}

func expect(t *testing.T, got []string, want string) {
	t.Helper()
	if joined := strings.Join(got, ", "); joined != want {
		t.Errorf("got  %s\nwant %s", joined, want)
	}
}

var allowAll = approve.Always{Allowed: true}

func TestAnActionIsApprovedAndJournalledBeforeItRuns(t *testing.T) {
	b := newBench(t, allowAll, use("look", "command"), say("Done."))
	done := b.finish(t, event.Completed)
	expect(t, b.ran, "look after reply, command after action")
	expect(t, b.events, "request_start, exchange, reply, tool_call, tool_result, tool_call, approval, tool_result, request_start, exchange, reply")
	if done.Answer != "Done." || done.Turns != 2 || !done.Usage.Estimated {
		t.Errorf("got %+v", done)
	}
}

func TestStepsRunAtTheirPlaces(t *testing.T) {
	b := newBench(t, allowAll, use("look"), say("First."), say("Second."))
	var order []string
	step := func(name string) loop.Step {
		return func(context.Context) error {
			order = append(order, name)
			return nil
		}
	}
	b.Start, b.Between = append(b.Start, step("start")), []loop.Step{step("between")}
	b.Before, b.After, b.Reflect = []loop.Step{step("before")}, []loop.Step{step("after")}, []loop.Step{step("reflect")}
	b.Verify = func(context.Context) (bool, error) {
		order = append(order, "verify")
		if slices.Contains(order, "reflect") {
			return false, nil
		}
		return true, b.Note("It fails.")
	}
	b.finish(t, event.Completed)
	expect(t, order, "start, between, before, after, between, before, after, between, verify, reflect, between, before, after, between, verify")
}

func TestEveryRequestIsWhatTheJournalGives(t *testing.T) {
	b := newBench(t, allowAll, use("look"), say(""), use("nothing", "command"), say("Done."))
	b.finish(t, event.Completed)
	tree, sent := b.Recorder.Journal.Tree(), b.model.requests
	for _, e := range tree {
		if e.Kind == session.Reply {
			if !reflect.DeepEqual(tree.At(e.Through).Request(), sent[0]) {
				t.Errorf("the request for entry %d is not the journal's", e.ID)
			}
			sent = sent[1:]
		}
	}
}

func TestALimitEndsInItsStatusWithEveryCallAnswered(t *testing.T) {
	for want, replies := range map[event.Status][]llm.Reply{
		event.Repeating:  {use("look", "look", "look", "look", "command")},
		event.BadReplies: {say(""), say(" "), say("")},
		event.MaxTurns:   {use("a"), use("b"), use("c"), use("d"), use("e"), use("f"), use("g"), use("h")},
		event.Failed:     {use("look")},
	} {
		b := newBench(t, allowAll, replies...)
		b.finish(t, want)
		if open := b.Recorder.History().OpenCalls(); len(open) > 0 || slices.Contains(b.ran, "command after action") {
			t.Errorf("%s: %v are open, and %v ran", want, open, b.ran)
		}
	}
}

func TestADeferredApprovalIsAnsweredOnlyByTheUser(t *testing.T) {
	defers := approve.Func(func(context.Context, approve.Request) (approve.Decision, error) {
		return approve.Decision{}, approve.ErrDeferred
	})
	b := newBench(t, defers, use("command", "command"), say("Done."))
	if done := b.finish(t, event.AwaitingApproval); done.Awaits.Subject != "command" {
		t.Errorf("got %+v", done.Awaits)
	}
	resume := func(decision *approve.Decision, want event.Status) {
		t.Helper()
		b.open(b.Recorder.Journal, defers, loop.Task{Resume: true, Decision: decision})
		b.finish(t, want)
	}
	resume(nil, event.AwaitingApproval)
	resume(&approve.Decision{Allowed: true}, event.AwaitingApproval)
	resume(nil, event.AwaitingApproval) // the journal shows the same command as allowed, which grants nothing
	resume(&approve.Decision{Reason: "once is enough"}, event.Completed)
	expect(t, b.ran, "command after action")
	if refusal := b.Recorder.History().Last(session.Result).Refusal; refusal != (tools.Refusal{ByUser: true, Reason: "once is enough"}) {
		t.Errorf("got %+v", refusal)
	}
}

func TestAMarkedLookAsksToo(t *testing.T) {
	b := newBench(t, allowAll, use("look"), say("Done."))
	b.Execute.Mark = func(request *approve.Request) { request.Edited = true }
	b.finish(t, event.Completed)
	if result := b.Recorder.History().Last(session.Result); b.ran != nil || !result.Refusal.ByRule() {
		t.Errorf("%v ran, and gave %+v", b.ran, result)
	}
}

func TestWhatWasCutOffIsNeverTakenAsWhole(t *testing.T) {
	cut := func(reply llm.Reply) llm.Reply {
		reply.CutOff = true
		return reply
	}
	b := newBench(t, allowAll, cut(use("look", "command")), cut(say("One half, ")), say("and the other."))
	if answer := b.finish(t, event.Completed).Answer; answer != "One half, and the other." {
		t.Errorf("the answer is %q", answer)
	}
	messages := b.model.requests[1].Messages
	if len(b.ran) != 1 || !strings.HasPrefix(b.ran[0], "look") || !strings.Contains(messages[len(messages)-1].Text, "was not run") {
		t.Errorf("%v ran, and the model got %v", b.ran, messages)
	}
	newBench(t, allowAll, cut(say("a")), cut(say("b")), cut(say("c"))).finish(t, event.BadReplies)
}
