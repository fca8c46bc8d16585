package term

import "testing"

func TestCleanShowsWhatATerminalWouldObey(t *testing.T) {
	for in, want := range map[string]string{
		"plain\ttext 設定\n":       "plain\ttext 設定\n",
		"\x1b]0;title\a\rover":   `\x1b]0;title\x07\x0dover`,
		"\u009b2J \u202eevil":    `\u009b2J \u202eevil`,
		"half \x9b of something": "half \uFFFD of something",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}
