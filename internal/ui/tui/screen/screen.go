// Package screen holds a terminal for an inline program: lines that are final go
// into its scrollback, and a live region stays below them.
//
// It does not use Bubble Tea, whose renderer inserts lines in a write of their own, no more
// than fit above the view, and does not follow a terminal that wraps lines anew. Here the
// final lines and the frame are one write, and nothing runs between frames.
package screen

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/lode/lode/internal/lifeline"
)

// answerTimeout is how long a terminal may take to answer, over a slow link.
const answerTimeout = 300 * time.Millisecond

// Screen is a terminal in raw mode. It is for one goroutine.
type Screen struct {
	in, out       *os.File
	columns, rows int
	painter       painter
	pending       []string
	rewraps       bool

	saved  *term.State
	rescue *lifeline.Line
	keys   *keyboard
	asked  time.Time // zero once the terminal has answered
	broken error
}

// Open takes the terminal, and asks for its background colour without waiting. The caller must close it.
func Open(in, out *os.File) (*Screen, error) {
	s := &Screen{in: in, out: out, rewraps: os.Getenv("XTERM_VERSION") == "" && os.Getenv("TERM") != "linux"}
	if err := s.take(); err != nil {
		return nil, err
	}
	s.asked = time.Now()
	s.Send(ansi.RequestBackgroundColor + ansi.RequestPrimaryDeviceAttributes) // every terminal answers the second
	return s, nil
}

func (s *Screen) take() (err error) {
	s.rescue = rescue(s.in, s.out)
	if s.saved, err = term.MakeRaw(int(s.in.Fd())); err != nil {
		s.rescue.Release()
		return fmt.Errorf("taking the terminal: %w", err)
	}
	// The last two tell Shift+Enter from Enter.
	s.Send(ansi.SetModeBracketedPaste + ansi.SetModifyOtherKeys2 + ansi.PushKittyKeyboard(ansi.KittyDisambiguateEscapeCodes))
	if s.keys, err = listen(s.in); err != nil {
		s.Close()
	}
	return err
}

// Close takes the live region away, and gives the terminal back as it was.
func (s *Screen) Close() {
	if s.saved == nil {
		return
	}
	s.Draw(Frame{})
	s.Send(s.painter.erase() + resetModes())
	if s.keys != nil {
		s.awaitAnswers()
		s.keys.stop()
	}
	_ = term.Restore(int(s.in.Fd()), s.saved) // it fails only on a terminal that is gone
	s.rescue.Release()
	s.saved, s.keys = nil, nil
}

// awaitAnswers keeps them from reaching the shell as typing.
func (s *Screen) awaitAnswers() {
	ctx, cancel := context.WithDeadline(context.Background(), s.asked.Add(answerTimeout))
	defer cancel()
	for !s.asked.IsZero() {
		select {
		case event, open := <-s.keys.events:
			if !open {
				return
			}
			s.Saw(event)
		case <-ctx.Done():
			return
		}
	}
}

// Events has the keys, pastes and answers, and is closed when the terminal is
// gone. It is another channel after [Screen.Lend]. Pass each event to [Screen.Saw].
func (s *Screen) Events() <-chan uv.Event { return s.keys.events }

// Saw notes an event, and reports whether it is the terminal's last answer.
func (s *Screen) Saw(event uv.Event) bool {
	_, last := event.(uv.PrimaryDeviceAttributesEvent)
	if last {
		s.asked = time.Time{}
	}
	return last
}

// Lend gives the terminal to use, such as an editor, and takes it again.
func (s *Screen) Lend(use func()) {
	s.Close()
	use()
	s.broken = cmp.Or(s.broken, s.take())
}

// Suspend stops the process until the shell brings it back.
func (s *Screen) Suspend() {
	s.Lend(func() {
		resumed := make(chan os.Signal, 1)
		signal.Notify(resumed, syscall.SIGCONT)
		defer signal.Stop(resumed)
		_ = syscall.Kill(0, syscall.SIGTSTP) // a process may signal its own group
		select {
		case <-resumed:
		case <-time.After(answerTimeout): // without a shell's job control, the signal is dropped
		}
	})
}

// Size asks the terminal.
func (s *Screen) Size() (columns, rows int) {
	columns, rows, _ = term.GetSize(int(s.out.Fd())) // 0 if it does not know
	columns, rows = cmp.Or(columns, 80), cmp.Or(rows, 24)
	if columns != s.columns || rows != s.rows {
		s.columns, s.rows = columns, rows
		s.painter.resized(columns, s.rewraps)
	}
	return columns, rows
}

// Print adds lines to the scrollback with the next frame that is not Full.
func (s *Screen) Print(lines ...string) { s.pending = append(s.pending, lines...) }

// Draw replaces the live region. A frame that is too tall loses its top.
func (s *Screen) Draw(frame Frame) {
	columns, rows := s.Size()
	var final []string
	if !frame.Full {
		final, s.pending, rows = s.pending, nil, max(rows-1, 1)
	}
	if extra := len(frame.Lines) - rows; extra > 0 {
		if frame.Lines = frame.Lines[extra:]; frame.Cursor != nil {
			frame.Cursor = &Point{frame.Cursor.X, max(frame.Cursor.Y-extra, 0)}
		}
	}
	if frame.Full && !s.painter.full {
		s.rescue.Tell(1)
	} else if !frame.Full && s.painter.full {
		s.rescue.Tell(0)
	}
	s.Send(s.painter.paint(final, frame, columns))
}

// Clear empties the screen, and leaves the scrollback.
func (s *Screen) Clear() {
	s.Send(s.painter.erase() + ansi.CursorHomePosition + ansi.EraseEntireScreen)
}

// Send writes a sequence that moves no cursor.
func (s *Screen) Send(sequence string) {
	_, err := s.out.WriteString(sequence)
	s.broken = cmp.Or(s.broken, err)
}

// Err is the first failure to use the terminal.
func (s *Screen) Err() error { return s.broken }
