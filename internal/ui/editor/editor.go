// Package editor lets the user change a text in the editor that $VISUAL or $EDITOR names.
package editor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// Edit is a text in a temporary file that only its owner can read.
type Edit struct {
	// Cmd opens the editor. The caller gives it a terminal, runs it, and calls [Edit.Finish].
	Cmd *exec.Cmd

	editor, path, text string
}

// Configured reports whether the user has named an editor.
func Configured() bool { return fromEnvironment() != "" }

func fromEnvironment() string {
	return cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
}

// Begin puts text in a file of the given name. As in git, the editor is a shell
// command, so it may have arguments; without one it is vi.
func Begin(name, text string) (*Edit, error) {
	dir, err := os.MkdirTemp("", "lode-edit-")
	if err != nil {
		return nil, fmt.Errorf("making a file to edit: %w", err)
	}
	e := &Edit{editor: cmp.Or(fromEnvironment(), "vi"), path: filepath.Join(dir, filepath.Base(name)), text: text}
	if err := os.WriteFile(e.path, []byte(text), 0o600); err != nil {
		os.RemoveAll(dir)
		return nil, fmt.Errorf("making a file to edit: %w", err)
	}
	e.Cmd = command(e.editor, e.path)
	return e, nil
}

// Finish takes the error of running Cmd, and returns the text as UTF-8 with LF
// line ends. The file is removed, unless it has changes that an error would lose.
func (e *Edit) Finish(ran error) (string, error) {
	raw, err := os.ReadFile(e.path)
	text, _, ok := textfile.Decode(raw)
	changed := err == nil && string(raw) != e.text
	switch {
	case ran != nil:
		err = fmt.Errorf("the editor %q failed (%w): $VISUAL or $EDITOR names another", e.editor, ran)
	case err != nil:
		err = fmt.Errorf("reading what the editor saved: %w", err)
	case !ok:
		err = errors.New("what the editor saved is not text")
	}
	if err != nil && changed {
		return "", fmt.Errorf("%w; your changes are in %s", err, e.path)
	}
	os.RemoveAll(filepath.Dir(e.path))
	return string(text), err
}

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
	editor := cmp.Or(fromEnvironment(), "vi")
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
