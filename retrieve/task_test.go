package retrieve

import (
	"strings"
	"testing"
)

func TestChoresAreTakenOutOfATask(t *testing.T) {
	for task, want := range map[string]string{
		"Accept days. Add tests.":                    "Accept days +tests",
		"accept days, with unit tests":               "accept days, +tests",
		"Accept days and add a regression test too":  "Accept days +tests",
		"Add tests for the parser":                   "the parser +tests",
		"Accept days. Update the docs too.":          "Accept days",
		"Update the README to mention days":          "Update the README to mention days",
		"A run with tests in two folders is slow":    "A run with tests in two folders is slow",
		"If I add a test without a name, it crashes": "If I add a test without a name, it crashes",
		"add tests": "add tests",
	} {
		got, tests := withoutChores(task)
		if tests {
			got += " +tests"
		}
		if strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("%q: got %q, want %q", task, got, want)
		}
	}
}

func TestSmallTalk(t *testing.T) {
	for message, want := range map[string]bool{
		"thanks, what did you change?": true, "commit it": true, "OK, run the tests again": true,
		"fix the parser": false, "what does commit() do?": false, "改进搜索": false,
	} {
		if IsSmallTalk(message) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}

func TestATaskThatOpensWithCodeIsTitledByItsWords(t *testing.T) {
	words := "The counter stops short. " + strings.Repeat("It should not. ", 10)
	if q := parseQuery(PackRequest("```python\nbar.update(8)\n```\n" + words)); q.Title != strings.TrimSpace(words) || !strings.Contains(q.Query, "bar.update") {
		t.Errorf("got the title %q of %q", q.Title, q.Query)
	}
}
