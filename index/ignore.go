package index

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode/lode/internal/text/textfile"
)

const lodeIgnore = ".lodeignore"

// ignoreRules is one file in gitignore syntax, and those above it. nil ignores nothing.
type ignoreRules struct {
	above *ignoreRules
	// A path from the index's root becomes one from this file's folder by
	// losing dir, or by gaining outside if the file is above the root.
	dir, outside string
	patterns     []ignorePattern
}

type ignorePattern struct {
	glob                           string
	negated, foldersOnly, anchored bool
}

// with adds the rules of a file in the folder dir.
func (r *ignoreRules) with(dir string, content []byte) *ignoreRules {
	text, _, _ := textfile.Decode(content)
	added := &ignoreRules{above: r, dir: dir}
	for line := range strings.SplitSeq(string(text), "\n") {
		if p, ok := parseIgnorePattern(line); ok {
			added.patterns = append(added.patterns, p)
		}
	}
	if len(added.patterns) == 0 {
		return r
	}
	return added
}

func parseIgnorePattern(line string) (p ignorePattern, ok bool) {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	line = trimmed
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.foldersOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	p.glob, ok = asGlob(strings.TrimPrefix(line, "/"))
	return p, ok
}

// ignores judges a file or folder by itself; the caller has judged the folders above it.
func (r *ignoreRules) ignores(file string, isFolder bool) bool {
	for ; r != nil; r = r.above {
		relative, name := bytewise(r.outside+file[len(r.dir):]), bytewise(path.Base(file))
		for _, p := range slices.Backward(r.patterns) {
			subject := name
			if p.anchored {
				subject = relative
			}
			if (isFolder || !p.foldersOnly) && doublestar.MatchUnvalidated(p.glob, subject) {
				return !p.negated
			}
		}
	}
	return false
}
