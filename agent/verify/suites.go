package verify

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/internal/text/amount"
)

// choice is what there is to test a change with.
type choice struct {
	suites   []suite.Suite
	untested []string // the changed code that none of them covers
	removed  string   // a suite that covered a changed file before the task, and is gone
	reason   string   // why there are no suites
}

// choose picks the suites for the task's changes. Without a change, as for a milestone, they are those of the root.
func (t *Tests) choose() (c choice) {
	root, changed := t.Workspace.Root(), t.Changes.Paths()
	if t.Skip || t.Command != "" || len(changed) == 0 {
		c.suites, c.reason = t.Suites(root)
		return c
	}
	now := suite.Tree{Root: root}
	c.suites, c.untested = now.For(changed)
	c.reason = noCommand

	covered := map[string]bool{}
	for _, s := range c.suites {
		for _, file := range s.Covers {
			covered[file] = true
		}
	}
	// Whoever removes a whole folder means to remove its tests.
	bare := slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return covered[file] || !exists(root, path.Dir(file)) })
	if len(bare) > 0 {
		before, _ := suite.Tree{Root: root, Earlier: t.Changes.Record().Earlier(suite.IsManifest)}.For(bare)
		c.removed = suite.Lines(slices.DeleteFunc(before, func(s suite.Suite) bool { return s.Covers == nil }))
	}
	c.untested = slices.DeleteFunc(c.untested, func(file string) bool { return !exists(root, file) })
	return c
}

func exists(root, name string) bool {
	_, err := os.Lstat(filepath.Join(root, name))
	return err == nil
}

// runSuites stops at the first suite that newly fails, or is not allowed to run. Otherwise the worst result stands for all.
func (t *Tests) runSuites(ctx context.Context, c choice) (event.TestResult, error) {
	var results []event.TestResult
	untested, covered := c.untested, false
	for _, s := range c.suites {
		t.reach(s, c.suites)
		result, err := t.runSuite(ctx, s)
		result.Command = cmp.Or(result.Command, s.Line())
		if err != nil || result.Failing() && !result.AsBefore || result.Reason == declined {
			return result, err
		}
		switch {
		case result.Reason != noTests:
			covered = covered || slices.ContainsFunc(s.Covers, suite.IsCode)
		case t.deletedTests(s):
			result = event.Blocked("the task has removed all the tests of " + s.Line())
		default:
			untested = append(untested, codeOf(s)...)
		}
		results = append(results, result)
	}
	if c.removed != "" {
		results = append(results, event.Blocked("the task has removed what ran them, "+c.removed))
	}
	if len(results) == 0 {
		results = append(results, event.NotRun(c.reason))
	}
	worst := slices.MaxFunc(results, func(a, b event.TestResult) int { return gravity(a) - gravity(b) })
	if worst.Status == event.TestPassed {
		passed := slices.DeleteFunc(results, func(r event.TestResult) bool { return r.Status != event.TestPassed })
		for _, other := range passed[1:] {
			worst.Command += ", " + other.Command
		}
		if len(untested) > 0 && !covered {
			worst.Status, worst.Reason = event.TestNotRun, uncovered(untested)
		}
	}
	worst.Untested = untested
	return worst, nil
}

// codeOf is the changed code that a suite is to cover.
func codeOf(s suite.Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Covers), func(file string) bool { return !suite.IsCode(file) })
}

func uncovered(files []string) string { return "no test covers " + amount.List(files) }

// gravity orders the results that let the other suites run.
func gravity(r event.TestResult) int {
	switch {
	case r.Blocked:
		return 3
	case r.AsBefore:
		return 2
	case r.Status == event.TestPassed:
		return 1
	}
	return 0
}

// deletedTests reports whether the task has deleted a file of the suite that is named like a test.
func (t *Tests) deletedTests(s suite.Suite) bool {
	return slices.ContainsFunc(s.Covers, func(file string) bool {
		name := strings.ToLower(file)
		return (strings.Contains(name, "test") || strings.Contains(name, "spec")) && !exists(t.Workspace.Root(), file)
	})
}

func (t *Tests) runSuite(ctx context.Context, tests suite.Suite) (event.TestResult, error) {
	// A command that the user gave needs no approval, and a detected one needs it once.
	line := tests.Line()
	routine := line == t.Command || slices.Contains(t.approved, line) || t.ranBefore(line)
	if refusal, err := t.allow(ctx, line, false, routine); err != nil || refusal.Status != "" {
		return refusal, err
	}
	t.approved = append(t.approved, line)

	// The tests closest to the change run first. Only a test that newly fails
	// among them spares the rest, as a part of a suite may not work by itself.
	near := portion{tests: tests, changed: t.Changes.Paths()}
	near.command = tests.Narrow(ctx, t.Workspace.Root(), near.changed)
	if near.command != "" {
		t.Recorder.Publish(event.TestProgress{Command: near.command, Closest: true})
		result, err := t.runPortion(ctx, near)
		if err != nil || len(result.Failed) > 0 || result.Status == event.TestTimedOut {
			return result, err
		}
		t.Recorder.Publish(event.TestProgress{Command: line})
	}
	return t.runPortion(ctx, portion{tests: tests, command: line})
}

// portion is how much of a suite runs.
type portion struct {
	tests   suite.Suite
	changed []string // if not nil, only the tests closest to these files run
	command string
}

func (t *Tests) runPortion(ctx context.Context, p portion) (event.TestResult, error) {
	ran, err := t.runCommand(ctx, p.command)
	result, output := resultOf(p.tests, ran), ran.Output
	if err != nil || !result.Failing() {
		return result, err
	}
	if !ran.TimedOut {
		report := t.parse(ran)
		// What started before the task and now does not, the task has broken.
		if why := report.WhyNotStarted(); why != "" && !t.runBefore(ctx, p, nil).started {
			return event.Blocked("the runner could not start: " + why), ctx.Err()
		}
		old, fresh := t.sortFailures(ctx, p, report)
		result.Failed, result.AlreadyFailing = suite.Names(fresh), suite.Names(old)
		result.AsBefore = len(fresh) == 0 && !ran.Flooded
		if !result.AsBefore {
			output = report.Without(old)
		}
	}
	result.Command, result.Failures = p.command, t.failures(output)
	return result, ctx.Err()
}
