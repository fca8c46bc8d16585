package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lode/lode/internal/testkit/modeltest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/testkit/sandboxtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func afterEditScript(t *testing.T, name string, variables ...string) {
	sandboxtest.Need(t)
	params := agentScripts(t, "", variables...)
	params.Files = []string{"testdata/agent/afteredit/" + name + ".txtar"}
	params.Cmds["patient-model"] = scriptPatientModel
	testscript.Run(t, params)
}

func TestHooksFollowAnEdit(t *testing.T) { afterEditScript(t, "hooks") }

func TestLanguageServersStartOnlyWhereTheyMay(t *testing.T) {
	eachKernelSandbox(t, func(t *testing.T, variables ...string) {
		afterEditScript(t, "confined", append(variables, "LODE_LANGUAGE_SERVERS=")...)
	})
}

func TestAnEditCarriesItsErrors(t *testing.T) {
	for name, program := range map[string]string{"gopls": "gopls", "pyright": "pyright-langserver"} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.LanguageServer(t, program)
			afterEditScript(t, name, "LODE_LANGUAGE_SERVERS=", "PATH="+os.Getenv("PATH")+":"+dir, "LODE_SANDBOX_READ="+filepath.Dir(dir))
		})
	}
}

// scriptPatientModel is scriptModel with one more kind of line. At "await TEXT" it passes the time until it has been
// told that, so a script does not depend on how long a server takes to start.
func scriptPatientModel(ts *testscript.TestScript, _ bool, args []string) {
	lines, turn := strings.Split(ts.ReadFile(args[0]), "\n"), 0
	next := func(r modeltest.Request) modeltest.Reply {
		turn++
		if text, awaits := strings.CutPrefix(lines[0], "await "); awaits && !strings.Contains(string(r.Body), text) {
			return modeltest.Use("bash", fmt.Sprintf(`{"command":"sleep 0.5 # %d"}`, turn))
		} else if awaits {
			lines = lines[1:]
		}
		reply := scriptReply(ts, lines[0])
		lines = lines[1:]
		return reply
	}
	server := modeltest.Serve(ts.Defer, slices.Repeat([]modeltest.Reply{{Choose: next}}, 200)...)
	ts.Setenv("LODE_MODEL", "openai:scripted")
	ts.Setenv("LODE_BASE_URL", server.URL)
}

func TestTheChatsShowWhatFollowedAnEdit(t *testing.T) {
	const complaint = "greet.py:2: too warm"
	project := func(t *testing.T) *chatProject {
		p := newChatProject(t, greetEdit, modeltest.Say("Changed."))
		p.env = append(p.env, `LODE_HOOKS=*.py: printf '%s:2: too %s\n<b>text</b>' "$1" warm; false`)
		return p
	}
	t.Run("terminal", func(t *testing.T) {
		s := project(t).start("--yes")
		s.Send("change greet", pt.Enter)
		s.WaitFor("failed on greet.py", complaint)
	})
	t.Run("page", func(t *testing.T) {
		page := openWorkPage(t, project(t).serve("--yes"))
		page.send("change greet")
		page.WaitText(complaint + "\n<b>text</b>")
		page.Shots("hook")
	})
}

func TestPageShowsAnEditsErrorsAheadOfAFormattersChanges(t *testing.T) {
	sandboxtest.Need(t)
	dir := testenv.LanguageServer(t, "pyright-langserver")
	// It edits until the server is quick enough for the errors to come with an edit's result.
	turn := 0
	next := func(r modeltest.Request) modeltest.Reply {
		if last := r.Last(); strings.HasPrefix(last, "Edited") && strings.Contains(last, "introduced") {
			return modeltest.Say("Giving up: it is broken.")
		}
		turn++
		return modeltest.Use("edit", fmt.Sprintf(`{"path":"greet.py","old_text":"    return","new_text":"    print(nobody,%d)\n    return"}`, turn))
	}
	p := newChatProject(t, slices.Repeat([]modeltest.Reply{{Choose: next}}, 30)...)
	p.env = append(p.env, "LODE_LANGUAGE_SERVERS=", "PATH="+os.Getenv("PATH")+":"+dir, "LODE_SANDBOX_READ="+filepath.Dir(dir),
		`LODE_HOOKS=*.py: sed -i 's/)$/)  # formatted/' "$1"`)
	page := openWorkPage(t, p.serve("--yes", "--no-test", "--sandbox", sandboxtest.Kind()))
	page.send("change greet")
	page.awaitEnds(1)
	card := page.Text(".step:has(.errors)")
	inOrder(t, card, "error", `greet.py:2: "nobody" is not defined`, "print(nobody,", "hook", "sed -i")
	if strings.Contains(card, "@@") {
		t.Errorf("the hook's changes are not folded:\n%s", card)
	}
	page.Shots("edit-errors")
	page.Click(".step:has(.errors) .step summary")
	page.WaitText(")  # formatted")
	page.Click(".errors .link")
	page.WaitFor("#bench-file:not([hidden])")
}
