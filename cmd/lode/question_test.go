package main

import (
	"context"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/modeltest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
)

var (
	askWord = modeltest.Use("ask_user", `{"question":"Which word?","options":["Hey","Welcome"]}`)
	askWhy  = modeltest.Use("ask_user", `{"question":"Why so?"}`)
)

const noAnswer, noAskTool = "The user gave no answer", `there is no tool "ask_user"`

// wasTold checks the last message of each request after the first.
func wasTold(t *testing.T, model *modeltest.Server, want ...string) {
	t.Helper()
	requests := model.Requests()
	if len(requests) != len(want)+1 {
		t.Fatalf("there were %d requests, want %d", len(requests), len(want)+1)
	}
	for i, text := range want {
		if got := requests[i+1].Last(); !strings.Contains(got, text) {
			t.Errorf("request %d ends in %q, want %q", i+2, got, text)
		}
	}
}

func TestRunAsksOnATerminal(t *testing.T) {
	t.Parallel()
	a := startAgentTerminal(t, "--no-test", askWord, askWhy, askWhy, askWord)
	a.answer("2) Welcome\r\nA number, or your own answer (Enter to let the model decide): ", "2\n")
	a.answer("decide): ", "it is warmer\n")
	a.answer("decide): ", "\n")
	a.answer("decide): ", "\x03")
	if code := a.exitCode(); code != 130 {
		t.Errorf("exit %d", code)
	}
	wasTold(t, a.model, "Welcome", "it is warmer", noAnswer)
}

func TestAScriptIsNotAskedEvenOnATerminal(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--json", "--yes", "--exclude-tools=ask_user"} {
		a := startAgentTerminal(t, flag, askWord, modeltest.Say("Done."))
		a.exitCode()
		wasTold(t, a.model, noAskTool)
	}
}

func TestAPipeIsNotAsked(t *testing.T) {
	p := newChatProject(t, askWord, modeltest.Say("Done."))
	if out, err := p.command("run", "--permission=plan", "greet").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wasTold(t, p.model, noAskTool)
}

func TestASubagentCannotAsk(t *testing.T) {
	t.Parallel()
	a := startAgentTerminal(t, "--no-test", modeltest.Use("task", `{"kind":"general","prompt":"look"}`), askWord, modeltest.Say("Seen."), modeltest.Say("Done."))
	a.exitCode()
	wasTold(t, a.model, "look", noAskTool, "Seen.")
}

func TestTheModelCanAskAgainAfterAKillInMidQuestion(t *testing.T) {
	p := newChatProject(t, askWord, askWord, modeltest.Say("Done."))
	s := pt.Start(p, p.command("run", "greet"), pt.Options{})
	s.WaitFor("decide):")
	s.Signal(syscall.SIGKILL)
	s.Wait()
	s = pt.Start(p, p.command("run", "--continue"), pt.Options{})
	s.WaitFor("decide):")
	s.Send("1\n")
	s.Wait()
	wasTold(t, p.model, "Not run: the task was stopped", "Hey")
}

func TestChatAsksInATask(t *testing.T) {
	p := newChatProject(t, askWord, askWhy, askWord)
	s := p.start()
	s.Send("greet better", pt.Enter)
	s.WaitFor("Which word?", "enter answer")
	s.Send("2", pt.Enter)
	s.WaitFor("Why so?", "enter answer")
	s.Send(pt.Esc)
	s.WaitFor("declined", "enter answer")
	s.Send(pt.Ctrl('c'))
	awaitEnd(s, "stopped")
	wasTold(t, p.model, "Welcome", noAnswer)
	onceInOrder(t, s.Text(), "Welcome", "declined", "■ stopped")
}

func TestPageAsksInATask(t *testing.T) {
	p := newChatProject(t, askWord, greetEdit, modeltest.Say("Changed."))
	page := openWorkPage(t, p.serve("--yes"))
	page.send("greet better")
	page.WaitFor(".question [role=option]")
	page.Reload()
	page.WaitFor(".question [role=option]")
	page.Shots("task-question")
	page.ClickText(".question [role=option]", "Welcome")
	page.awaitEnds(1)
	page.Reload()
	page.Wait(`[...document.querySelectorAll("details[open] pre")].some(pre => pre.textContent === "Welcome") && ` + pageIdle)
	page.send("/diff --stat")
	page.WaitText("greet.py | 2 +-")
	page.Shots("task-answered")
	wasTold(t, p.model, "Welcome", "greet.py")
}

func TestPageSendsTheAnswerThatWasTyped(t *testing.T) {
	asks := modeltest.Use("ask_user", `{"question":"The old rows?","options":["Do not delete","Move them"]}`)
	p := newChatProject(t, asks, modeltest.Say("Very well."))
	page := openWorkPage(t, p.serve())
	page.send("tidy up")
	page.WaitFor(".step .asks")
	page.Type(".question input", "delete")
	page.Press("Enter")
	page.awaitEnds(1)
	if told := p.model.Requests()[1].Last(); told != "delete" {
		t.Errorf("the model was told %q", told)
	}
}

// CreateElicitation picks the last option and adds words, and declines a form without options.
func (*editorHost) CreateElicitation(_ context.Context, req sdk.CreateElicitationRequest) (sdk.CreateElicitationResponse, error) {
	choice := req.Form.RequestedSchema.Properties["choice"].String
	if choice == nil {
		return sdk.CreateElicitationResponse{Decline: &sdk.CreateElicitationDecline{Action: "decline"}}, nil
	}
	return sdk.CreateElicitationResponse{Accept: &sdk.CreateElicitationAccept{Action: "accept", Content: map[string]sdk.ElicitationContentValue{
		"choice": sdk.NewElicitationContentValueString(choice.Enum[len(choice.Enum)-1]),
		"text":   sdk.NewElicitationContentValueString("in lower case"),
	}}}, nil
}

func TestACPAsksOnlyAHostWithForms(t *testing.T) {
	d := newDesk(t, askWord, modeltest.Say("Which?"), askWord, askWhy, sayHi(), modeltest.Say("Done."))
	h := d.start("--no-test")
	h.say(h.open(d.root).SessionId, "greet better", ended)

	d.offers.Elicitation = &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}
	h = d.start("--no-test")
	id := h.open(d.root).SessionId
	h.say(id, "greet better", ended)
	wasTold(t, d.model, noAskTool, "greet better", "Welcome\nin lower case", noAnswer, "greet.py")
	h.say(id, "/diff --stat", ended)
	inOrder(t, h.screen(id), "completed: ask_user Which word?", "in lower case", "greet.py | 2 +-")
}
