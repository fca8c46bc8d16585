package term

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Status writes notices to a stream and, if that is a terminal, a progress bar
// below them. It is safe for concurrent use.
type Status struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	what  string
	began time.Time
	done  int64
	bar   *progressbar.ProgressBar
}

// quickWork gets no bar, which would only flicker.
const quickWork = 150 * time.Millisecond

// NewStatus writes to out.
func NewStatus(out io.Writer) *Status { return &Status{out: out, terminal: IsTerminal(out)} }

// Progress shows that done of total is done. total is -1 if it is unknown.
func (s *Status) Progress(what string, done, total int64) {
	if !s.terminal {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if what != s.what {
		s.erase()
		s.what, s.began, s.done = what, time.Now(), 0
	}
	if s.done = max(s.done, done); total >= 0 && done >= total {
		s.erase()
		s.what = ""
		return
	}
	if s.bar == nil && time.Since(s.began) > quickWork {
		s.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(s.out), progressbar.OptionSetDescription(CleanLine(what)),
			progressbar.OptionSetWidth(16), progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if s.bar != nil {
		_ = s.bar.Set64(s.done) // a bar that cannot be drawn is no reason to stop
	}
}

// Say writes a line.
func (s *Status) Say(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	fmt.Fprintln(s.out, line)
}

// Clear takes the bar away.
func (s *Status) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
}

func (s *Status) erase() {
	if s.bar != nil {
		fmt.Fprint(s.out, "\r\x1b[K")
		s.bar = nil
	}
}

// Width is the number of columns of a terminal, or 0 for any other stream.
func Width(stream any) int {
	if f, ok := stream.(interface{ Fd() uintptr }); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}
