package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools/undo"
)

// The most bytes of patches that are rendered, for one file and for all.
const (
	maxPatch   = 256 << 10
	maxPatches = 1 << 20
)

type changeView struct {
	undo.Change
	HTML string `json:"html,omitempty"`
	Note string `json:"note,omitempty"` // why there is no HTML
}

// showChanges is /diff. It reads the records and not the conversation, and so works while a task runs.
func (s *Server) showChanges(r *http.Request, c *liveChat) (any, error) {
	none, state := object{"files": []changeView{}, "left": []undo.Left{}}, c.State()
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
		case files.IsSecret(f.Path, []byte(unsigned(f.Patch))):
			view.Note = "This file may hold secrets, and is not shown."
		default:
			view.HTML, room = markup.DiffHTML(s.hideKeys(f.Patch)), room-len(f.Patch)
		}
		views = append(views, view)
	}
	return object{"id": task.ID, "title": task.Title, "undone": task.Undone, "files": views, "left": listed(diff.Left)}, nil
}

// unsigned gives a patch's lines as the file has them.
func unsigned(patch string) string {
	return strings.NewReplacer("\n+", "\n", "\n-", "\n", "\n ", "\n").Replace(patch)
}

func undoTask(r *http.Request, c *liveChat) (any, error) {
	var body struct {
		Task string `json:"task"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	outcome, err := c.Undo(body.Task)
	return outcome, orStatus(http.StatusConflict, err)
}
