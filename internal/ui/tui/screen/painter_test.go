package screen

import (
	"strings"
	"testing"
)

func TestResizeFollowsTheCursor(t *testing.T) {
	frame := Frame{Lines: []string{strings.Repeat("─", 99), strings.Repeat("語", 41), "", strings.Repeat("x", 50), "footer"}, Cursor: &Point{45, 3}}
	for rewraps, want := range map[bool]int{true: 3 + 3 + 1 + 1, false: 3} {
		var p painter
		p.paint(nil, frame, 100)
		if p.resized(40, rewraps); !strings.HasPrefix(p.erase(), "\r"+up(want)) {
			t.Errorf("rewraps %v: the live region does not begin %d rows up", rewraps, want)
		}
	}
}

func TestOnlyChangedLinesAreWritten(t *testing.T) {
	var p painter
	p.paint([]string{"final"}, Frame{Lines: []string{"one", "same"}}, 80)
	if out := p.paint(nil, Frame{Lines: []string{"two", "same"}}, 80); !strings.Contains(out, "two") || strings.Contains(out, "same") {
		t.Errorf("%q", out)
	}
}
