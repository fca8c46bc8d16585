package tools

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// Sighting is the version of a file that the model last saw some of. It keeps
// write from replacing what the model does not know is there.
type Sighting struct {
	Path string
	Sum  string
	// Whole means that the model made this version itself, from nothing or from one that it had seen
	// all of. It then knows lines that it has not been shown under their present numbers.
	Whole bool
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
	return Sighting{f.path, sum, last.Whole && last.Sum == sum}
}

// sightChange is the sighting once the model itself has turned f into raw.
func (s Scope) sightChange(f file, raw []byte) Sighting {
	return Sighting{f.path, sumOf(raw), s.sight(f).Whole || s.unseen(f) == lineRange{}}
}

// mayReplace says why the model may not replace all of f, if it may not.
func (s Scope) mayReplace(f file, otherwise string) error {
	last, unseen := s.lastSighting(f.path), s.unseen(f)
	switch {
	case strings.TrimSpace(f.text) == "":
		return nil
	case last.Sum == "":
		return fmt.Errorf("%s exists, and you have not read it. Nothing was written. Read it first%s", f.path, otherwise)
	case last.Sum != sumOf(f.raw):
		return fmt.Errorf("%s has changed since you saw it. Nothing was written. Read all of it again%s", f.path, otherwise)
	case last.Whole || unseen == lineRange{}:
		return nil
	case slices.ContainsFunc(textfile.Lines(f.text), func(line string) bool { return len(line) > s.Tokens }):
		return fmt.Errorf("%s has lines too long for you to read, which write would destroy. Nothing was written. Leave it%s",
			f.path, otherwise)
	}
	return fmt.Errorf("write replaces all of %s, and you have not seen %s. Nothing was written. Read with start_line %d and end_line %d%s",
		f.path, unseen, unseen.first, unseen.last, otherwise)
}

// unseen spans the lines of f that the model does not have before it, or is zero.
func (s Scope) unseen(f file) (span lineRange) {
	for i, line := range textfile.Lines(f.text) {
		if strings.TrimSpace(line) == "" || s.Seen(f.path, i+1, line) {
			continue
		}
		if span.first == 0 {
			span.first = i + 1
		}
		span.last = i + 1
	}
	return span
}
