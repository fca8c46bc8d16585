package ptytest

import (
	"fmt"
	"strings"
	"time"
)

// patience is long, as it is spent only by a test that fails.
const patience = 30 * time.Second

// Screen is the text in view, without colours or spaces at the ends of lines.
func (s *Terminal) Screen() string { return s.text(false) }

// Text is the scrollback and then the screen.
func (s *Terminal) Text() string { return s.text(true) }

func (s *Terminal) text(scrollback bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lines []string
	if scrollback {
		for _, line := range s.emulator.Scrollback().Lines() {
			lines = append(lines, line.String())
		}
	}
	lines = append(lines, strings.Split(s.emulator.String(), "\n")...)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Raw is every byte that the program has written.
func (s *Terminal) Raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.raw)
}

// Cursor is the cursor's column and row on the screen, from 0.
func (s *Terminal) Cursor() (x, y int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.emulator.CursorPosition()
	return at.X, at.Y
}

// WaitFor waits until each of texts is on the screen or in the scrollback.
func (s *Terminal) WaitFor(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.Until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(s.Text(), text) })
	}
}

// WaitGone waits until text is not on the screen.
func (s *Terminal) WaitGone(text string) {
	s.t.Helper()
	s.Until(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(s.Screen(), text) })
}

// Until waits for done to report true. what names it in a failure.
func (s *Terminal) Until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case <-s.ended:
			if !done() {
				s.t.Fatalf("the program ended (%v) during the wait for %s:\n%s", s.cmd.ProcessState, what, s.Text())
			}
		case <-time.After(10 * time.Millisecond):
			if time.Now().After(deadline) {
				s.t.Fatalf("waited in vain for %s:\n%s", what, s.Text())
			}
		}
	}
}

// Wait waits for the program to end, and returns its exit code, or -1 if a signal killed it.
func (s *Terminal) Wait() int {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(patience):
		s.t.Fatalf("the program did not end:\n%s", s.Text())
	}
	return s.cmd.ProcessState.ExitCode()
}
