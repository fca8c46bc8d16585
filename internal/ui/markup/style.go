package markup

import (
	"cmp"
	"strings"
)

// Style is a look for text. The zero value leaves text alone.
type Style struct {
	fore, back string // SGR parameters
	marks      uint16 // bit n stands for SGR parameter n
}

const (
	bold       = 1 << 1
	faint      = 1 << 2
	italic     = 1 << 3
	underlined = 1 << 4
	reversed   = 1 << 7
	struck     = 1 << 9

	reset = "\x1b[m"
)

// With lays other over s.
func (s Style) With(other Style) Style {
	return Style{cmp.Or(other.fore, s.fore), cmp.Or(other.back, s.back), s.marks | other.marks}
}

// Render styles each line of text, which may hold the results of other styles.
// It does not clean text: see term.Clean.
func (s Style) Render(text string) string {
	if s == (Style{}) || text == "" {
		return text
	}
	start := s.sequence()
	text = strings.ReplaceAll(text, reset, reset+start)
	return start + strings.ReplaceAll(text, "\n", reset+"\n"+start) + reset
}

func (s Style) sequence() string {
	b := append(make([]byte, 0, 48), "\x1b["...)
	for n := range byte(10) {
		if s.marks&(1<<n) != 0 {
			b = append(b, '0'+n, ';')
		}
	}
	for _, colour := range []string{s.fore, s.back} {
		if colour != "" {
			b = append(append(b, colour...), ';')
		}
	}
	b[len(b)-1] = 'm'
	return string(b)
}
