package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Attempt is one try at a task.
type Attempt struct {
	Task      Task
	Retrieval string
	Dir       string // the tree to work in
	Scratch   string // a folder beside it, thrown away with it
}

// Outcome is how an agent ended. Run measures the time.
type Outcome struct {
	Status string
	Effort
}

// Agent works on a tree. After an error the attempt is not judged, and unless
// the error wraps [ErrNotCounted] no other follows.
type Agent func(ctx context.Context, attempt Attempt) (Outcome, error)

// ErrNotCounted marks an attempt that something other than the agent spoiled.
var ErrNotCounted = errors.New("not counted")

// maxNotCounted is how many such attempts in a row end a run.
const maxNotCounted = 3

// Noop is the agent that does nothing. It must fail every task.
func Noop(context.Context, Attempt) (Outcome, error) { return Outcome{}, nil }

// Reference is the agent that applies the task's own solution. It must pass every task.
func Reference(ctx context.Context, a Attempt) (Outcome, error) {
	return Outcome{}, a.Task.apply(ctx, a.Dir, a.Task.Reference)
}

// Options say how a suite is run.
type Options struct {
	Agent     Agent
	Shell     Shell
	Retrieval []string // each task is attempted once with each
	// Setup describes the agent. Results saved under another are not used.
	Setup   string
	Results *Results // may be nil
	Fresh   bool     // repeat attempts that have a saved result
	Notify  func(string)
}

// Run attempts each task that has no saved result. The report, which is never
// nil, covers what was judged; if that is not everything, the error says why.
func Run(ctx context.Context, suite *Suite, opts Options) (*Report, error) {
	report := &Report{Suite: suite.Name, Setup: opts.Setup, Results: []Result{}}
	defer report.total(suite, opts.Retrieval)
	todo, err := opts.pending(suite, report)
	if err != nil || len(todo) == 0 {
		return report, err
	}
	if n := len(report.Results); n > 0 {
		opts.Notify(fmt.Sprintf("resuming with %d of %d attempts saved", n, n+len(todo)))
	}
	if err := suite.Ready(ctx, opts.Shell); err != nil {
		return report, err
	}
	for _, next := range slices.CompactFunc(slices.Clone(todo), func(a, b pending) bool { return a.task.ID == b.task.ID }) {
		if err := next.task.dryRun(ctx); err != nil {
			return report, err
		}
	}
	return report, opts.attemptAll(ctx, todo, report)
}

func (o Options) attemptAll(ctx context.Context, todo []pending, report *Report) (notCounted error) {
	inARow := 0
	for i, next := range todo {
		label := fmt.Sprintf("[%d/%d] %s (%s)", i+1, len(todo), next.task.ID, next.key.retrieval)
		result, err := o.attempt(ctx, next.task, next.key.retrieval)
		inARow++
		if errors.Is(err, ErrNotCounted) && inARow < maxNotCounted {
			o.Notify(label + ": " + err.Error())
			notCounted = err
			continue
		} else if err != nil {
			return err
		}
		inARow, report.Results = 0, append(report.Results, result)
		if o.Results != nil {
			if err := o.Results.add(next.key, result); err != nil {
				return fmt.Errorf("cannot save the result: %w", err)
			}
		}
		o.Notify(label + ": " + result.verdict())
	}
	return notCounted
}

type pending struct {
	task Task
	key  key
}

// pending adds saved results to the report, and lists the rest task by task,
// so that a run which stops early has tried each mode on the same tasks.
func (o Options) pending(suite *Suite, report *Report) (todo []pending, err error) {
	var saved map[key]Result
	if o.Results != nil && !o.Fresh {
		saved = o.Results.saved
	}
	for _, task := range suite.Tasks {
		digest, err := task.digest()
		if err != nil {
			return nil, badInputf("task %s: %w", task.ID, err)
		}
		for _, mode := range o.Retrieval {
			k := key{task.ID, digest, o.Setup, mode}
			if result, ok := saved[k]; ok {
				report.Results = append(report.Results, result)
			} else {
				todo = append(todo, pending{task, k})
			}
		}
	}
	return todo, nil
}

func (o Options) attempt(ctx context.Context, task Task, retrieval string) (Result, error) {
	dir, remove, err := scratch()
	if err != nil {
		return Result{}, err
	}
	defer remove()
	attempt := Attempt{Task: task, Retrieval: retrieval, Dir: filepath.Join(dir, "project"), Scratch: filepath.Join(dir, "scratch")}
	if err := cmp.Or(os.Mkdir(attempt.Scratch, 0o700), task.Lay(ctx, attempt.Dir)); err != nil {
		return Result{}, err
	}
	began := time.Now()
	outcome, err := o.Agent(ctx, attempt)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Result{}, err
	}
	outcome.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	failure, err := task.Judge(ctx, attempt.Dir, o.Shell)
	return Result{
		Task: task.ID, Category: task.Category, Retrieval: retrieval,
		Passed: failure == "", Failure: failure, Status: outcome.Status, Effort: outcome.Effort,
	}, err
}

func (r Result) verdict() string {
	verdict := "failed"
	if r.Passed {
		verdict = "passed"
	}
	if r.Status != "" {
		verdict += fmt.Sprintf(" (agent: %s, requests: %d)", r.Status, r.Requests)
	}
	return verdict
}
