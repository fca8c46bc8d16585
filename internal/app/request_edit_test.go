package app_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func unedited(r inspect.Request) debug.EditedRequest {
	edit := debug.EditedRequest{Through: r.Through}
	for i := range r.Messages {
		edit.Messages = append(edit.Messages, debug.EditedMessage{Index: &i})
	}
	return edit
}

func written(role llm.Role, text string) debug.EditedMessage {
	return debug.EditedMessage{Role: role, Text: &text}
}

func TestAnEditedRequestRunsOnItsOwnBranch(t *testing.T) {
	s := newSitting(t, shop)
	read := use("read", `{"path":"check.sh"}`)
	s.options.Rules.NoRetrieval = true
	s.do("look at the check", read)
	original, end := s.requests[1].Body, len(s.Journal().Tree())
	edit := unedited(requestsOf(t, s.Journal())[1])
	edit.System, edit.Messages[2].Text = new("Be terse."), new("the file is empty")
	edit.Messages = append(edit.Messages, written(llm.User, "Always use tabs"))
	s.must(s.Edit(edit))

	s.options.Approver = approverFunc(func(approve.Request) approve.Decision { return approve.Decision{Allowed: true} })
	s.goOn(nil, event.Completed, read, say("Again."))
	if got := fmt.Sprint(s.requests[0].Messages); got != "[{system Be terse. } {user look at the check } {assistant  } {tool the file is empty c0_0} {user Always use tabs }]" {
		t.Error(got)
	}
	s.has(s.results[0].Text, "zeppelin order") // the model no longer has those lines
	requests := requestsOf(t, s.Journal())
	if r := requests[2]; r.Wire.Body != string(s.requests[0].Body) || requests[1].Wire.Body != string(original) || !r.Change.System || r.Change.Causes[0] != "edit" {
		t.Errorf("%+v", r)
	}
	if data, _ := os.ReadFile(s.journal); strings.Count(string(data), "look at the check") != 1 {
		t.Error("the edit repeats what it did not change")
	}
	s.has(string(transcript.Of(s.Journal().History()).HTML()), "(edited)", "the file is empty", "edited the request")
	s.has(fmt.Sprint(event.Replay(s.Journal().History())), "the file is empty", "Always use tabs", "was edited")
	if report, err := stats.Read(os.Getenv("LODE_HOME")+"/sessions", stats.Filter{}); err != nil || report.Total.Requests != 4 || len(report.Runs) != 1 {
		t.Errorf("%+v, %v", report, err)
	}

	_, err := s.Rewind(s.ctx, end, false)
	s.must(err)
	s.options.Approver = approve.Always{}
	s.do("and now?", use("read", `{"path":"price.sh"}`))
	if body := string(s.requests[1].Body); strings.Contains(body, "terse") || strings.Contains(body, "tabs") || !strings.Contains(body, "discount=5") {
		t.Error(body)
	}
	if trace, _ := journalAt(t, s.Journal()).Trace(0); len(trace.Branches) != 2 || !trace.Branches[0].Current || !trace.Branches[1].Edited || trace.Edited {
		t.Errorf("%+v", trace.Branches)
	}
}

