package plan_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/testkit/proptest"
)

// ticks lets a raw string hold backticks.
var ticks = strings.NewReplacer("´", "`").Replace

func ExampleParse() {
	d, _ := plan.Parse("# Greet\n## Milestone 1: Write it\nAcceptance:\n- hello.txt exists\nCheck: `test -f hello.txt`\n")
	fmt.Println(d.Milestones[0].Title, d.Milestones[0].Criteria, d.Milestones[0].Check)
	// Output: Write it [hello.txt exists] test -f hello.txt
}

func TestTheWaysThatModelsWriteAPlan(t *testing.T) {
	asked := "# Greet\n## Goal\nSay hello.\n## Files\n- a.txt\n## Risks\n- None\n## Milestone 1: One\nDo it.\nAcceptance:\n- a exists\nCheck: ´test -f a´\n## Milestone 2: Two\nAcceptance:\n- b reads well\nCheck: none\n"
	for name, text := range map[string]string{
		"as asked": asked,
		"CRLF":     strings.ReplaceAll(asked, "\n", "\r\n"),
		"fenced":   "Here is the plan:\n´´´markdown\n" + asked + "´´´\nShall I start?",
		"chatter":  "Here is the plan.\n\n" + asked + "\nShall I start?",
		"nested": `## Goal
Say hello.
## Files
* a.txt
## Milestones
### 1. One
Do it.
#### Acceptance criteria
- [ ] a exists
#### Check
´´´sh
# milestone 9: not one
$ test -f a
´´´
### 2. Two
- b reads well
## Risks
- None`,
		"bold": `**Goal:** Say hello.
**Files**: a.txt
**Milestone 1 – One**
Do it.
- **Acceptance Criteria:**
  - a exists
- **Check:** run ´test -f a´ in the root.
**Milestone 2 – Two**
- **Acceptance:** b reads well
- **Check:** N/A (manual)
**Risks:**
- None`,
		"list": `Goal: Say hello.
Files:
- a.txt
Risks: None
Milestones:
1. One
   Do it.
   Done when:
   1. a exists
   Check: test -f a
2. **Two**
   - Criteria: b reads well`,
	} {
		d, err := plan.Parse(ticks(text))
		want := plan.Document{Text: d.Text, Title: d.Title, Goal: "Say hello.", Files: []string{"a.txt"}, Risks: []string{"None"}, Milestones: []plan.Milestone{
			{Title: "One", Work: "Do it.", Criteria: []string{"a exists"}, Check: "test -f a"},
			{Title: "Two", Criteria: []string{"b reads well"}},
		}}
		if err == nil {
			d.Milestones[1].Work = ""
		}
		if err != nil || !reflect.DeepEqual(d, want) {
			t.Errorf("%s: %v\n%#v", name, err, d)
		}
	}
}

func TestEveryCommandOfACheckCounts(t *testing.T) {
	for text, want := range map[string]string{
		"Check: ´a´\nCheck: ´b´":                  "a && b",
		"Checks:\n- ´a´\n- ´b || c´":              "a && { b || c; }",
		"Check:\n´´´\na # why\n! b\nc;\n´´´":      "a && ! b && c",
		"Check: ´´test ´a´ = b´´":                 "test ´a´ = b",
		"Check: CI=1 make":                        "CI=1 make",
		"Check: ´none´":                           "",
		"Check: ´no-lint --strict´":               "no-lint --strict",
		"Check:\n´´´\nsh <<END\nfalse\nEND\n´´´":  "set -e\nsh <<END\nfalse\nEND",
		"Command: lode serve gains a flag\n- too": "",
	} {
		d, err := plan.Parse(ticks("# T\n## Milestone 1\nAcceptance: works\n" + text))
		if err != nil || d.Milestones[0].Check != ticks(want) {
			t.Errorf("%q: %v, %+v", text, err, d.Milestones)
		}
	}
}

func TestWhatIsWrongIsNamed(t *testing.T) {
	one := "# T\n## Milestone 1\n- works\n"
	for text, want := range map[string]string{
		"I will add the file.":                 "no goal",
		"# T\nI will add the file.":            "no milestone",
		one + "## Milestone 2\nDo it.":         "milestone 2 has no acceptance criteria",
		one + "Check: Open the page and look.": "not one command",
		one + "Check: make sure it builds":     "not one command",
		one + "Check: `a` and `b`":             "not one command",
		one + "Check: `echo 'a`":               "not valid shell",
		strings.Repeat(one, 101):               "the limit is 100",
		strings.Repeat("x", plan.MaxBytes+1):   "limit of 256 KB",
	} {
		if _, err := plan.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v", text, err)
		}
	}
}

func TestASavedPlanReadsAsItDidWhenAccepted(t *testing.T) {
	lines := rapid.SampledFrom([]string{
		"# T", "## Goal", "Milestones:", "## Milestone 1: a", "### 2. b", "1. c", "- d", "Acceptance: e", "Check: `f`", "Check:", "```", "```md", "`", "", " ", "\r", "é",
	})
	proptest.Check(t, 3000, func(t *rapid.T) {
		d, err := plan.Parse(strings.Join(rapid.SliceOfN(lines, 4, 14).Draw(t, "lines"), "\n"))
		if err != nil {
			return
		}
		if again, err := plan.Parse(d.Text); err != nil || !reflect.DeepEqual(again, d) {
			t.Fatalf("%v\n%#v\n%#v", err, d, again)
		}
	})
}
