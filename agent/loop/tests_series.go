package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/lode/lode/agent/verify/suite"
)

// Series is what the tasks of one plan share, in whichever sessions they run,
// so that a test which one of them broke is no excuse for a later one.
// The agent keeps it up, and its owner stores it.
type Series struct {
	// Records has the undo record of each task, and whether that is known to hold a change.
	Records map[string]bool `json:"records,omitempty"`
	// AlreadyFailing names the tests that were found to have failed before the first task.
	AlreadyFailing []string `json:"already_failing,omitempty"`
	// Broken says that the tests, when they last ran, failed as they had not before.
	Broken bool `json:"broken,omitempty"`

	// Save is called when the rest has changed.
	Save func() error `json:"-"`
}

// joinSeries comes before and after each action, so that a task which is killed is not forgotten.
func (r *run) joinSeries() error {
	s := r.task.Series
	if s == nil {
		return nil
	}
	id, changed := r.record.ID(), len(r.changes()) > 0
	if was, known := s.Records[id]; known && was == changed {
		return nil
	}
	if s.Records == nil {
		s.Records = map[string]bool{}
	}
	s.Records[id] = changed
	return s.Save()
}

// note takes in a run of the project's tests. Failures without names go by the command.
func (s *Series) note(result TestResult) error {
	if s == nil || result.Check || result.Status == TestNotRun {
		return nil
	}
	s.Broken = result.Failing() && !result.AsBefore
	names := result.AlreadyFailing
	if result.AsBefore && names == nil {
		names = []string{result.Command}
	}
	s.AlreadyFailing = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.AlreadyFailing, names))))
	return s.Save()
}

// unproven reports whether tests that the series broke were to run, and did not.
func (s *Series) unproven(result TestResult) bool {
	return s != nil && s.Broken && result.Status == TestNotRun && result.Command != ""
}

// earlierRecords leaves out those that are gone and may never have held a change.
func (r *run) earlierRecords() (ids []string) {
	if r.task.Series == nil {
		return nil
	}
	for id, changed := range r.task.Series.Records {
		if id != r.record.ID() && (changed || r.record.Has(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// sortOutSeries parts failures from before the task into those from before its series, and the rest.
func (r *run) sortOutSeries(ctx context.Context, s portion, report suite.Report) (old, caused []suite.Failure) {
	earlier := r.earlierRecords()
	if len(earlier) == 0 || len(report.Failures) == 0 {
		return report.Failures, nil
	}
	if before := r.before(ctx, s, earlier); before.err == nil {
		return report.Split(before.Report)
	}
	for _, f := range report.Failures {
		name := cmp.Or(append(suite.Names([]suite.Failure{f}), s.command)...)
		if slices.Contains(r.task.Series.AlreadyFailing, name) {
			old = append(old, f)
		} else {
			caused = append(caused, f)
		}
	}
	return old, caused
}
