package ptytest

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"golang.org/x/term"
)

func (s *Terminal) watchModes() {
	s.modes, s.kitty = map[ansi.Mode]bool{}, map[bool]int{}
	s.emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { s.modes[mode] = false },
	})
	// The emulator knows nothing of the kitty keyboard protocol: push, set and pop.
	for _, prefix := range []byte("<=>") {
		s.emulator.RegisterCsiHandler(ansi.Command(prefix, 0, 'u'), func(params ansi.Params) bool {
			flags, _, _ := params.Param(0, 0)
			if prefix == '<' {
				flags = 0
			}
			s.kitty[s.emulator.IsAltScreen()] = flags
			return true
		})
	}
}

// CheckRestored waits for the program to end, and fails the test unless the terminal is as it was found.
func (s *Terminal) CheckRestored() {
	s.t.Helper()
	s.Wait()
	if left := s.leftovers(); len(left) > 0 {
		s.t.Errorf("the terminal was not restored: %q", left)
	}
}

func (s *Terminal) leftovers() (left []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now, err := term.GetState(int(s.pty.Fd())); err != nil || *now != *s.before {
		left = append(left, "line settings")
	}
	for mode, set := range s.modes {
		if set != (mode == ansi.ModeAutoWrap || mode == ansi.ModeTextCursorEnable) {
			left = append(left, fmt.Sprint("mode ", mode.Mode()))
		}
	}
	if s.kitty[false] != 0 {
		left = append(left, "keyboard flags")
	}
	slices.Sort(left)
	return left
}
