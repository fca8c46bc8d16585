package main

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestPageShowsACommandsOutputAsATerminalWould(t *testing.T) {
	page := openWorkPage(t, newChatProject(t).serve())
	page.send(`!printf '10%%\r100%%\n\033[31m\033]8;;x\007link\033]8;;\007\033(B\033[m\n'`)
	page.WaitText("exit 0")
	if got := page.Text(".talk .step pre"); got != "100%\nlink" {
		t.Errorf("the page shows %q", got)
	}
}

func TestPageTellsAnUnverifiedPlanFromAFailureAndUndoesIt(t *testing.T) {
	const text = "# Greet warmly\n\nGoal: change `greet`.\n\nFiles:\n- greet.py\n\nRisks:\n- none\n\n## Milestones\n\n" +
		"### 1. Change the word\nEdit greet.\nCriteria:\n- it welcomes\nCheck: none\n"
	p := newChatProject(t, modeltest.Say(text), greetEdit, modeltest.Say("Changed."))
	page := openWorkPage(t, p.serve("--yes"))
	page.send("/plan greet better")
	page.ClickText(".plan-bar button", "Approve and run")
	page.WaitFor(`.closing[data-status="unverified"] strong.warn`)
	if goal := page.Text(".plan .body > p"); strings.Contains(goal, "`") {
		t.Errorf("the goal is %q", goal)
	}
	page.Press("Alt+w")
	page.Click("#bench-changes .toolbar button")
	page.ClickText("dialog button", "Undo the changes")
	page.WaitText("That was milestone 1 of the plan")
}