func TestABadEditIsRefused(t *testing.T) {
	s := newSitting(t, shop)
	s.do("raise the discount", use("read", `{"path":"check.sh"}`))
	request, entries := requestsOf(t, s.Journal())[1], len(s.Journal().Tree())
	type list = []debug.EditedMessage
	m := unedited(request).Messages // the task, its pack, a call and its result
	for want, messages := range map[string]list{
		"no messages":                       nil,
		"message 2 is a result whose call":  {m[0], m[3]},
		`read call "c0_0" has no result`:    m[:3],
		"message 3 comes where the result":  {m[0], m[2], written(llm.User, "hi"), m[3]},
		"message 1 is empty":                {{Index: new(0), Text: new(" ")}},
		"message 1 is the first":            m[2:],
		"message 2 is out of order":         {m[1], m[0]},
		"the index 9":                       {{Index: new(9)}},
		"cannot change its role":            {{Index: new(0), Role: llm.Assistant}},
		`the role "system"`:                 {written("system", "hi")},
		"ends with the assistant's":         {m[0], written(llm.Assistant, "hi")},
		"a window of 8000":                  {written(llm.User, strings.Repeat("many words ", 9000))},
		"whose arguments are no JSON":       {m[0], {Index: new(2), Calls: &[]llm.Call{{ID: "c0_0", Name: "read", Arguments: "{"}}}, m[3]},
		"more than the limit of 1000 messa": slices.Repeat(list{written(llm.User, "hi")}, 1001),
	} {
		if err := s.Edit(debug.EditedRequest{Through: request.Through, Messages: messages}); !errors.Is(err, debug.ErrBadEdit) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
	for _, through := range []int{0, 1, entries, entries + 1} {
		if err := s.Edit(debug.EditedRequest{Through: through, Messages: list{written(llm.User, "hi")}}); !errors.Is(err, debug.ErrBadEdit) {
			t.Errorf("through %d: %v", through, err)
		}
	}
	if len(s.Journal().Tree()) != entries {
		t.Error("a refused edit is in the journal")
	}
}

func TestAfterAnEditEverythingAsks(t *testing.T) {
	s := newSitting(t, shop)
	var asked []string
	s.options.Approver = approverFunc(func(a approve.Request) approve.Decision {
		asked = append(asked, a.Subject)
		return approve.Decision{Allowed: true, Always: true}
	})
	s.options.Rules.Tests.Skip, s.options.Rules.Tests.Command = false, "sh check.sh"
	s.reopen(sh("mkdir -p .git/x"), say("Done."), sh("mkdir -p .git/x"), use("read", `{"path":"price.sh"}`), setDiscount(5, 10), say("Done."))
	ended(s.Do(s.ctx, app.Task(loop.Task{Text: "raise the discount"})))
	edit := unedited(requestsOf(t, s.Journal())[0])
	edit.Messages = edit.Messages[:1]
	s.must(s.Edit(edit))
	s.SetMode(approve.Bypass)
	asked = nil
	s.ends(ended(s.Do(s.ctx, app.GoOn(nil))), event.Completed)
	if want := []string{"mkdir -p .git/x", "price.sh", "price.sh", "sh check.sh"}; !slices.Equal(asked, want) || s.requests[2].Last() != "raise the discount" {
		t.Errorf("asked for %q, after %q", asked, s.requests[2].Last())
	}

	s.options.Rules.Safety.Mode, s.options.Approver = approve.Bypass, approve.Always{Allowed: true}
	s.doAnd(event.Refused, "make a file", sh("touch made"), use("find", "{}"))
	if !s.results[0].Refusal.ByRule() || !s.results[1].Refusal.ByRule() {
		t.Errorf("%+v", s.results)
	}
}

func TestAfterAnEditSubagentsAskAndAreTraced(t *testing.T) {
	c := newCrew(t, map[string][]modeltest.Reply{
		"raise": {say("No."), delegate("explore", "left side", "right side"), say("Done.")},
		"left":  {use("read", `{"path":"price.sh"}`), say("Five.")},
		"right": {use("find", "{}"), say("Four files.")},
	})
	var asked []string
	c.options.Rules.Safety.Mode, c.options.Rules.NoRetrieval = approve.Bypass, true
	c.options.Approver = approverFunc(func(a approve.Request) approve.Decision {
		asked = append(asked, a.Subagent)
		return approve.Decision{Allowed: true}
	})
	conversation, err := app.Converse(c.ctx, c.project, c.options)
	if err != nil {
		t.Fatal(err)
	}
	defer conversation.Close()
	ended(conversation.Do(c.ctx, app.Task(loop.Task{Text: c.task})))
	if err := conversation.Edit(unedited(requestsOf(t, conversation.Journal())[0])); err != nil {
		t.Fatal(err)
	}
	done := ended(conversation.Do(c.ctx, app.GoOn(nil)))
	if !slices.Equal(asked, []string{"", "1", "", "2"}) {
		t.Errorf("%q asked: %+v", asked, done)
	}
	trace, _ := journalAt(t, conversation.Journal()).Trace(0)
	var told []string
	for _, round := range trace.Turns[0].Rounds {
		for _, e := range round.Events {
			if told = append(told, string(e.Kind)); e.Subagent != nil {
				told = append(told, "("+e.Subagent.Turns[0].Rounds[0].Title+")")
			}
		}
		told = append(told, "|")
	}
	if got := strings.Join(told, " "); trace.Usage != done.Usage || got != "task edit reply subagent (read price.sh) subagent result subagent (find) subagent result | reply done |" {
		t.Errorf("%s, with %+v for %+v", got, trace.Usage, done.Usage)
	}
}

// Edits of edits, among snips and summaries: each request is the one asked for, and the task goes on from it.
func TestAnyEditIsSentAsWrittenAndCompacts(t *testing.T) {
	testenv.Slow(t, "it runs hundreds of requests")
	m, random := newMarathon(t, 25), rand.New(rand.NewPCG(9, 1))
	m.options.Model.Scarce = true
	m.options.Approver = judge(func(approve.Request) (approve.Decision, error) { return approve.Decision{Allowed: true}, nil })
	m.open().do(m.task, event.Completed)
	for round := range 12 {
		journal := journalAt(t, m.Journal())
		base, _ := journal.Request(m.Journal().History()[:len(m.Journal().History())-5-random.IntN(20)].Last(session.Reply).ID)
		edit, want := scramble(random, base, round)
		if err := m.Edit(edit); err != nil && strings.Contains(err.Error(), "leaves room") {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		first := len(m.sent)
		if done := ended(m.Do(m.ctx, app.GoOn(nil))); done.Status != event.Completed {
			t.Fatalf("%+v", done)
		}
		var got []string
		for _, message := range m.sent[first].Messages {
			got = append(got, message.Text)
		}
		if strings.Join(got, "\n\n") != strings.Join(want, "\n\n") {
			t.Fatalf("edit %d:\n got %q\nwant %q", round, got, want)
		}
	}
	if m.audit(8000); m.stages()[session.SummaryActive] < 3 {
		t.Errorf("%v", m.stages())
	}
}

// scramble changes, removes and adds messages, and gives the texts that are to be sent.
func scramble(random *rand.Rand, r inspect.Request, round int) (edit debug.EditedRequest, texts []string) {
	edit.Through = r.Through
	add := func(m debug.EditedMessage, text string) {
		edit.Messages, texts = append(edit.Messages, m), append(texts, text)
	}
	summary, dropping := -1, false
	for i, m := range r.Messages {
		if m.Kind == session.Summary {
			summary = i
		}
	}
	for i, m := range r.Messages {
		text := fmt.Sprintf("edit %d at %d", round, i)
		if m.Role != llm.ToolResult {
			dropping = i > summary+1 && i < len(r.Messages)-2 && random.IntN(6) == 0
		}
		if m.Role == llm.Assistant && i > summary && random.IntN(4) == 0 {
			call := written(llm.Assistant, text)
			call.Calls = &[]llm.Call{{ID: text, Name: "find", Arguments: "{}"}}
			add(call, text)
			add(debug.EditedMessage{Role: llm.ToolResult, CallID: text, Text: &text}, text)
			add(written(llm.User, text), text)
		}
		if !dropping && random.IntN(5) == 0 {
			add(debug.EditedMessage{Index: &i, Text: &text}, text)
		} else if !dropping {
			add(debug.EditedMessage{Index: &i}, m.Text)
		}
	}
	return edit, texts
}
