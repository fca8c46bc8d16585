package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/text/textfile"
)

// editor changes files, for the edit and write tools.
type editor struct{ tree }

// openToChange is open for a file that is about to be written.
func (e editor) openToChange(name string) (file, error) {
	f, err := e.open(name)
	switch {
	case files.InGit(f.path):
		return file{}, fmt.Errorf("%s belongs to git, and cannot be changed", f.path)
	case isSetting(f.path), e.inHome(f.path):
		return file{}, fmt.Errorf("%s can make lode start programs, so only the user may change it", f.path)
	case err == nil && f.info.Mode().Perm()&0o200 == 0:
		return file{}, fmt.Errorf("%s is read-only. Leave it, or tell the user", f.path)
	}
	return f, err
}

// change is the action that gives f the content raw, and answers with report.
func (e editor) change(scope Scope, f file, raw []byte, report string, final bool) (Action, error) {
	if f.info != nil && bytes.Equal(f.raw, raw) {
		return Action{}, fmt.Errorf("%s already reads like that, so nothing was written", f.path)
	}
	text, _, isText := textfile.Decode(raw)
	if !isText {
		return Action{}, errors.New("the new content has NUL or other control characters. Write them as escape sequences")
	}
	if err := checkPlaceholders(f, string(text)); err != nil {
		return Action{}, err
	}
	from := "a/" + f.path
	if f.info == nil {
		from = "/dev/null"
	}
	diff := udiff.Unified(from, "b/"+f.path, f.text, string(text))
	return Action{Effect: Changes, Subject: f.path, Diff: diff, Old: f.text, New: string(text), Content: raw, Run: func(context.Context) (Output, error) {
		// An approval can take minutes, and the user has an editor too.
		now, err := e.openToChange(f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Output{}, err
		}
		if now.path != f.path || (now.info == nil) != (f.info == nil) || !bytes.Equal(now.raw, f.raw) {
			return Output{}, fmt.Errorf("%s changed on disk just now. Nothing was written. Read it again", f.path)
		}
		if err := e.store(now, raw); err != nil {
			return Output{}, err
		}
		warning := syntaxWarning(f, string(text))
		output := success(report + warning)
		output.Concludes, output.Warning = final, warning != ""
		output.Sighted = []Sighting{scope.sightChange(f, raw)}
		return output, nil
	}}, nil
}

// document lets a file be edited as if it were UTF-8 with LF line ends, while
// every byte outside the changed lines stays as it is.
type document struct {
	file   file
	stored string // as UTF-8, with the file's own line ends
	text   string // the same, with LF
	crlfs  []int  // the offsets in text of newlines that are stored as CRLF
}

func newDocument(f file) document {
	stored := f.encoding.Decode(f.raw)
	d := document{file: f, stored: string(stored), text: toLF(string(stored))}
	for at := 1; at < len(stored); at++ {
		if stored[at-1] == '\r' && stored[at] == '\n' {
			d.crlfs = append(d.crlfs, at-1-len(d.crlfs))
		}
	}
	return d
}

func toLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// replace returns the file's bytes with text[start:end] replaced.
func (d document) replace(start, end int, replacement string) ([]byte, error) {
	var out bytes.Buffer
	write := func(text string) {
		if strings.HasPrefix(text, "\n") && bytes.HasSuffix(out.Bytes(), []byte("\r")) {
			out.WriteByte('\r') // or two line ends would read as one
		}
		out.WriteString(text)
	}
	done := 0
	for _, edit := range udiff.Lines(d.text[start:end], replacement) {
		from := d.storedOffset(start + edit.Start)
		write(d.stored[done:from])
		write(strings.ReplaceAll(edit.New, "\n", d.lineEnd(from)))
		done = d.storedOffset(start + edit.End)
	}
	write(d.stored[done:])
	raw, err := d.file.encoding.Rewrite(d.file.raw, out.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s %w. Nothing was written. Leave its non-ASCII text as it is and add only ASCII, "+
			"such as escape sequences, or ask the user to convert the file to UTF-8", d.file.path, err)
	}
	return raw, nil
}

func (d document) storedOffset(at int) int {
	before, _ := slices.BinarySearch(d.crlfs, at)
	return at + before
}

// lineEnd is that of the stored line at an offset, or else of the line before.
func (d document) lineEnd(at int) string {
	if next := strings.IndexAny(d.stored[at:], "\r\n"); next >= 0 {
		at += next
	} else if at = strings.LastIndexAny(d.stored, "\r\n"); at < 0 {
		return "\n"
	}
	if strings.HasPrefix(d.stored[at:], "\r\n") || strings.HasSuffix(d.stored[:at+1], "\r\n") {
		return "\r\n"
	}
	return d.stored[at : at+1]
}
