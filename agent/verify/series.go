package verify

import (
	"slices"

	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/tools/undo"
)

// Series is what the tasks of one plan share, in whichever sessions they run,
// so that a test which one of them broke is no excuse for a later one.
// [Tests] keeps it up, and its owner stores it.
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

// join comes before and after each action of a task, so that one which is killed is not forgotten.
func (s *Series) join(task *checkpoint.Task) error {
	id, changed := task.Record().ID(), len(task.Changes()) > 0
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
func (s *Series) note(result event.TestResult) error {
	if s == nil || result.Check || result.Status == event.TestNotRun {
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
func (s *Series) unproven(result event.TestResult) bool {
	return s != nil && s.Broken && result.Status == event.TestNotRun && result.Command != ""
}

// earlierRecords are those before present. It leaves out any that is gone and may never have held a change.
func (s *Series) earlierRecords(present *undo.Recorder) (ids []string) {
	if s == nil {
		return nil
	}
	for id, changed := range s.Records {
		if id != present.ID() && (changed || present.Has(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}
