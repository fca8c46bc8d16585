// Package jobs keeps the commands, such as servers and watchers, that outlive the call that started them.
//
// Its names may change in any release.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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
	// Changed, if not nil, is called when a job has started, listens on other ports, or has ended before Close.
	Changed func(Info)

	mu        sync.Mutex
	jobs      []*Job
	last      int // the latest job's number
	closed    bool
	following sync.WaitGroup
}

// Job is a command in the background.
type Job struct {
	ID      int
	Command string
	Owner   any // who started it

	runner      shell.Runner
	started     time.Time
	pid         atomic.Int64
	output      log
	stop        context.CancelCauseFunc
	done        chan struct{}
	ending      string // set before done is closed
	failed      bool
	endReported atomic.Bool
}

// Info is a job as a person sees it. It is an event whenever it changes.
type Info struct {
	ID      int       `json:"id"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	Running bool      `json:"running"`
	Ending  string    `json:"ending,omitempty"` // such as "exit 1" or "stopped by the user"
	Failed  bool      `json:"failed,omitempty"` // it has ended by itself, and badly
	Ports   []int     `json:"ports"`            // that it listens on by TCP
}

// Type names the event.
func (Info) Type() string { return "job" }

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
	// The shell waits for what the line starts with &, and Python would hold back what it prints to a pipe.
	command.Line = "trap wait EXIT; export PYTHONUNBUFFERED=1; " + command.Line
	command.Background, command.Output = true, &j.output
	command.Started = func(pid int) { j.pid.Store(int64(pid)) }
	go j.run(ctx, command)
	go s.follow(j)
	return j, nil
}

func (j *Job) run(ctx context.Context, command shell.Command) {
	defer close(j.done)
	defer j.stop(nil)
	var result shell.Result
	stdin, held, err := os.Pipe() // many watchers exit at the end of their input
	if err == nil {
		command.Stdin = stdin
		result, err = j.runner.Run(ctx, command)
		_, _ = stdin.Close(), held.Close()
	}
	switch {
	case ctx.Err() != nil:
		j.ending = context.Cause(ctx).Error()
	case err != nil:
		j.ending, j.failed = err.Error(), true
	default:
		j.ending, j.failed = fmt.Sprint("exit ", result.ExitCode), result.ExitCode != 0
	}
}

func (s *Set) add(j *Job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := slices.DeleteFunc(slices.Clone(s.jobs), func(j *Job) bool { return !j.Running() })
	switch {
	case s.closed:
		return errors.New("the conversation has ended")
	case len(running) >= MaxRunning:
		return fmt.Errorf("%d jobs are running, which is the most: stop one first", MaxRunning)
	case len(s.jobs) >= maxKept:
		oldest := slices.IndexFunc(s.jobs, func(j *Job) bool { return !j.Running() })
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
	s.following.Add(1)
	s.last++
	j.ID, s.jobs = s.last, append(s.jobs, j)
	return nil
}

// follow tells of a job's changes. Nothing announces a new port, so it looks, and less often as the job ages.
func (s *Set) follow(j *Job) {
	defer s.following.Done()
	var told Info
	for pause := tick; s.Changed != nil; pause = min(pause+tick, 3*time.Second) {
		now := j.Info()
		s.mu.Lock()
		closed := s.closed
		s.mu.Unlock()
		if !closed && (told.ID == 0 || now.State() != told.State()) {
			s.Changed(now)
		}
		if told = now; !now.Running {
			return
		}
		select {
		case <-j.done:
		case <-time.After(pause):
		}
	}
}

func (s *Set) all() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// Find gives the job with that number, or nil.
func (s *Set) Find(id int) *Job {
	for _, j := range s.all() {
		if j.ID == id {
			return j
		}
	}
	return nil
}

// List describes the jobs, oldest first. It looks through the machine's processes for the ports of those that run.
func (s *Set) List() []Info {
	list := []Info{}
	for _, j := range s.all() {
		list = append(list, j.Info())
	}
	return list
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
	s.following.Wait()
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
		info.Ending, info.Failed = j.ending, j.failed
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
