package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func runs(line string) modeltest.Reply {
	return modeltest.Use("bash", `{"command":`+strconv.Quote(line)+`}`)
}

func (p *chatProject) plainly(args ...string) string {
	cmd := exec.Command("lode", args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func (p *chatProject) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.dir, name))
	return err == nil
}

func TestARuleForTheChatOnTheConsole(t *testing.T) {
	needBubblewrap(t)
	a := startAgentTerminal(t, "--no-test", runs("mkdir a"), runs("mkdir b | tail -1"),
		modeltest.Use("bash", `{"command":"mkdir outside","unsandboxed":true}`), runs("mkdir c $(touch rider)"), modeltest.Say("Done."))
	a.answer("c: Allow `mkdir *` in this chat", "")
	a.answer("instead]", "c\n")
	a.answer("OUTSIDE the sandbox", "p\n")
	a.answer("No rule can allow this.", "")
	a.answer("instead]", "n\n")
	a.answer("Run this command?", "n\n")
	if a.exitCode(); !a.has("b") || a.has("outside") || a.has("rider") {
		t.Error("the wrong commands ran")
	}
}

func TestTheTerminalLeavesOutARefusalsAdviceToTheModel(t *testing.T) {
	p := newChatProject(t, runs("mkdir a"), modeltest.Say("It is denied."))
	p.env = append(p.env, "LODE_DENY=mkdir")
	s := p.start()
	s.Send("work", pt.Enter)
	s.WaitFor("the deny rule `mkdir` forbids it", "It is denied.")
	s.WaitGone("Do not try")
	inOrder(t, p.model.Requests()[1].Last(), "Do not try")
}

func TestASavedRuleInTheTerminal(t *testing.T) {
	needBubblewrap(t)
	p := newChatProject(t, runs("mkdir a"), runs("mkdir b"), modeltest.Say("First done."),
		runs("mkdir c"), modeltest.Say("Second done."), runs("mkdir d"))
	testenv.Write(t, p.dir, map[string]string{".lode/config.toml": `allow = ["touch *"]`})
	s := p.start()
	s.Send("work", pt.Enter)
	s.WaitFor("3. Refuse")
	s.WaitFor("5. Save `mkdir *` for this project")
	s.WaitFor(approvalHint)
	s.Send("5")
	s.WaitFor("First done.")
	if rules := p.plainly("rules"); !strings.Contains(rules, "mkdir *  saved") || strings.Contains(rules, "touch") {
		t.Errorf("the project is untrusted, and has the rules:\n%s", rules)
	}

	s = p.start()
	s.Send("more", pt.Enter)
	s.WaitFor("Second done.")
	s.WaitFor(idlePrompt)
	s.Send("/rules remove mkdir *", pt.Enter)
	s.WaitFor("Removed `mkdir *`.")
	s.Send("again", pt.Enter)
	s.WaitFor("Run this command?")
	if !p.has("b") || !p.has("c") || p.has("d") {
		t.Error("the wrong commands ran")
	}
}

func TestASavedRuleInTheBrowser(t *testing.T) {
	needBubblewrap(t)
	p := newChatProject(t, runs("mkdir a"), runs("mkdir b"), modeltest.Say("All done."))
	testenv.Write(t, p.dir, map[string]string{".lode/config.toml": `allow = ["touch *"]`})
	p.plainly("trust")
	page := browsertest.Open(t, p.serve())
	page.Type("textarea", "work")
	page.Press("Enter")
	const save = `.question button[value="project"]:not([aria-disabled])`
	page.WaitFor(save)
	inOrder(t, page.Text(".answers"), "Allow mkdir * in this chat", "Save mkdir * for this project", "Refuse")
	page.Shots("rule")
	page.Click(save)
	page.WaitText("All done.")
	if rules := p.plainly("rules"); !p.has("b") || !strings.Contains(rules, "touch *") || !strings.Contains(rules, "mkdir *") {
		t.Errorf("the project is trusted, and has the rules:\n%s", rules)
	}
	if rules := p.plainly("rules", "--remove", "mkdir *"); strings.Contains(rules, "mkdir") {
		t.Error(rules)
	}
}

func TestARuleInAnEditorHoldsForSubagents(t *testing.T) {
	d := newDesk(t, runs("mkdir a"), modeltest.Say("Done."),
		modeltest.Use("task", `{"kind":"general","prompt":"make a folder"}`), runs("mkdir b && ls b"), modeltest.Say("Made."), modeltest.Say("Done."))
	h := d.start()
	id := h.open(d.root).SessionId
	h.answerWith(func(context.Context, sdk.RequestPermissionRequest) string { return "chat" })
	h.say(id, "work", ended)
	h.say(id, "delegate", ended)
	if _, err := os.Stat(filepath.Join(d.root, "b")); err != nil || len(h.asked) != 1 {
		t.Errorf("asked %d times: %v", len(h.asked), err)
	}
	h.say(id, "/rules", ended)
	inOrder(t, h.screen(id), "allow", "mkdir", "chat")
}

func TestServedCommandsKeepToTheDenyRules(t *testing.T) {
	s := newServed(t)
	testenv.Write(t, s.project, map[string]string{".lode/config.toml": `deny = ["ls *"]`})
	s.start("--tools", "bash", "--sandbox", "none")
	s.refuses("bash", `{"command": "ls"}`, "the deny rule `ls *` forbids it")
	s.refuses("bash", `{"command": "X=ls; $X"}`, "may break the deny rule")
	s.gives("bash", `{"command": "echo fine"}`, "fine")

	testenv.Write(t, s.project, map[string]string{".lode/config.toml": `deny = ["ls *", "*"]`})
	s.start("--tools", "bash", "--sandbox", "none")
	s.refuses("bash", `{"command": "ls"}`, "number 2 does not name its program")
}

func TestTheModelCannotSaveARule(t *testing.T) {
	needBubblewrap(t)
	p := newChatProject(t, runs("echo {} > data/rules.json; echo 'allow = [\"rm *\"]' > data/config.toml"),
		modeltest.Use("write", `{"path":"data/rules.json","content":"{}"}`), modeltest.Say("Done."))
	p.env = append(p.env, "LODE_HOME="+filepath.Join(p.dir, "data")) // the hardest place to guard
	out, _ := p.command("run", "--yes", "work").CombinedOutput()     // it fails, as its edit does
	if len(p.model.Requests()) < 3 || p.has("data/rules.json") || p.has("data/config.toml") {
		t.Errorf("%s", out)
	}
}
