package editor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAtNamesTheLineAsEachEditorWants(t *testing.T) {
	for editor, form := range map[string]string{
		"":                    "+7|@",
		"env A=1 /bin/nano":   "+7|@",
		"emacsclient -t":      "+7|@",
		"code --wait":         "--goto|@:7",
		`"/opt/My Apps/subl"`: "@:7",
		"hx":                  "@:7",
		"goland.sh":           "--line|7|@",
		"unheard-of":          "@",
	} {
		t.Setenv("VISUAL", "")
		t.Setenv("EDITOR", editor)
		for _, name := range []string{"-c", "+!ls", "LINE $(x) PATH.go"} {
			path, _ := filepath.Abs(name)
			cmd, err := At(name, 7)
			if want := strings.Split(strings.ReplaceAll(form, "@", path), "|"); err != nil || !slices.Equal(cmd.Args[4:], want) {
				t.Errorf("%q: %q, %v; want %q", editor, cmd.Args, err, want)
			}
		}
	}
}
