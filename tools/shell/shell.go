// Package shell runs commands so that they always come back: without a
// terminal, within a time limit, and with bounded output.
//
// Its names may change in any release.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lode/lode/internal/lifeline"
)

// Runner runs command lines. A sandbox is a Runner.
type Runner interface {
	// Run returns an error only if the command could not start or ctx ended.
	Run(ctx context.Context, command Command) (Result, error)
}

// Command is a command line, and where and for how long it may run.
type Command struct {
	Line    string
	Dir     string
	Timeout time.Duration // 0 is no limit

	// ReadOnly has a sandbox keep it from writing to the project, and from background jobs.
	ReadOnly bool
	// Background marks a job. A sandbox lets other commands reach it on loopback, and it is asked to end before it is killed.
	Background bool

	// These may be nil.
	Stdin   *os.File
	Stdout  io.Writer     // takes stdout, which the result then lacks
	Output  io.Writer     // gets a copy of the result's output as it comes, without limit
	Started func(pid int) // of the leader of its session; a sandbox may start it again
}

// Result is how a command ended.
type Result struct {
	// Output is stdout and stderr as plain text. Of more than a megabyte,
	// the middle is left out.
	Output   string
	ExitCode int // 128 plus the number of a signal that ended it

	TimedOut bool
	Flooded  bool // it was stopped for printing more than MaxOutput
	Orphans  bool // processes that it left holding its output were stopped
}

// Local runs commands on this machine, with the user's rights.
type Local struct {
	// Hidden names environment variables that commands do not get.
	Hidden []string
	// Start, if set, takes the place of cmd.Start, to confine the shell first.
	Start func(cmd *exec.Cmd) error
}

// Unattended is what every command has added to its environment.
func Unattended() []string { return slices.Clone(unattended) }

// unattended keeps programs from waiting for a person or drawing on a screen.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
	// Or git status would rewrite the user's index.
	"GIT_OPTIONAL_LOCKS=0",
	// Python's cache misses an edit of equal size within the same second.
	"PYTHONDONTWRITEBYTECODE=1",
}

// Run implements [Runner]. The command's whole process group ends with it, or with this process.
func (l Local) Run(ctx context.Context, command Command) (Result, error) {
	limited, stop := context.WithTimeout(ctx, cmp.Or(command.Timeout, math.MaxInt64))
	defer stop()
	output := &capture{onFlood: stop}

	cmd := exec.CommandContext(limited, program(), "-c", command.Line)
	cmd.Dir = command.Dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), l.hides), unattended...)
	cmd.Stderr = output
	if command.Output != nil {
		cmd.Stderr, output.onFlood = io.MultiWriter(output, command.Output), nil
	}
	cmd.Stdout = cmp.Or(command.Stdout, cmd.Stderr)
	if command.Stdin != nil {
		cmd.Stdin = command.Stdin
	}
	// In a session of its own it has no terminal for sudo or ssh to prompt on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	if command.Background {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	cmd.WaitDelay = time.Second
	start := l.Start
	if start == nil {
		start = (*exec.Cmd).Start
	}
	line := lifeline.Hold(`[ -z "$told" ] || kill -s KILL -- "-$told"`)
	defer line.Release()
	if err := start(cmd); err != nil {
		return Result{}, fmt.Errorf("starting the shell: %w", err)
	}
	line.Tell(cmd.Process.Pid)
	if command.Started != nil {
		command.Started(cmd.Process.Pid)
	}
	err := cmd.Wait()
	_ = killGroup(cmd.Process) // fails when nothing is left, as is usual
	if cmd.ProcessState == nil {
		return Result{}, fmt.Errorf("waiting for the shell: %w", err)
	}

	result := Result{
		Output:   output.text(),
		ExitCode: cmd.ProcessState.ExitCode(),
		Flooded:  output.flooded(),
		Orphans:  errors.Is(err, exec.ErrWaitDelay),
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.ExitCode = 128 + int(status.Signal())
		result.TimedOut = errors.Is(limited.Err(), context.DeadlineExceeded)
	}
	return result, ctx.Err()
}

func (l Local) hides(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(l.Hidden, name)
}

func program() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

func killGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

const (
	// MaxOutput is how many bytes a command may print before it is stopped.
	MaxOutput = 64 << 20

	kept = 512 << 10 // bytes at each end
)

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mKJH]|\x1bc`) })

// capture keeps the two ends of what is written to it.
type capture struct {
	head, tail []byte
	total      int
	onFlood    func()
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(len(p), kept-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-kept:]...)
	}
	c.total += len(p)
	if c.flooded() {
		c.onFlood()
	}
	return len(p), nil
}

func (c *capture) flooded() bool { return c.onFlood != nil && c.total > MaxOutput }

func (c *capture) text() string {
	tail := c.tail[max(0, len(c.tail)-kept):]
	gap := ""
	if dropped := c.total - len(c.head) - len(tail); dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", dropped)
	}
	return Plain(string(c.head) + gap + string(tail))
}

// Plain is output without colours, and with only the last state of each line that a progress bar redrew.
func Plain(output string) string {
	text := strings.ToValidUTF8(output, "\uFFFD")
	lines := strings.Split(colour().ReplaceAllString(text, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
