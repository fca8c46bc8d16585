package editor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
	"github.com/lode/lode/internal/ui/editor"
)

func TestEditors(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my editor")
	if err := os.WriteFile(spaced, []byte("#!/bin/sh\necho \"more $#\" >> \"$1\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		visual, editor, want, failure string
		kept                          int
	}{
		{editor: spaced, want: "text\nmore 1\n"},
		{visual: `printf '\357\273\277a b\r\n' >`, editor: "false", want: "a b\n"},
		{editor: "true", want: "text\n"},
		{editor: "false", failure: `the editor "false" failed`},
		{editor: `sh -c 'echo work > "$0"; exit 1'`, failure: "your changes are in", kept: 1},
	} {
		temporary := t.TempDir()
		t.Setenv("TMPDIR", temporary)
		t.Setenv("VISUAL", c.visual)
		t.Setenv("EDITOR", c.editor)
		edit, err := editor.Begin("it's $a.md", "text\n")
		if err != nil {
			t.Fatal(err)
		}
		text, err := edit.Finish(edit.Cmd.Run())
		left, _ := os.ReadDir(temporary)
		if len(left) != c.kept || err == nil && text != c.want || err != nil && (c.failure == "" || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%+v: %q, %v, %v", c, text, err, left)
		}
	}
}
