package markup

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// luminance is WCAG's, of the SGR parameters of a colour.
func luminance(t *testing.T, code string) (sum float64) {
	var c color.Color
	var r, g, b uint8
	if _, err := fmt.Sscanf(code[2:], ";2;%d;%d;%d", &r, &g, &b); err == nil {
		c = color.RGBA{r, g, b, 0xff}
	} else if _, err := fmt.Sscanf(code[2:], ";5;%d", &r); err == nil {
		c = ansi.IndexedColor(r)
	} else {
		t.Fatal(code, err)
	}
	red, green, blue, _ := c.RGBA()
	for i, channel := range []uint32{red, green, blue} {
		v := float64(channel) / 0xffff
		if v > 0.04045 {
			v = math.Pow((v+0.055)/1.055, 2.4)
		} else {
			v /= 12.92
		}
		sum += v * []float64{0.2126, 0.7152, 0.0722}[i]
	}
	return sum
}

func TestContrast(t *testing.T) {
	for dark, screen := range map[bool]string{true: "48;2;30;30;30", false: "48;2;255;255;255"} {
		for _, profile := range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256} {
			th := NewTheme(dark, profile)
			styles := []Style{th.addedWord, th.removedWord}
			for _, fore := range []Style{th.Accent, th.Dim, th.Good, th.Bad, th.Warning, th.Literal, th.keyword, th.text, th.number} {
				styles = append(styles, fore.With(Style{back: screen}), fore.With(th.Selected), fore.With(th.added), fore.With(th.removed))
			}
			for _, s := range styles {
				want := 4.5
				if profile == colorprofile.ANSI256 && s.back != screen { // it has no fainter tints
					want = 3
				}
				a, b := luminance(t, s.fore)+0.05, luminance(t, s.back)+0.05
				if ratio := max(a/b, b/a); ratio < want {
					t.Errorf("%s on %s has a contrast of %.2f", s.fore, s.back, ratio)
				}
			}
		}
	}
}

func TestAProfileGetsOnlyWhatItHas(t *testing.T) {
	for profile, beyond := range map[colorprofile.Profile]string{
		colorprofile.NoTTY: `\x1b`, colorprofile.ASCII: `\x1b\[[\d;]*\d\d`, colorprofile.ANSI: `\x1b\[[\d;]*[34]8;`, colorprofile.ANSI256: `[\[;][34]8;2;`,
	} {
		th := NewTheme(true, profile)
		got := strings.Join(slices.Concat(th.Markdown(sample(t, "reply.md"), 60), th.Diff(sample(t, "change.diff"), 60)), "\n")
		if found := regexp.MustCompile(beyond).FindString(got); found != "" {
			t.Errorf("%v has %q", profile, found)
		}
	}
}

func TestStylesNest(t *testing.T) {
	if got, want := colors.Bold.Render(colors.Italic.Render("a")+"b\nc"), "\x1b[1m\x1b[3ma\x1b[m\x1b[1mb\x1b[m\n\x1b[1mc\x1b[m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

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
