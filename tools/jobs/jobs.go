// Package jobs keeps the commands, such as servers and watchers, that outlive the call that started them.
//
// Its names may change in any release.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lode/lode/tools/shell"
)

const (
	// MaxRunning is how many jobs a set runs at once.
	MaxRunning = 8
	maxKept    = 32 // with those that have ended
)

// Set is the jobs of one conversation. The zero value is ready, and it is safe for concurrent use.
type Set struct {
	// Changed, if not nil, is called after a job has started or ended.
	Changed func(Info)
	// Last is the number before the first job's, so that a resumed conversation uses none twice.
	Last int

	mu     sync.Mutex
	jobs   []*Job
	closed bool
}

// Job is a command in the background.
type Job struct {
	ID      int
	Command string
	Owner   any // who started it

	runner  shell.Runner
	started time.Time
	pid     atomic.Int64
	output  log
	stop    context.CancelCauseFunc
	done    chan struct{}
	ending  string // set before done is closed
	failed  bool
}

// Info is a job as a person sees it.
type Info struct {
	ID      int       `json:"id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	Ending  string    `json:"ending,omitempty"` // such as "exit 1" or "stopped by the user"
	Ports   []int     `json:"ports"`            // that it listens on by TCP
}

// The reasons to stop a job.
var (
	ErrStopped = errors.New("stopped")
	ErrByUser  = errors.New("stopped by the user")
)

// Start runs command until it ends or is stopped, whatever becomes of ctx.
func (s *Set) Start(ctx context.Context, owner any, runner shell.Runner, command shell.Command) (*Job, error) {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	j := &Job{Command: command.Line, Owner: owner, runner: runner, started: time.Now(), stop: stop, done: make(chan struct{})}
	if err := s.add(j); err != nil {
		stop(nil)
		return nil, err
	}
	s.tell(j)
	command.Line = "trap wait EXIT; " + command.Line // for a line that ends in &
	command.Background, command.Output = true, &j.output
	command.Started = func(pid int) { j.pid.Store(int64(pid)) }
	go func() {
		result, err := runner.Run(ctx, command)
		switch {
		case ctx.Err() != nil:
			j.ending = context.Cause(ctx).Error()
		case err != nil:
			j.ending, j.failed = err.Error(), true
		case result.TimedOut:
			j.ending, j.failed = fmt.Sprint("timed out after ", command.Timeout), true
		default:
			j.ending, j.failed = fmt.Sprint("exit ", result.ExitCode), result.ExitCode != 0
		}
		stop(nil)
		close(j.done)
		s.tell(j)
	}()
	return j, nil
}

func (s *Set) add(j *Job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := slices.DeleteFunc(slices.Clone(s.jobs), func(j *Job) bool { return !j.Running() })
	switch {
	case s.closed:
		return errors.New("the conversation has ended")
	case len(running) >= MaxRunning:
		return fmt.Errorf("%d jobs are running, which is the most: stop one of %s", MaxRunning, numbers(running))
	case len(s.jobs) >= maxKept:
		oldest := slices.IndexFunc(s.jobs, func(j *Job) bool { return !j.Running() })
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.Last++
	j.ID, s.jobs = s.Last, append(s.jobs, j)
	return nil
}

func numbers(jobs []*Job) string {
	var ids []string
	for _, j := range jobs {
		ids = append(ids, strconv.Itoa(j.ID))
	}
	return strings.Join(ids, ", ")
}

func (s *Set) tell(j *Job) {
	if s.Changed != nil {
		s.Changed(j.Info())
	}
}

func (s *Set) all() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// Find gives the job with that number.
func (s *Set) Find(id int) (*Job, error) {
	all := s.all()
	if at := slices.IndexFunc(all, func(j *Job) bool { return j.ID == id }); at >= 0 {
		return all[at], nil
	} else if len(all) == 0 {
		return nil, fmt.Errorf("there is no job %d, nor any other", id)
	}
	return nil, fmt.Errorf("there is no job %d: the jobs are %s", id, numbers(all))
}

// List describes the jobs, oldest first. It looks through the machine's processes for the ports of those that run.
func (s *Set) List() []Info {
	list := []Info{}
	for _, j := range s.all() {
		list = append(list, j.Info())
	}
	return list
}

// Running counts the jobs that have not ended.
func (s *Set) Running() int {
	return len(slices.DeleteFunc(s.all(), func(j *Job) bool { return !j.Running() }))
}

// Of gives the jobs that owner started.
func (s *Set) Of(owner any) []*Job {
	return slices.DeleteFunc(s.all(), func(j *Job) bool { return j.Owner != owner })
}

// Close stops all jobs, and starts no more.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	Stop(ErrStopped, s.all()...)
}

// Stop ends jobs with all their processes, and waits for that.
func Stop(reason error, jobs ...*Job) {
	for _, j := range jobs {
		j.stop(reason)
	}
	for _, j := range jobs {
		<-j.done
	}
}

// Running reports whether the job has not ended.
func (j *Job) Running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// Failed reports whether the job has ended by itself, and badly.
func (j *Job) Failed() bool { return !j.Running() && j.failed }

// Info describes the job as it is now.
func (j *Job) Info() Info {
	info := Info{ID: j.ID, Command: j.Command, Started: j.started, Running: j.Running(), Ports: j.ports()}
	if !info.Running {
		info.Ending = j.ending
	}
	return info
}

// State is how the job is doing, in a few words.
func (i Info) State() string {
	switch {
	case !i.Running:
		return i.Ending
	case len(i.Ports) == 0:
		return "running"
	}
	return "running on port " + strings.ReplaceAll(strings.Trim(fmt.Sprint(i.Ports), "[]"), " ", ", ")
}
