// Package stats tells from journals alone how runs went, and where their tokens went.
package stats

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/parallel"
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
	store := session.Store(dir)
	journals, err := store.All()
	if err != nil {
		return Report{}, err
	}
	journals = slices.DeleteFunc(journals, func(saved session.Saved) bool { return !strings.HasPrefix(saved.ID, filter.Session) })
	report := Report{Runs: []Run{}, Outcomes: map[string]int{}, Total: newFigures(), Skipped: []string{}}
	readings, problems := readAll(store, journals, filter.Folder)
	for i, r := range readings {
		if problems[i] != nil {
			report.Skipped = append(report.Skipped, problems[i].Error())
		}
		report.Runs = append(report.Runs, r.Runs...)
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

// readAll gives no runs for a journal from outside folder, unless that is "".
func readAll(store session.Store, journals []session.Saved, folder string) ([]reading, []error) {
	var (
		known              = loadCache(store.CachePath())
		readings, problems = make([]reading, len(journals)), make([]error, len(journals))
		top                = resolve(folder)
		bytesRead          atomic.Int64
	)
	wanted := func(root string) bool { return folder == "" || root == top || disk.Within(top, resolve(root)) }
	read := func(saved session.Saved) (reading, error) {
		info, err := os.Stat(saved.Path)
		if err != nil {
			return reading{}, err
		}
		now := readingOf(info)
		if was := known.Journals[saved.ID]; was.isOf(now) && len(was.Runs) > 0 {
			if !wanted(was.Runs[0].Root) {
				return now, nil
			}
			return was, nil
		}
		if header, err := session.ReadHeader(saved.Path); err != nil || !wanted(header.Root) {
			return now, err
		}
		tree, err := session.Read(saved.Path)
		bytesRead.Add(now.Size)
		now.Runs = Itemise(tree).Runs
		return now, err
	}
	parallel.Ranges(len(journals), 1, func(i, _ int) { readings[i], problems[i] = read(journals[i]) })
	if bytesRead.Load() >= worthCaching {
		for i, r := range readings {
			if len(r.Runs) > 0 {
				known.Journals[journals[i].ID] = r
			}
		}
		known.save(store.CachePath())
	}
	return readings, problems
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
