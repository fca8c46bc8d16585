package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

var (
	say = modeltest.Say
	use = modeltest.Use
)

// shop's test passes once the discount is 10.
var shop = map[string]string{
	"price.sh":    "# The discount for members, in percent.\ndiscount=5\n",
	"shipping.sh": "# Parcels travel by zeppelin.\ncarrier=zeppelin\n",
	"check.sh":    ". ./price.sh\n[ $discount = 10 ] || { echo \"FAIL: zeppelin order got $discount\"; exit 1; }\n",
	"Makefile":    "test:\n\t@sh check.sh\n",
	".env":        "TOKEN=hunter2\n",
}

func setDiscount(from, to int) modeltest.Reply {
	return use("edit", fmt.Sprintf(`{"path":"price.sh","old_text":"discount=%d","new_text":"discount=%d"}`, from, to))
}

// fixture is one task on a real project, with a scripted model.
type fixture struct {
	*testing.T
	ctx     context.Context
	project *project.Project
	task    string
	options app.AgentOptions

	done     event.Done
	results  []event.ToolResult
	requests []modeltest.Request
	journal  string
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	t.Setenv("LODE_HOME", t.TempDir())
	return &fixture{T: t, ctx: t.Context(), project: projecttest.New(t, files), task: "raise the members' percent", options: app.AgentOptions{
		Model:          provider.Model{Name: "scripted", Window: 8000},
		Rules:          app.Rules{MaxTurns: 50, Tests: verify.Config{Timeout: time.Hour, MaxIterations: 4}},
		CommandTimeout: time.Hour,
		Sandbox:        app.Sandbox{Kind: sandboxtest.Kind()},
		Approver:       approve.Always{Allowed: true},
	}}
}

// run also checks what must hold however a task ends.
func (t *fixture) run(want event.Status, script ...modeltest.Reply) {
	t.Helper()
	server := modeltest.Serve(t.Cleanup, script...)
	base, _ := url.Parse(server.URL)
	t.options.Model.Model = llm.OpenAI{BaseURL: base}
	t.options.Emit = func(ev event.Event) {
		switch e := ev.(type) {
		case event.Started:
			t.journal = e.Journal
		case event.ToolResult:
			t.results = append(t.results, e)
		}
	}
	var err error
	if t.done, err = app.RunTask(t.ctx, t.project, t.task, t.options); err != nil {
		t.Fatal(err)
	}
	t.requests = server.Requests()
	if t.done.Status != want || len(t.requests) != len(script) {
		t.Fatalf("after %d of %d replies: %+v\n%+v", len(t.requests), len(script), t.done, t.results)
	}
	if _, err := os.Stat(t.journal); want == event.TaskTooLong {
		if err == nil {
			t.Error("a task that never began left a session")
		}
		return
	}
	var called, answered []string
	history := t.history()
	for _, message := range history.Request().Messages {
		for _, call := range message.Calls {
			called = append(called, call.ID)
		}
		if message.Role == llm.ToolResult {
			answered = append(answered, message.CallID)
		}
	}
	if last := history[len(history)-1]; !slices.Equal(called, answered) || last.Kind != session.Done || last.Status != string(want) {
		t.Errorf("the journal has calls %v, results %v, and ends with %+v", called, answered, last)
	}
}

func (t *fixture) history() session.History {
	history, err := session.Read(t.journal)
	if err != nil {
		t.Error(err)
	}
	return history.Latest()
}

func (t *fixture) has(text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (t *fixture) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(t.project.Root, name))
	return string(data)
}

type approverFunc func(approve.Request) approve.Decision

func (f approverFunc) Approve(ctx context.Context, a approve.Request) (approve.Decision, error) {
	return f(a), ctx.Err()
}

