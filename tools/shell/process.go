package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
)

// Process is a command that runs beside its caller, who talks to it. Read gives its stdout, and Write its stdin.
type Process struct {
	io.Reader
	io.Writer

	stop   context.CancelFunc
	done   chan struct{}
	result Result
	err    error
}

// Start has runner run command until it ends, ctx ends or the process is closed.
func Start(ctx context.Context, runner Runner, command Command) (*Process, error) {
	stdin, toStdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting the shell: %w", err)
	}
	fromStdout, stdout := io.Pipe()
	ctx, stop := context.WithCancel(ctx)
	p := &Process{Reader: fromStdout, Writer: toStdin, stop: stop, done: make(chan struct{})}
	context.AfterFunc(ctx, func() { stdout.Close() }) // or output that nobody reads would hold up the end
	started := make(chan struct{})
	command.Stdin, command.Stdout = stdin, stdout
	signal := sync.OnceFunc(func() { close(started) })
	command.Started = func(int) { signal() }
	go func() {
		p.result, p.err = runner.Run(ctx, command)
		stdin.Close()
		toStdin.Close()
		stop()
		close(p.done)
	}()
	select {
	case <-started:
	case <-p.done:
		if p.err != nil {
			return nil, p.err
		}
	}
	return p, nil
}

// Wait gives the result, whose Output is stderr, once the process has ended.
func (p *Process) Wait() (Result, error) {
	<-p.done
	return p.result, p.err
}

// Close kills the process with all that it started, and waits for that.
func (p *Process) Close() error {
	p.stop()
	<-p.done
	return nil
}
