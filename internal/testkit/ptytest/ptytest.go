// Package ptytest runs a program in a pseudo-terminal behind an emulator, so
// that a test sees the screen that a user would.
package ptytest

import (
	"image/color"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/lode/lode/internal/testkit/testenv"
)

// What a terminal sends for some keys.
const (
	Enter      = "\r"
	AltEnter   = "\x1b\r"
	ShiftEnter = "\x1b[13;2u"
	Esc        = "\x1b"
	Tab        = "\t"
	ShiftTab   = "\x1b[Z"
	Backspace  = "\x7f"
	Up         = "\x1b[A"
	Down       = "\x1b[B"
	Right      = "\x1b[C"
	Left       = "\x1b[D"
	PageUp     = "\x1b[5~"
	PageDown   = "\x1b[6~"
)

// Ctrl is what a terminal sends for Ctrl and a letter.
func Ctrl(letter byte) string { return string(rune(letter & 0x1f)) }

// Options describe the terminal. The zero value is a dark one of 80 by 24.
type Options struct {
	Width, Height int
	Light         bool
}

// Terminal has one program running in it. Its methods fail the test, showing the screen.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	before *term.State
	ended  chan struct{} // the program has, and all its output is on the screen

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      []byte
	modes    map[ansi.Mode]bool // those that were set or reset
	kitty    map[bool]int       // the keyboard's flags on the alternate screen and the main one
}

// Start runs cmd, and kills it at the end of the test. It sets TERM.
func Start(t testing.TB, cmd *exec.Cmd, options Options) *Terminal {
	t.Helper()
	testenv.Slow(t, "it runs a program on a terminal")
	if options.Width == 0 {
		options.Width = 80
	}
	if options.Height == 0 {
		options.Height = 24
	}
	outer, inner, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer inner.Close()
	s := &Terminal{t: t, cmd: cmd, pty: outer, ended: make(chan struct{}), emulator: vt.NewEmulator(options.Width, options.Height)}
	if options.Light {
		s.emulator.SetDefaultBackgroundColor(color.White)
		s.emulator.SetDefaultForegroundColor(color.Black)
	}
	s.watchModes()
	s.Resize(options.Width, options.Height)
	if s.before, err = term.GetState(int(outer.Fd())); err != nil {
		t.Fatal(err)
	}
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inner, inner, inner
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go s.answer()
	go s.display()
	t.Cleanup(func() {
		select {
		case <-s.ended:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have ended just now
			<-s.ended
		}
		outer.Close()
		s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

// answer passes on the emulator's replies to queries. It reads on after a
// failed write, as the emulator waits for each to be taken.
func (s *Terminal) answer() {
	for buffer := make([]byte, 4096); ; {
		n, err := s.emulator.Read(buffer)
		if err != nil {
			return
		}
		_, _ = s.pty.Write(buffer[:n])
	}
}

func (s *Terminal) display() {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		for buffer := make([]byte, 64<<10); ; {
			n, err := s.pty.Read(buffer)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.raw = append(s.raw, buffer[:n]...)
			_, _ = s.emulator.Write(buffer[:n]) // it fails only once closed
			s.mu.Unlock()
		}
	}()
	_ = s.cmd.Wait() // Wait gives the exit code
	select {
	case <-drained:
	case <-time.After(5 * time.Second): // a child still holds the terminal
	}
	close(s.ended)
}

// Send types each of keys. After a lone Esc it pauses, or the next key would be read as with Alt.
func (s *Terminal) Send(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		if _, err := s.pty.WriteString(key); err != nil {
			s.t.Fatalf("typing %q: %v\n%s", key, err, s.Text())
		}
		if key == Esc {
			time.Sleep(150 * time.Millisecond)
		}
	}
}

// Paste brackets text if the program has asked for that.
func (s *Terminal) Paste(text string) {
	s.t.Helper()
	s.mu.Lock()
	if s.modes[ansi.ModeBracketedPaste] {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	s.mu.Unlock()
	s.Send(text)
}

// Resize changes the window. The emulator cuts long lines, and does not wrap them anew.
func (s *Terminal) Resize(width, height int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	if err := pty.Setsize(s.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		s.t.Fatal(err)
	}
}

// Signal sends the program a signal.
func (s *Terminal) Signal(signal os.Signal) {
	s.t.Helper()
	if err := s.cmd.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}