func TestAFailureGoesBackWithItsCode(test *testing.T) {
	files := maps.Clone(shop)
	files["check.sh"] = ". ./price.sh\n[ $discount = 10 ] || sh alarm.sh $discount\n"
	files["alarm.sh"] = "echo \"FAIL: zeppelin order got $1\"\nexit 1\n"
	t := newFixture(test, files)
	t.run(event.Completed, setDiscount(5, 7), say("Done."), setDiscount(7, 10), say("It is 10 now."))

	first := t.requests[0]
	t.has(first.Last(), t.task, "price.sh", "discount=5")
	t.has(first.Messages[0].Content, "`make test`")
	if strings.Contains(first.Last(), "zeppelin") {
		t.Error("the first pack already has the code that the failure should bring")
	}
	t.has(t.requests[2].Last(), "`make test` failed", "FAIL: zeppelin order got 7", "## alarm.sh")
	for i, request := range t.requests[1:] {
		if before := t.requests[i].Messages; !slices.Equal(request.Messages[:len(before)], before) {
			t.Errorf("request %d does not begin with the one before", i+1)
		}
	}
	changes := []undo.Change{{Path: "price.sh", Kind: "modified", Added: 1, Removed: 1}}
	if d := t.done; d.Answer != "It is 10 now." || d.Test.Status != event.TestPassed || d.Usage.Output != 40 || !reflect.DeepEqual(d.Changes, changes) {
		t.Errorf("got %+v", d)
	}
}

func TestTheFixedPromptIsSmall(test *testing.T) {
	t := newFixture(test, shop)
	t.run(event.Completed, say("Nothing to do."))
	system, _ := json.Marshal(t.requests[0].Messages[0].Content)
	size := len(system) + len(t.requests[0].Tools)
	t.Logf("system prompt %d bytes, tools %d bytes", len(system), len(t.requests[0].Tools))
	if size >= 6000 || t.done.Test.Status != event.TestNotRun {
		t.Errorf("%d bytes; tests %+v", size, t.done.Test)
	}
}

func TestEachLimitHasAStatus(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	look, look2 := use("find", `{"path":".", "pattern":"*"}`), use("find", `{"pattern":"*","path":"."}`)
	tooLong := modeltest.Reply{Status: 400, Text: "maximum context length is 4096"} // the pack gives way after the first
	for name, c := range map[string]struct {
		adjust func(*fixture)
		script []modeltest.Reply
		status event.Status
		tests  event.TestStatus
	}{
		"turns": {
			func(t *fixture) { t.options.Rules.MaxTurns = 3 },
			[]modeltest.Reply{setDiscount(5, 6), say("a"), setDiscount(6, 10)}, event.MaxTurns, event.TestNotRun,
		},
		"iterations": {
			func(t *fixture) { t.options.Rules.Tests.MaxIterations = 2 },
			[]modeltest.Reply{setDiscount(5, 6), say("a"), setDiscount(6, 7), say("b")}, event.MaxIterations, event.TestFailed,
		},
		"slow tests": {
			func(t *fixture) {
				t.options.Rules.Tests = verify.Config{Command: "sleep 3600", Timeout: 50 * time.Millisecond, MaxIterations: 1}
			},
			[]modeltest.Reply{setDiscount(5, 6), say("a")}, event.MaxIterations, event.TestTimedOut,
		},
		"no tests": {
			func(t *fixture) { t.options.Rules.Tests.Skip = true },
			[]modeltest.Reply{setDiscount(5, 6), say("a")}, event.Completed, event.TestNotRun,
		},
		"a long task": {func(t *fixture) { t.task = strings.Repeat("words ", 5000) }, nil, event.TaskTooLong, event.TestNotRun},
		"giving up":   {nil, []modeltest.Reply{setDiscount(5, 6), say("a"), say("I cannot.")}, event.TestsFailed, event.TestFailed},
		"deleting the tests": {
			nil, []modeltest.Reply{setDiscount(5, 6), say("a"), use("bash", `{"command":"rm Makefile"}`), say("b")}, event.TestsFailed, event.TestNotRun,
		},
		"a change by command": {
			nil, []modeltest.Reply{use("bash", `{"command":"echo discount=10 > price.sh"}`), say("a")}, event.Completed, event.TestPassed,
		},
		"one call again and again": {nil, []modeltest.Reply{look, look2, look, look2}, event.Repeating, event.TestNotRun},
		"one call after each edit": {
			nil, []modeltest.Reply{look, setDiscount(5, 6), look, setDiscount(6, 7), look, setDiscount(7, 10), look, say("a")}, event.Completed, event.TestPassed,
		},
		"back and forth": {
			nil, slices.Repeat([]modeltest.Reply{setDiscount(5, 6), setDiscount(6, 5)}, 4), event.Repeating, event.TestNotRun,
		},
		"empty replies":  {nil, []modeltest.Reply{say(""), say(" "), say("")}, event.BadReplies, event.TestNotRun},
		"overflow":       {nil, []modeltest.Reply{tooLong, tooLong}, event.WindowFull, event.TestNotRun},
		"a huge reply":   {nil, []modeltest.Reply{{Text: strings.Repeat("words ", 8000), Calls: look.Calls}}, event.WindowFull, event.TestNotRun},
		"a server error": {nil, []modeltest.Reply{setDiscount(5, 10), {Status: 500, Text: "down"}}, event.Failed, event.TestNotRun},
	} {
		t.Run(name, func(test *testing.T) {
			t := newFixture(test, shop)
			if c.adjust != nil {
				c.adjust(t)
			}
			t.run(c.status, c.script...)
			if t.done.Test.Status != c.tests || (t.done.Reason == "") != (c.status == event.Completed) {
				t.Errorf("got %+v, tests %+v", t.done, t.done.Test)
			}
		})
	}
}

