// Package stats tells from journals alone how runs went, and where their tokens went.
package stats

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/disk"
)

// Report is a list of runs, oldest first, and their sum.
type Report struct {
	Runs     []Run          `json:"runs"`
	Outcomes map[string]int `json:"outcomes"` // runs by status
	Total    Figures        `json:"total"`
	Skipped  []string       `json:"skipped"` // what is wrong with each journal that could not be read
}

// Run is one task.
type Run struct {
	Session string    `json:"session"`
	Root    string    `json:"root"`
	Model   string    `json:"model"` // the last that answered
	Task    string    `json:"task"`  // the start of its first line
	Started time.Time `json:"started"`
	Status  string    `json:"status"`
	Figures
}

// Figures are what can be added up over runs.
type Figures struct {
	Seconds    float64   `json:"seconds"`
	Requests   int       `json:"requests"`
	Iterations int       `json:"iterations"` // times that the tests judged the changes
	Retries    int       `json:"retries"`
	Fallbacks  int       `json:"fallbacks"`
	Usage      llm.Usage `json:"usage"`

	ByStep map[session.Step]llm.Usage `json:"by_step"`
	// BySource shares out Usage.Input. Providers count whole requests, so the
	// shares are always estimates.
	BySource map[Source]int `json:"estimated_input_by_source"`
}

func newFigures() Figures {
	f := Figures{ByStep: map[session.Step]llm.Usage{session.Plan: {}, session.Act: {}, session.Reflect: {}}, BySource: map[Source]int{}}
	for _, source := range Sources() {
		f.BySource[source] = 0
	}
	return f
}

func (f *Figures) charge(step session.Step, usage llm.Usage) {
	sum := f.ByStep[step]
	sum.Add(usage)
	f.ByStep[step] = sum
	f.Usage.Add(usage)
}

func (f *Figures) add(other Figures) {
	f.Seconds += other.Seconds
	f.Requests += other.Requests
	f.Iterations += other.Iterations
	f.Retries += other.Retries
	f.Fallbacks += other.Fallbacks
	for step, usage := range other.ByStep {
		f.charge(step, usage)
	}
	for source, tokens := range other.BySource {
		f.BySource[source] += tokens
	}
}

// Steps lists those of a task in their order, and then those of requests aside from one.
func (f Figures) Steps() []session.Step {
	steps := []session.Step{session.Plan, session.Act, session.Reflect}
	for _, step := range slices.Sorted(maps.Keys(f.ByStep)) {
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// Filter picks runs. The zero value picks all.
type Filter struct {
	Folder  string // only those in this folder or below it
	Session string // only those whose session's id begins so
	Last    int    // only the newest so many
}

// Read reports on the journals in dir, archived or not. It need not exist.
func Read(dir string, filter Filter) (Report, error) {
	journals, err := session.Store(dir).All()
	if err != nil {
		return Report{}, err
	}
	report := Report{Runs: []Run{}, Outcomes: map[string]int{}, Total: newFigures(), Skipped: []string{}}
	for _, saved := range journals {
		if !strings.HasPrefix(saved.ID, filter.Session) {
			continue
		}
		runs, err := readRuns(saved.Path, filter.Folder)
		if err != nil {
			report.Skipped = append(report.Skipped, err.Error())
		}
		report.Runs = append(report.Runs, runs...)
	}
	slices.SortStableFunc(report.Runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	if filter.Last > 0 {
		report.Runs = report.Runs[max(0, len(report.Runs)-filter.Last):]
	}
	for _, run := range report.Runs {
		report.Outcomes[run.Status]++
		report.Total.add(run.Figures)
	}
	return report, nil
}

func readRuns(path, folder string) ([]Run, error) {
	header, err := session.ReadHeader(path)
	if err != nil || folder != "" && !disk.Within(resolve(folder), resolve(header.Root)) {
		return nil, err
	}
	tree, err := session.Read(path)
	if err != nil {
		return nil, err
	}
	return Itemise(tree).Runs, nil
}

// resolve follows links, if the folder is still there.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
