package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/suite"
)

// AlreadyFailing is the status of a task after which the only tests that fail
// are those that failed before it, in the same way.
const AlreadyFailing Status = "already_failing"

// portion is how much of a suite runs.
type portion struct {
	tests   suite.Suite
	changed []string // if not nil, only the tests closest to these files run
	command string
}

// sortOut parts a run's failures into those that the task need not answer for, and the rest.
func (r *run) sortOut(ctx context.Context, s portion, report suite.Report) (old, fresh []suite.Failure) {
	task := r.taskText()
	asked := func(f suite.Failure) bool { return suite.About(task, f) }
	if !slices.ContainsFunc(report.Failures, func(f suite.Failure) bool { return !asked(f) }) {
		return nil, report.Failures
	}
	before, known := r.tests.before[s.command]
	if !known {
		r.config.Emit(Notice{Text: "checking what failed before the task, in a temporary copy"})
		var err error
		if before, err = r.baseline(ctx, s); err != nil && ctx.Err() == nil {
			r.config.Emit(Notice{Text: "every failure counts as new: " + err.Error()})
		}
		if r.tests.before == nil {
			r.tests.before = map[string]suite.Report{}
		}
		r.tests.before[s.command] = before
	}
	same, fresh := report.Split(before)
	for _, f := range same {
		if asked(f) {
			fresh = append(fresh, f)
		} else {
			old = append(old, f)
		}
	}
	return old, fresh
}

// baseline runs the tests in a copy of the project without the task's changes.
func (r *run) baseline(ctx context.Context, s portion) (suite.Report, error) {
	var none suite.Report
	roots := r.rootNames()
	if slices.ContainsFunc(roots, func(root string) bool { return strings.Contains(s.command, root) }) {
		return none, errors.New("the test command names the project's folder, so it cannot run in a copy")
	}
	temporary, err := os.MkdirTemp("", "lode-before-")
	if err != nil {
		return none, err
	}
	defer removeAll(temporary)
	c := suite.Copy{Root: roots[len(roots)-1]}
	if c.Dir, err = filepath.EvalSymlinks(temporary); err != nil {
		return none, err
	}
	c.Dir = filepath.Join(c.Dir, filepath.Base(c.Root)) // some tools name a project after its folder
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return none, err
	}
	if c.Shared, err = r.record.Original(ctx, c.Dir); err != nil {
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

// rootNames is the project's folder as given, and then with links resolved.
func (r *run) rootNames() []string {
	root := r.config.Workspace.Root()
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		return []string{root, resolved}
	}
	return []string{root}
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
