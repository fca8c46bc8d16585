package markup

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
)

// ThemeFor goes by the environment, until the terminal at out tells its background.
func ThemeFor(out io.Writer) *Theme {
	colours := os.Getenv("COLORFGBG")
	light := strings.HasSuffix(colours, ";7") || strings.HasSuffix(colours, ";15")
	return NewTheme(!light, colorprofile.Detect(out, os.Environ()))
}
