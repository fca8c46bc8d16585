package tools

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// sighting is the version of a file that the model last saw some of. It keeps
// write from replacing what the model does not know is there.
type sighting struct {
	sum [sha256.Size]byte
	// drifted means that something else changed the file between two sightings,
	// perhaps in a part that the later one left out.
	drifted bool
}

// sight notes that the model has been shown part of f.
func (w *Workspace) sight(f file) {
	last, seen := w.sightings[f.path]
	sum := sha256.Sum256(f.raw)
	w.sightings[f.path] = sighting{sum, seen && (last.drifted || last.sum != sum)}
}

// sightChange notes that the model itself turned f into raw.
func (w *Workspace) sightChange(f file, raw []byte) {
	w.sight(f)
	w.sightings[f.path] = sighting{sha256.Sum256(raw), w.sightings[f.path].drifted}
}

// mayReplace says why the model may not replace all of f, if it may not.
func (w *Workspace) mayReplace(f file, scope Scope) error {
	last, seen := w.sightings[f.path]
	switch {
	case strings.TrimSpace(f.text) == "":
		return nil
	case !seen:
		return fmt.Errorf("%s exists, and you have not read it. Nothing was written. Read it first, or use edit", f.path)
	case last.sum != sha256.Sum256(f.raw) || last.drifted && !seenWhole(f, scope):
		return fmt.Errorf("%s has changed since you saw it. Nothing was written. Read all of it again, or use edit", f.path)
	}
	w.sightings[f.path] = sighting{sum: last.sum} // it has caught up with any drift
	return nil
}

func seenWhole(f file, scope Scope) bool {
	for i, line := range splitLines(f.text) {
		if strings.TrimSpace(line) != "" && !scope.Seen(f.path, i+1, line) {
			return false
		}
	}
	return true
}
