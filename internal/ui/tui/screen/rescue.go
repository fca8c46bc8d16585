package screen

import (
	"os"
	"os/exec"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/lifeline"
)

func resetModes() string {
	return ansi.PopKittyKeyboard(1) + ansi.ResetModifyOtherKeys + ansi.ResetModeBracketedPaste + ansi.ShowCursor
}

// A shell that has put the line settings right by itself may have gone on to set its own, which must stay.
const rescueScript = `case $(stty -a <&3) in *-opost*) stty "${1:-sane}" <&3;; esac
[ "$told" = 1 ] && printf %s "$2" >&4
printf %s "$3" >&4`

// rescue gives the terminal back as it is now, should the process die. It is to be told 1 on the alternate screen.
func rescue(in, out *os.File) *lifeline.Line {
	stty := exec.Command("stty", "-g")
	stty.Stdin = in
	settings, _ := stty.Output() // the script does without
	return lifeline.HoldFiles([]*os.File{in, out}, rescueScript, strings.TrimSpace(string(settings)),
		ansi.ResetModeAltScreenSaveCursor, resetModes()+ansi.SetModeAutoWrap+ansi.ResetModeSynchronizedOutput+ansi.EraseScreenBelow)
}
