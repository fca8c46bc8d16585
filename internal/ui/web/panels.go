package web

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

const (
	// The most bytes of patches that are rendered, for one file and for all.
	maxPatch, maxPatches = 256 << 10, 1 << 20
	maxCode              = 1 << 20 // bytes to highlight

	fileViewLines = 2000 // at a time
	fileViewWidth = 1000 // bytes of a line
	fileViewLead  = 200  // the lines above a part that decide its colours
)

// panels serves what the page shows beside a conversation: its changes, a file, and a search.
type panels struct {
	projects *projects
	mask     *keyMask
}

type changesView struct {
	*taskView               // nil if there is no task to take back
	Files     []changeView  `json:"files"`
	Left      []undo.Left   `json:"left"`
	Others    []undo.Change `json:"others,omitempty"`
}

type taskView struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Undone bool   `json:"undone"`
}

type changeView struct {
	undo.Change
	HTML string `json:"html,omitempty"`
	Note string `json:"note,omitempty"` // why there is no HTML
}

// changes is /diff. It reads the undo records and not the conversation, and so works while a task runs.
func (p panels) changes(r request) (any, error) {
	none, state := changesView{Files: []changeView{}, Left: []undo.Left{}}, r.chat.State()
	if state.Session == "" {
		return none, nil
	}
	task, release, err := app.FindTask(r.Context(), state.Dir, state.Session)
	if errors.Is(err, undo.ErrNoTask) || errors.Is(err, undo.ErrBadSession) {
		return none, nil
	} else if err != nil {
		return nil, err
	}
	defer release()
	diff, err := task.Diff()
	if err != nil {
		return nil, err
	}
	views, room := []changeView{}, maxPatches
	for _, f := range diff.Files {
		view := changeView{Change: undo.Change{Path: f.Path, Kind: f.Kind, Added: f.Added, Removed: f.Removed}}
		switch {
		case f.Binary:
			view.Note = "This is a binary file."
		case len(f.Patch) > min(maxPatch, room):
			view.Note = fmt.Sprintf("There is too much to show here: lode diff %s has it all.", task.ID)
		case files.IsSecret(f.Path, []byte(withoutSigns(f.Patch))):
			view.Note = "This file may hold secrets, and is not shown."
		default:
			view.HTML, room = markup.DiffHTML(p.mask.hide(f.Patch)), room-len(f.Patch)
		}
		views = append(views, view)
	}
	return changesView{&taskView{task.ID, task.Title, task.Undone}, views, nonNil(diff.Left), diff.Others}, nil
}

// withoutSigns gives a patch's lines as the file has them.
func withoutSigns(patch string) string {
	return strings.NewReplacer("\n+", "\n", "\n-", "\n", "\n ", "\n").Replace(patch)
}

type undoBody struct {
	Task string `json:"task"`
}

func undoTask(r request, body undoBody) (any, error) {
	outcome, err := r.chat.Undo(body.Task)
	return outcome, orStatus(http.StatusConflict, err)
}

func redoTask(r request, body undoBody) (any, error) {
	outcome, err := r.chat.Redo(body.Task)
	return outcome, orStatus(http.StatusConflict, err)
}

type fileView struct {
	Path     string `json:"path"`
	Mention  string `json:"mention"`
	Binary   bool   `json:"binary,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Lines    int    `json:"lines"`
	From     int    `json:"from"`
	To       int    `json:"to"`
	Cut      int    `json:"cut,omitempty"` // lines that were too long
	HTML     string `json:"html"`
}

func (p panels) file(r request) (any, error) {
	line, err := r.number("line", 1)
	if err != nil {
		return nil, err
	}
	workspace, err := tools.Open(tools.Config{Root: r.chat.State().Dir, Absent: tools.Names()})
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	file, err := workspace.View(r.query("path"))
	view := fileView{Path: file.Path, Mention: attach.Mention(file.Path, ""), Encoding: file.Encoding, Binary: errors.Is(err, tools.ErrBinary)}
	switch {
	case errors.Is(err, tools.ErrSecret), errors.Is(err, fs.ErrPermission):
		return nil, orStatus(http.StatusForbidden, err)
	case err != nil && !view.Binary:
		return nil, orStatus(http.StatusBadRequest, err)
	case file.Text != "":
		view.render(p.mask.hide(file.Text), line)
	}
	return view, nil
}

// render shows all of text, or else the lines around one.
func (p *fileView) render(text string, around int) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	p.Lines = len(lines)
	p.From = max(1, min(around-fileViewLines/2, p.Lines-fileViewLines+1))
	p.To = min(p.Lines, p.From+fileViewLines-1)
	first := max(1, p.From-fileViewLead)
	lines = lines[first-1 : p.To]
	for i, line := range lines {
		if len(line) > fileViewWidth {
			lines[i] = textsize.Head(line, fileViewWidth) + "…"
			if first+i >= p.From {
				p.Cut++
			}
		}
	}
	p.HTML = markup.Excerpt{Text: strings.Join(lines, "\n") + "\n", Language: p.Path, First: first, From: p.From}.HTML()
}

type codeBody struct {
	Text string `json:"text"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// highlight renders what a tool showed the model, which the file may no longer hold.
func highlight(_ request, body codeBody) (any, error) {
	if len(body.Text) > maxCode {
		return nil, failure(http.StatusRequestEntityTooLarge, "the code is longer than the limit of %d MiB: send it in parts", maxCode>>20)
	}
	return object{"html": markup.CodeHTML(body.Text, body.Path, body.Line)}, nil
}
