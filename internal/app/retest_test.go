package app_test

import (
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
)

func TestARetestRunsTheSuitesOfTheChangedFiles(test *testing.T) {
	t := newFixture(test, map[string]string{"Makefile": "test:\n\ttrue\n", "a.c": "", "lib/Makefile": "test:\n\tfalse\n", "lib/b.c": ""})
	t.options.Emit = func(event.Event) {}
	c, err := app.Converse(t.ctx, t.project, t.options)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for changed, want := range map[string]event.TestStatus{"a.c": event.TestPassed, "lib/b.c": event.TestFailed} {
		if result, err := c.Retest(t.ctx, []string{changed}); err != nil || result.Status != want {
			t.Errorf("after a change to %s: %+v, %v", changed, result, err)
		}
	}
}
