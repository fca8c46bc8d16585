package editor

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// lineForms are the ways to name a line, and the editors that take each.
var lineForms = []struct{ arguments, editors string }{
	{"+LINE PATH", "vi vim nvim gvim mvim view nvi vis vim.basic vim.tiny nano pico emacs emacsclient mg micro kak joe jed ne mcedit gedit geany bbedit editor sensible-editor"},
	{"--goto PATH:LINE", "code code-insiders codium cursor windsurf"},
	{"PATH:LINE", "subl sublime_text hx helix zed zeditor"},
	{"--line LINE PATH", "idea goland pycharm webstorm clion phpstorm rubymine rider rustrover kate mate xed"},
}

// At opens a file in the user's editor, at a line if it is one that is known to
// take that. The path is made absolute, so that none is taken for an option.
func At(path string, line int) (*exec.Cmd, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	editor := cmp.Or(named(), "vi")
	arguments := strings.Fields(lineForm(editor))
	for i, argument := range arguments {
		arguments[i] = strings.NewReplacer("PATH", path, "LINE", strconv.Itoa(line)).Replace(argument)
	}
	return command(editor, arguments...), nil
}

// lineForm looks at each word, as the editor may follow a wrapper such as env.
func lineForm(editor string) string {
	for word := range strings.FieldsSeq(editor) {
		name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(strings.Trim(word, `"'`)), ".exe"), ".sh")
		for _, form := range lineForms {
			if slices.Contains(strings.Fields(form.editors), name) {
				return form.arguments
			}
		}
	}
	return "PATH"
}

func command(editor string, arguments ...string) *exec.Cmd {
	if info, err := os.Stat(editor); err == nil && !info.IsDir() && strings.Contains(editor, "/") { // a path may hold spaces
		return exec.Command(editor, arguments...)
	}
	return exec.Command("sh", append([]string{"-c", editor + ` "$@"`, "sh"}, arguments...)...)
}