func TestTheCommandTimeoutIsNotThatOfTheTests(test *testing.T) {
	t := newFixture(test, shop)
	t.options.CommandTimeout = 20 * time.Millisecond
	t.options.Rules.Tests.Command = "sleep 0.1"
	t.run(event.Completed, use("bash", `{"command":"sleep 3600"}`), setDiscount(5, 6), say("a"))
	if t.results[0].Status != tools.TimedOut || t.done.Test.Status != event.TestPassed {
		t.Errorf("got %+v, %+v", t.results[0], t.done.Test)
	}
}

func TestASmallModelsSlipsAreMended(test *testing.T) {
	t := newFixture(test, shop)
	t.run(event.Completed,
		use("open", "{}", "read", `{"path":`),
		modeltest.Reply{Status: 400, Text: "error parsing tool call: bad quote"},
		say("<tool_call>{\"name\": \"read\", </tool_call>"),
		say("```json\n{\"name\": \"read\", \"arguments\": {\"path\": \"shipping.sh\"}}\n```"),
		modeltest.Reply{Text: "It goes by ", Finish: "length"},
		say("air."))
	t.has(t.results[0].Text, `no tool "open"`, "search, read")
	t.has(t.results[1].Text, "read{path")
	t.has(t.requests[2].Last(), "malformed", "bad quote")
	t.has(t.requests[3].Last(), "malformed")
	t.has(t.requests[4].Last(), "carrier=zeppelin")
	t.has(t.requests[5].Last(), "cut off")
	t.has(t.done.Answer, "It goes by air.")
}

func TestApprovals(test *testing.T) {
	t := newFixture(test, shop)
	var asked []string
	t.options.Approver = approverFunc(func(a approve.Request) approve.Decision {
		asked = append(asked, string(a.Effect)+" "+a.Subject)
		return approve.Decision{Allowed: a.Subject == "make test" || strings.Contains(a.Diff, "+discount="), Reason: "leave that"}
	})
	t.run(event.Completed,
		use("bash", `{"command":"rm check.sh"}`, "write", `{"path":"new","content":"x"}`, "read", `{"path":".env"}`, "read", `{"path":"check.sh"}`),
		setDiscount(5, 6), say("a"), setDiscount(6, 10), say("b"))
	want := []string{"command rm check.sh", "change new", "secret .env", "change price.sh", "command make test", "change price.sh"}
	if !slices.Equal(asked, want) || t.file("check.sh") == "" || t.file("new") != "" || strings.Contains(string(t.requests[4].Body), "hunter2") {
		t.Errorf("asked %q", asked)
	}
	for _, result := range t.results[:3] {
		t.has(string(result.Status)+" "+result.Text, "denied", "leave that")
	}
}

