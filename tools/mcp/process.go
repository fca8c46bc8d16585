package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode/lode/internal/lifeline"
)

// inherited are all the variables that a server gets unasked, with those that begin LC_ or XDG_.
const inherited = `PATH HOME USER LOGNAME SHELL TMPDIR LANG TZ DISPLAY WAYLAND_DISPLAY DOCKER_HOST
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS`

func environment(more map[string]string) []string {
	names := strings.Fields(inherited)
	env := []string{"TERM=dumb"}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(names, name) || strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") {
			env = append(env, variable)
		}
	}
	for name, value := range more {
		env = append(env, name+"="+value)
	}
	return env
}

// spawn starts a process whose whole group ends with the connection, or with this process.
func (l *connection) spawn(d Definition, root string) (sdk.Transport, error) {
	cmd := exec.Command(d.Command, d.Args...)
	if cmd.Dir, cmd.Env = d.Dir, environment(d.Env); !filepath.IsAbs(d.Dir) {
		cmd.Dir = filepath.Join(root, d.Dir)
	}
	if _, err := os.Stat(cmd.Dir); err != nil { // Start would blame the command
		return nil, fmt.Errorf("its cwd cannot be used: %w", err)
	}
	// In a session of its own it has no terminal to prompt on, and is spared the user's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = exitGrace
	p := &pipes{conn: l}
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer stdout.Close()
	p.attach(in, out)
	context.AfterFunc(l.alive, func() { in.Close(); out.Close() })
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr{p}

	line := lifeline.Hold(`[ -z "$told" ] || kill -s KILL -- "-$told"`)
	if err := cmd.Start(); err != nil {
		line.Release()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("there is no program %q: install it, or give its path as the command and its arguments as args", d.Command)
		}
		return nil, err
	}
	line.Tell(cmd.Process.Pid)
	exited := make(chan struct{})
	l.ending.Go(func() {
		_ = cmd.Wait() // its state says it better
		close(exited)
		select { // its last answer may be unread
		case <-p.drained:
		case <-l.alive.Done():
		case <-time.After(exitGrace):
		}
		if p.closed.Load() {
			l.end(errDisconnected)
		}
		l.end(fmt.Errorf("it ended (%s)%s", cmd.ProcessState, p.stderrTail()))
	})
	l.ending.Go(func() {
		<-l.alive.Done()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // these fail when nothing is left
		select {
		case <-exited:
		case <-time.After(exitGrace):
		}
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		line.Release()
	})
	return p, nil
}
