// Package markup renders Markdown, code and diffs, as lines for a terminal and
// as HTML. Whatever it is given is shown, never obeyed.
//
// A line for a terminal has no newline or tab, ends every style that it
// begins, and is never wider than the width that was asked for.
package markup

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
)

// Theme is how things look on one terminal. It is safe for concurrent use.
// The zero value writes no escape sequence.
type Theme struct {
	Profile colorprofile.Profile
	dark    bool

	Accent, Dim, Good, Bad, Warning Style
	Border                          Style // for lines, too faint for words
	Selected                        Style // the chosen row of a list
	Bold, Italic                    Style
	Title                           Style // bold, in the accent's colour
	Literal                         Style // a path, command or name among words
	Link                            Style

	struck                 Style
	keyword, text, number  Style
	added, removed         Style // backgrounds of lines
	addedWord, removedWord Style
}

// shade is a colour as RGB, and as the one of 256 that stands for it. The
// nearest would not do: it turns faint tints grey.
type shade struct {
	rgb   uint32
	index uint8
}

// ink is a colour for each background, and its SGR code among the basic 16, if any.
type ink struct {
	dark, light           shade
	darkBasic, lightBasic string
}

// NewTheme suits a terminal's background and profile. colorprofile.Detect
// tells the profile; under NO_COLOR it gives ASCII, which keeps bold and its like.
func NewTheme(dark bool, profile colorprofile.Profile) *Theme {
	t := &Theme{dark: dark, Profile: profile}
	if profile <= colorprofile.NoTTY {
		return t
	}
	fore := func(i ink) Style { return Style{fore: t.code(i, 38)} }
	back := func(dark, light shade) Style { return Style{back: t.code(ink{dark: dark, light: light}, 48)} }

	t.Bold, t.Italic, t.struck = Style{marks: bold}, Style{marks: italic}, Style{marks: struck}
	t.Accent = fore(ink{shade{0x86b0ff, 111}, shade{0x2456b8, 25}, "94", "34"})
	t.Dim = fore(ink{shade{0x9ba4af, 248}, shade{0x5c646d, 241}, "", ""})
	t.Good = fore(ink{shade{0x6fd08a, 114}, shade{0x17692f, 22}, "32", "32"})
	t.Bad = fore(ink{shade{0xff9088, 210}, shade{0xb3261e, 124}, "91", "31"})
	t.Warning = fore(ink{shade{0xe8bd66, 179}, shade{0x855700, 94}, "33", "35"})
	t.Border = fore(ink{shade{0x4d5560, 240}, shade{0xb9c0c8, 250}, "", ""})
	t.Literal = fore(ink{shade{0x7fd4d4, 116}, shade{0x0b666d, 23}, "36", "35"})
	t.keyword = fore(ink{shade{0xd2a8ff, 183}, shade{0x7a36c2, 91}, "95", "35"})
	t.text = fore(ink{shade{0xa5d68f, 150}, shade{0x2a6818, 22}, "32", "32"})
	t.number = fore(ink{shade{0xf5b077, 216}, shade{0x9a4600, 88}, "33", "31"})

	t.Selected = back(shade{0x283a5a, 237}, shade{0xdbe7fb, 189}).With(t.Bold)
	t.added, t.addedWord = back(shade{0x17301f, 22}, shade{0xe4f7e7, 194}), back(shade{0x1d5230, 28}, shade{0xb4e9bf, 157})
	t.removed, t.removedWord = back(shade{0x3a1d1f, 52}, shade{0xfdebe9, 224}), back(shade{0x70292c, 88}, shade{0xfac5c0, 217})
	strong := fore(ink{dark: shade{0xffffff, 231}, light: shade{0x14171a, 16}})
	t.addedWord, t.removedWord = t.addedWord.With(strong), t.removedWord.With(strong)
	if profile < colorprofile.ANSI256 {
		t.Dim, t.Border, t.Selected = Style{marks: faint}, Style{marks: faint}, Style{marks: reversed}
		t.addedWord, t.removedWord = Style{marks: reversed}, Style{marks: reversed}
	}
	if profile < colorprofile.ANSI {
		t.keyword = t.Bold
	}
	t.Title, t.Link = t.Accent.With(t.Bold), t.Accent.With(Style{marks: underlined})
	return t
}

// code gives the SGR parameters of a colour. layer is 38 for text and 48 for what is behind it.
func (t *Theme) code(i ink, layer int) string {
	s, basic := i.light, i.lightBasic
	if t.dark {
		s, basic = i.dark, i.darkBasic
	}
	switch t.Profile {
	case colorprofile.TrueColor:
		return fmt.Sprintf("%d;2;%d;%d;%d", layer, s.rgb>>16, s.rgb>>8&0xff, s.rgb&0xff)
	case colorprofile.ANSI256:
		return strconv.Itoa(layer) + ";5;" + strconv.Itoa(int(s.index))
	case colorprofile.ANSI:
		return basic
	}
	return ""
}

// ThemeFor goes by the environment, until the terminal at out tells its background.
func ThemeFor(out io.Writer) *Theme {
	colours := os.Getenv("COLORFGBG")
	light := strings.HasSuffix(colours, ";7") || strings.HasSuffix(colours, ";15")
	return NewTheme(!light, colorprofile.Detect(out, os.Environ()))
}
