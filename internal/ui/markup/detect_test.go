package markup

import (
	"io"
	"testing"
)

func TestTheEnvironmentTellsALightBackground(t *testing.T) {
	t.Setenv("TTY_FORCE", "1")
	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "xterm-256color")
	for colours, dark := range map[string]bool{"0;15": false, "15;0": true, "": true} {
		t.Setenv("COLORFGBG", colours)
		if got := ThemeFor(io.Discard); got.Dim != NewTheme(dark, got.Profile).Dim || got.Dim == NewTheme(!dark, got.Profile).Dim {
			t.Errorf("%q: %+v", colours, got.Dim)
		}
	}
}