func TestReadOnlyHoldsEvenWithEverythingApproved(test *testing.T) {
	t := newFixture(test, shop)
	t.options.Rules.ReadOnly = true
	t.run(event.Completed, setDiscount(5, 10), use("bash", `{"command":"rm price.sh"}`, "write", `{"path":"new","content":"x"}`), say("price.sh:2"))
	for _, result := range t.results {
		t.has(string(result.Status)+" "+result.Text, "denied", "read-only")
	}
	t.has(t.requests[0].Messages[0].Content, "path:line")
	if t.file("price.sh") != shop["price.sh"] || t.file("new") != "" || strings.Contains(string(t.requests[0].Tools), `"bash"`) {
		t.Errorf("got %+v", t.done)
	}
}

func TestACommandIsInTheJournalBeforeItRuns(test *testing.T) {
	t := newFixture(test, shop)
	t.options.Sandbox.Kind = "none" // which would hide the journal
	t.run(event.Completed, use("bash", `{"command":"tail -n 1 \"$LODE_HOME\"/sessions/*"}`), say("a"))
	t.has(t.results[0].Text, `"kind":"action"`, "tail -n 1")
}

func TestAnInterruptAnswersEveryOpenCall(test *testing.T) {
	t := newFixture(test, shop)
	ctx, interrupt := context.WithCancel(t.ctx)
	t.ctx = ctx
	t.options.Approver = approverFunc(func(approve.Request) approve.Decision {
		interrupt()
		return approve.Decision{Allowed: true}
	})
	t.run(event.Interrupted, use("bash", `{"command":"touch a"}`, "bash", `{"command":"touch b"}`))
	if len(t.results) != 2 || t.results[0].Status != tools.Interrupted || t.results[1].Status != tools.Interrupted || len(t.done.Changes) > 0 {
		t.Errorf("got %+v, %+v", t.results, t.done)
	}
}

func TestALongTaskStaysInASmallWindow(test *testing.T) {
	files := map[string]string{}
	var script []modeltest.Reply
	var together []string
	for i := range 24 {
		name := fmt.Sprintf("part%d.txt", i)
		files[name] = strings.Repeat(fmt.Sprintf("the percent of part %d is raised for members\n", i), 200)
		read := []string{"read", fmt.Sprintf(`{"path":%q,"start_line":1}`, name)}
		if i < 12 {
			script = append(script, use(read...))
		} else {
			together = append(together, read...)
		}
	}
	t := newFixture(test, files)
	t.task = strings.Repeat("raise the percent ", 770) // nearly its whole share
	t.run(event.Completed, script[0], say("a"))

	t = newFixture(test, files)
	t.run(event.Completed, append(script, use(together...), script[0], say("a"))...)
	for i, request := range t.requests {
		if len(request.Body)/4 > 8000 {
			t.Errorf("request %d has %d bytes", i, len(request.Body))
		}
		t.has(request.Messages[1].Content, t.task)
	}
	last := t.requests[len(t.requests)-1]
	t.has(string(last.Body), "For all of it, read the path lode:")
	if strings.Contains(last.Last(), "shown earlier") || !strings.Contains(last.Last(), "part 0") {
		t.Errorf("lines that left the context were referred to:\n%s", last.Last())
	}
}

// ended is the Done of work, which also tells of an error.
func ended(done event.Done, _ error) event.Done { return done }

// setRestDelay lasts for one test.
func setRestDelay(t *testing.T, delay time.Duration) {
	was := compact.RestDelay
	compact.RestDelay = delay
	t.Cleanup(func() { compact.RestDelay = was })
}
