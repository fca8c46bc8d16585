package tools

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// Sighting is the version of a file that the model last saw some of. It keeps
// write from replacing what the model does not know is there.
type Sighting struct {
	Path string
	Sum  string
	// Drifted means that something else changed the file between two sightings,
	// perhaps in a part that the later one left out.
	Drifted bool
}

func sumOf(raw []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(raw)) }

func (s Scope) lastSighting(path string) Sighting {
	if s.Sighted == nil {
		return Sighting{}
	}
	return s.Sighted(path)
}

// sight is the sighting once the model has been shown part of f.
func (s Scope) sight(f file) Sighting {
	last, sum := s.lastSighting(f.path), sumOf(f.raw)
	return Sighting{f.path, sum, last.Drifted || last.Sum != "" && last.Sum != sum}
}

// sightChange is the sighting once the model itself has turned f into raw.
func (s Scope) sightChange(f file, raw []byte) Sighting {
	return Sighting{f.path, sumOf(raw), s.sight(f).Drifted && !s.seenWhole(f)}
}

// mayReplace says why the model may not replace all of f, if it may not.
func (s Scope) mayReplace(f file, otherwise string) error {
	switch last := s.lastSighting(f.path); {
	case strings.TrimSpace(f.text) == "":
	case last.Sum == "":
		return fmt.Errorf("%s exists, and you have not read it. Nothing was written. Read it first%s", f.path, otherwise)
	case last.Sum != sumOf(f.raw) || last.Drifted && !s.seenWhole(f):
		return fmt.Errorf("%s has changed since you saw it. Nothing was written. Read all of it again%s", f.path, otherwise)
	}
	return nil
}

func (s Scope) seenWhole(f file) bool {
	for i, line := range textfile.Lines(f.text) {
		if strings.TrimSpace(line) != "" && !s.Seen(f.path, i+1, line) {
			return false
		}
	}
	return true
}
