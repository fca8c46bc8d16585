package undo

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textfile"
)

// Diff is what a task changed.
type Diff struct {
	*Task
	// Files has a path twice if something else changed it between the task's actions.
	Files []FileDiff `json:"files"`
	Left  []Left     `json:"left"`
	// Others are the changes that undo covers and a patch does not show: those of ignored folders, and of git's refs.
	Others []Change `json:"others,omitempty"`
}

// FileDiff is a change to a file or link.
type FileDiff struct {
	Path    string `json:"path"`
	Kind    string `json:"kind"` // created, modified or deleted
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
	Patch   string `json:"patch"` // in git's form

	change  change
	header  string
	inexact bool // Patch, once made safe to print, would not give the same bytes
}

// Diff compares the files as the task found and left them, whatever has become of them since.
func (t *Task) Diff() (Diff, error) {
	history, left := split(t.shown())
	d := Diff{Task: t, Files: []FileDiff{}, Left: left, Others: netRefs(t.shown())}
	for _, name := range sortedKeys(history) {
		for _, c := range history[name] {
			if c.Under != "" && incidental(history[name]) { // mostly a build's output
				if folder := (Change{Path: string(c.Under) + "/", Kind: "modified", Category: CategoryFolder}); c.Before.Hash != "" && !slices.Contains(d.Others, folder) {
					d.Others = append(d.Others, folder)
				}
				continue
			}
			for _, part := range c.inGitTerms() {
				f, err := t.store.diff(part)
				if err != nil {
					return Diff{}, fmt.Errorf("%s: %w", name, err)
				}
				d.Files = append(d.Files, f)
			}
		}
	}
	return d, nil
}

// inGitTerms gives the change as git would: without folders, and with a change of kind as a deletion and a creation.
func (c change) inGitTerms() (parts []change) {
	if c.Before.Kind == c.After.Kind && c.Before.Kind != folder {
		return []change{c}
	}
	if c.Before.Hash != "" {
		parts = append(parts, change{Path: c.Path, Before: c.Before})
	}
	if c.After.Hash != "" {
		parts = append(parts, change{Path: c.Path, After: c.After})
	}
	return parts
}

func (w *worktree) diff(c change) (FileDiff, error) {
	f := FileDiff{Path: string(c.Path), Kind: c.verb(), change: c}
	from, to := gitName("a/"+f.Path), gitName("b/"+f.Path)
	f.Patch = "diff --git " + from + " " + to + "\n"
	switch {
	case c.Before.Kind == absent:
		f.Patch, from = f.Patch+"new file mode "+gitMode(c.After)+"\n", "/dev/null"
	case c.After.Kind == absent:
		f.Patch, to = f.Patch+"deleted file mode "+gitMode(c.Before)+"\n", "/dev/null"
	case c.Before.Mode != c.After.Mode:
		f.Patch += "old mode " + gitMode(c.Before) + "\nnew mode " + gitMode(c.After) + "\n"
	}
	if f.header = f.Patch; c.Before.Hash == c.After.Hash {
		return f, nil
	}
	var texts [2]string
	for i, st := range []state{c.Before, c.After} {
		content, err := w.content(st)
		if err != nil { // the disk may have had no room for a copy of the file that is still there
			if content, _ = w.read(f.Path, st); hashOf(content) != st.Hash {
				return f, err
			}
		}
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			f.inexact = true
			_, encoding, isText := textfile.Decode(content)
			if !isText {
				f.Binary, f.Patch = true, f.Patch+"Binary files "+from+" and "+to+" differ\n"
				return f, nil
			}
			content = encoding.Decode(content)
		}
		texts[i] = string(content)
	}
	edits := udiff.Lines(texts[0], texts[1])
	for _, edit := range edits {
		f.Added += len(textfile.Lines(edit.New))
		f.Removed += len(textfile.Lines(texts[0][edit.Start:edit.End]))
	}
	hunks, err := udiff.ToUnified(from, to, texts[0], edits, udiff.DefaultContextLines)
	f.Patch += hunks
	printed := strings.ReplaceAll(hunks, "\r\n", "\n")
	f.inexact = f.inexact || term.Clean(printed) != printed
	return f, err
}

func gitMode(st state) string {
	if st.Kind == link {
		return "120000"
	}
	return fmt.Sprintf("10%04o", st.Mode)
}

// gitName quotes a name as git does, if it would not survive otherwise.
func gitName(name string) string {
	if strconv.Quote(name) == `"`+name+`"` {
		return name
	}
	text := `"`
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			text += fmt.Sprintf(`\%03o`, b)
		} else {
			text += string(rune(b))
		}
	}
	return text + `"`
}
