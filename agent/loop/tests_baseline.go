package loop

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/verify/suite"
)

// portion is how much of a suite runs.
type portion struct {
	tests   suite.Suite
	changed []string // if not nil, only the tests closest to these files run
	command string
}

// sortOut parts a run's failures into those that the task need not answer for, and the rest.
func (r *run) sortOut(ctx context.Context, s portion, report suite.Report) (old, fresh []suite.Failure) {
	task := r.taskText()
	r.tests.inherited = false
	asked := func(f suite.Failure) bool { return suite.About(task, f) }
	if !slices.ContainsFunc(report.Failures, func(f suite.Failure) bool { return !asked(f) }) {
		return nil, report.Failures
	}
	same, fresh := report.Split(r.before(ctx, s, nil).Report)
	for _, f := range same {
		if asked(f) {
			fresh = append(fresh, f)
		} else {
			old = append(old, f)
		}
	}
	old, caused := r.sortOutSeries(ctx, s, suite.Report{Failures: old, ExitCode: report.ExitCode})
	r.tests.inherited = len(caused) > 0
	return old, append(fresh, caused...)
}

// earlierRun is what failed before a task or its series, or why that is not known.
type earlierRun struct {
	suite.Report
	err error
}

// before is baseline, once in a task.
func (r *run) before(ctx context.Context, s portion, earlier []string) earlierRun {
	what, instead := "task", "every failure counts as new: "
	if earlier != nil {
		what, instead = "plan", "only tests that are known to have failed before the plan are excused: "
	}
	key := [2]string{what, s.command}
	before, known := r.tests.before[key]
	if known {
		return before
	}
	r.notify("checking what failed before the " + what + ", in a temporary copy")
	if before.Report, before.err = r.baseline(ctx, s, earlier); before.err != nil && ctx.Err() == nil {
		r.notify(instead + before.err.Error())
	}
	if r.tests.before == nil {
		r.tests.before = map[[2]string]earlierRun{}
	}
	r.tests.before[key] = before
	return before
}

// baseline runs the tests in a copy of the project without the changes of the task, or of the earlier ones.
func (r *run) baseline(ctx context.Context, s portion, earlier []string) (suite.Report, error) {
	var none suite.Report
	if slices.ContainsFunc(r.rootNames(), func(root string) bool { return strings.Contains(s.command, root) }) {
		return none, errors.New("the test command names the project's folder, so it cannot run in a copy")
	}
	temporary, err := os.MkdirTemp("", "lode-before-")
	if err != nil {
		return none, err
	}
	defer removeAll(temporary)
	c := suite.Copy{Root: r.config.Workspace.RealRoot()}
	if c.Dir, err = filepath.EvalSymlinks(temporary); err != nil {
		return none, err
	}
	c.Dir = filepath.Join(c.Dir, filepath.Base(c.Root)) // some tools name a project after its folder
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return none, err
	}
	if c.Shared, err = r.record.Original(ctx, c.Dir, earlier...); err != nil {
		return none, err
	}
	command := s.command
	if s.changed != nil { // the task may have added some of the tests
		if command = s.tests.Narrow(ctx, c.Dir, s.changed); command == "" {
			command = s.tests.Command
		}
	}
	line, err := c.Line(command)
	if err != nil {
		return none, err
	}
	ran, err := r.config.Workspace.RunIn(ctx, c.Dir, line, r.config.Tests.Timeout)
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

// rootNames are those by which a command or its output may speak of the project's folder.
func (r *run) rootNames() []string {
	return []string{r.config.Workspace.Root(), r.config.Workspace.RealRoot()}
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
