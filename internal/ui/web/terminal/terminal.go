// Package terminal runs the user's shell on a pty and keeps its screen, so that a page has only to paint it.
package terminal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// graceTime is how long a shell may take to obey a hangup, and its last output to arrive.
const graceTime = time.Second

// Size is that of a screen, in cells.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// bounded gives the nearest size that a screen can have.
func (s Size) bounded() Size { return Size{min(max(s.Columns, 2), 500), min(max(s.Rows, 2), 200)} }

// Terminal is a shell and its screen. Any number of pages may watch it and type into it.
type Terminal struct {
	pty   *os.File
	pid   int
	input chan string // a program that does not read must not hold up the screen
	done  chan struct{}

	mu      sync.Mutex
	screen  *screen
	ending  string
	changed chan struct{} // closed and replaced at each change
}

// Start runs $SHELL in dir.
func Start(dir string, size Size) (*Terminal, error) {
	size = size.bounded()
	cmd := exec.CommandContext(context.Background(), cmp.Or(os.Getenv("SHELL"), "/bin/sh")) // Close ends it
	cmd.Dir = dir
	cmd.Env = environment(cmd.Environ())
	blocking, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(size.Columns), Rows: uint16(size.Rows)})
	if err != nil {
		return nil, fmt.Errorf("the shell could not start: %w: check $SHELL", err)
	}
	master, err := interruptible(blocking)
	if err != nil {
		_ = cmd.Wait() // it has been hung up on
		return nil, err
	}
	t := &Terminal{
		pty: master, pid: cmd.Process.Pid, screen: newScreen(size),
		input: make(chan string, 256), done: make(chan struct{}), changed: make(chan struct{}),
	}
	go t.forwardInput()
	go t.forwardReplies()
	go t.run(cmd)
	return t, nil
}

// environment describes this terminal in the place of the one that lode was started in.
func environment(inherited []string) (env []string) {
	for _, variable := range inherited {
		switch name, _, _ := strings.Cut(variable, "="); name {
		case "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORFGBG":
		default:
			env = append(env, variable)
		}
	}
	if cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")) == "" {
		env = append(env, "LANG=C.UTF-8")
	}
	return append(env, "TERM=xterm-256color", "COLORTERM=truecolor")
}

// interruptible replaces a file with one whose Close and deadlines end a Read.
func interruptible(file *os.File) (*os.File, error) {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, true) // fails only for a bad descriptor
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// run draws the output until the shell has ended. A program that writes faster than that is held up by the pty.
func (t *Terminal) run(cmd *exec.Cmd) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()                                       // ProcessState tells
		_ = t.pty.SetReadDeadline(time.Now().Add(graceTime)) // what it left in the background may keep the pty open
		close(exited)
	}()
	for buffer := make([]byte, 4<<10); ; {
		n, err := t.pty.Read(buffer)
		if err != nil {
			break
		}
		t.change(func() { t.screen.write(buffer[:n]) })
	}
	<-exited
	_ = t.pty.Close() // Close may have been first
	t.change(func() {
		t.ending = cmd.ProcessState.String()
		t.screen.close()
		close(t.done)
	})
}

func (t *Terminal) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Terminal) forwardInput() {
	for {
		select {
		case text := <-t.input:
			_, _ = io.WriteString(t.pty, text) // run notices a pty that has closed
		case <-t.done:
			return
		}
	}
}

// forwardReplies answers a program's queries, such as where the cursor is, as far as it reads the answers.
func (t *Terminal) forwardReplies() {
	for buffer := make([]byte, 256); ; {
		n, err := t.screen.Read(buffer)
		if err != nil {
			return
		}
		select {
		case t.input <- string(buffer[:n]):
		default:
		}
	}
}

// Type sends what a keyboard would.
func (t *Terminal) Type(ctx context.Context, keys string) {
	select {
	case t.input <- keys:
	case <-t.done:
	case <-ctx.Done():
	}
}

// Paste sends text without its control characters, which could end a bracketed paste early and run the rest.
func (t *Terminal) Paste(ctx context.Context, text string) {
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\r' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text))
	t.mu.Lock()
	if t.screen.modes[ansi.ModeBracketedPaste] {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	t.mu.Unlock()
	t.Type(ctx, text)
}

// Show fits the terminal to a page. Programs such as vim ask whether its background is dark.
func (t *Terminal) Show(size Size, dark bool) {
	size = size.bounded()
	t.change(func() {
		t.screen.setDark(dark)
		t.screen.resize(size)
		if raw, err := t.pty.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { // these fail only once the shell has ended
				_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
			})
		}
	})
}

// Ended reports whether the shell has.
func (t *Terminal) Ended() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ending != ""
}

// Close hangs up, as closing a terminal's window does, and kills a shell that ignores that.
func (t *Terminal) Close() {
	_ = t.pty.Close() // the shell may have ended
	select {
	case <-t.done:
	case <-time.After(graceTime):
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
		<-t.done
	}
}
