package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/verify/suite"
)

// baseline remembers what failed before a task or its series, so that each command runs in a copy only once.
type baseline struct {
	runs      map[[2]string]earlierRun // by "task" or "plan", and command
	inherited bool                     // some of the last failures come from earlier tasks of the series
}

// earlierRun is what failed then, or why that is not known.
type earlierRun struct {
	suite.Report
	started bool // the runner got as far as running tests
	err     error
}

// sortFailures parts a run's failures into those that the task need not answer for, and the rest.
// It answers for one that was there before if its words ask about that.
func (t *Tests) sortFailures(ctx context.Context, p portion, report suite.Report) (old, fresh []suite.Failure) {
	t.baseline.inherited = false
	task := t.task()[0].Asks()
	asked := func(f suite.Failure) bool { return suite.About(task, f) }
	if !slices.ContainsFunc(report.Failures, func(f suite.Failure) bool { return !asked(f) }) {
		return nil, report.Failures
	}
	same, fresh := report.Split(t.runBefore(ctx, p, nil).Report)
	for _, f := range same {
		if asked(f) {
			fresh = append(fresh, f)
		} else {
			old = append(old, f)
		}
	}
	old, caused := t.sortInherited(ctx, p, suite.Report{Failures: old, ExitCode: report.ExitCode})
	t.baseline.inherited = len(caused) > 0
	return old, append(fresh, caused...)
}

// sortInherited parts failures from before the task into those from before its series, and the rest.
func (t *Tests) sortInherited(ctx context.Context, p portion, report suite.Report) (old, caused []suite.Failure) {
	earlier := t.Series.earlierRecords(t.Changes.Record())
	if len(earlier) == 0 || len(report.Failures) == 0 {
		return report.Failures, nil
	}
	if before := t.runBefore(ctx, p, earlier); before.err == nil {
		return report.Split(before.Report)
	}
	for _, f := range report.Failures {
		name := cmp.Or(append(suite.Names([]suite.Failure{f}), p.command)...)
		if slices.Contains(t.Series.AlreadyFailing, name) {
			old = append(old, f)
		} else {
			caused = append(caused, f)
		}
	}
	return old, caused
}

// runBefore gives what failed without the task's changes, and without those of the earlier undo records.
func (t *Tests) runBefore(ctx context.Context, p portion, earlier []string) earlierRun {
	what, instead := "task", "every failure counts as new: "
	if earlier != nil {
		what, instead = "plan", "only tests that are known to have failed before the plan are excused: "
	}
	key := [2]string{what, p.command}
	if run, known := t.baseline.runs[key]; known {
		return run
	}
	t.Recorder.Notify("checking what failed before the " + what + ", in a temporary copy")
	report, err := t.runInCopy(ctx, p, earlier)
	if err != nil && ctx.Err() == nil {
		t.Recorder.Notify(instead + err.Error())
	}
	if t.baseline.runs == nil {
		t.baseline.runs = map[[2]string]earlierRun{}
	}
	t.baseline.runs[key] = earlierRun{report, err == nil && (report.ExitCode == 0 || len(suite.Names(report.Failures)) > 0), err}
	return t.baseline.runs[key]
}

// runInCopy runs the tests in a copy of the project without the changes of the task, or of the earlier ones.
func (t *Tests) runInCopy(ctx context.Context, p portion, earlier []string) (suite.Report, error) {
	var none suite.Report
	if slices.ContainsFunc(t.rootNames(), func(root string) bool { return strings.Contains(p.command, root) }) {
		return none, errors.New("the test command names the project's folder, so it cannot run in a copy")
	}
	temporary, err := os.MkdirTemp("", "lode-before-")
	if err != nil {
		return none, err
	}
	defer removeAll(temporary)
	c := suite.Copy{Root: t.Workspace.RealRoot()}
	if c.Dir, err = filepath.EvalSymlinks(temporary); err != nil {
		return none, err
	}
	c.Dir = filepath.Join(c.Dir, filepath.Base(c.Root)) // some tools name a project after its folder
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return none, err
	}
	if c.Shared, err = t.Changes.Original(ctx, c.Dir, earlier...); err != nil {
		return none, err
	}
	command := p.command
	if p.changed != nil { // the task may have added some of the tests
		if command = p.tests.Narrow(ctx, c.Dir, p.changed); command == "" {
			command = p.tests.Line()
		}
	}
	line, err := c.Line(command)
	if err != nil {
		return none, err
	}
	ran, err := t.Workspace.RunIn(ctx, c.Dir, line, t.Timeout)
	switch {
	case err != nil || ran.ExitCode == 0:
		return none, err
	case ran.TimedOut || ran.Flooded:
		return none, errors.New("the tests did not finish in the copy")
	}
	report, err := c.Report(ran.Output)
	report.ExitCode = ran.ExitCode
	return report, err
}

// removeAll also removes folders that a test left read-only.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // what stays is in the temporary folder
		}
		return nil
	})
	os.RemoveAll(dir)
}
