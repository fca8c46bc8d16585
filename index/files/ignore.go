package files

import (
	"iter"
	"strings"
	"unicode/utf8"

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
	isLodes      bool // and not git's
}

type ignorePattern struct {
	glob                           string
	negated, foldersOnly, anchored bool
	ending                         string // what follows the last wildcard, which rules out most paths at a glance
	literal                        string // the path, if it has no wildcard
}

func (p *ignorePattern) matches(relative, name string, isFolder bool) bool {
	if p.anchored {
		name = relative
	}
	return (isFolder || !p.foldersOnly) && strings.HasSuffix(name, p.ending) && doublestar.MatchUnvalidated(p.glob, name)
}

// with adds the rules of the file of that name in the folder dir.
func (r *ignoreRules) with(dir, name string, content []byte) *ignoreRules {
	text, _, _ := textfile.Decode(content)
	added := &ignoreRules{above: r, dir: dir, isLodes: name == lodeIgnore}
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
	if !strings.ContainsAny(line, `*?[\`) {
		p.literal = strings.TrimPrefix(line, "/")
	}
	p.ending = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, `*?]\`)+1:], "/")
	return p, ok
}

// matching gives the patterns that match a file or folder by itself, the one that decides first, with their files.
func (r *ignoreRules) matching(file string, isFolder bool) iter.Seq2[*ignoreRules, *ignorePattern] {
	return func(yield func(*ignoreRules, *ignorePattern) bool) {
		for r := r; r != nil; r = r.above {
			relative := bytewise(r.outside + file[len(r.dir):])
			name := relative[strings.LastIndexByte(relative, '/')+1:]
			for i := len(r.patterns) - 1; i >= 0; i-- {
				if p := &r.patterns[i]; p.matches(relative, name, isFolder) && !yield(r, p) {
					return
				}
			}
		}
	}
}

// ignores judges a file or folder by itself; the caller has judged the folders above it.
func (r *ignoreRules) ignores(file string, isFolder bool) bool {
	for _, p := range r.matching(file, isFolder) {
		return !p.negated
	}
	return false
}

// bringsIn reports whether a .lodeignore asks for a file or folder that would otherwise be left out. A pattern that
// only takes back another of lode's does not, or "*" and "!*/" would let in all that git ignores.
func (r *ignoreRules) bringsIn(file string, isFolder bool) (asked bool) {
	for from, p := range r.matching(file, isFolder) {
		if from.isLodes && !p.negated {
			return false
		}
		asked = asked || from.isLodes
	}
	return asked
}

// spellsOut reports whether a folder is brought in by its whole path. Among dependencies nothing less counts, or
// "!dist/" would let in that of every package.
func (r *ignoreRules) spellsOut(folder string) bool {
	for _, p := range r.matching(folder, true) {
		if p.anchored && p.literal != "" {
			return r.bringsIn(folder, true)
		}
	}
	return false
}

// bytewise makes a character of each byte, since git matches bytes.
func bytewise(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// asGlob puts a pattern of git's into doublestar's syntax, for paths that are
// bytewise. It fails for one that can match nothing.
func asGlob(pattern string) (glob string, ok bool) {
	for rest := pattern; rest != ""; {
		part := rest[:1]
		rest = rest[1:]
		switch part {
		case "*":
			after := strings.TrimLeft(rest, "*")
			switch whole := after != rest && (glob == "" || strings.HasSuffix(glob, "/")); {
			case whole && after == "": // what is inside, and not the folder itself
				part = "**/*"
			case whole && after[0] == '/':
				part = "**"
			case whole && strings.HasPrefix(after, `\/`):
				part = "**/*"
			}
			rest = after
		case "[":
			if part, rest, ok = classGlob(rest); !ok {
				return "", false
			}
		case `\`:
			if rest == "" {
				return "", false
			}
			part, rest = rest[:1], rest[1:]
			if part != "/" {
				part = `\` + part
			}
		case "{", "}":
			part = `\` + part
		}
		glob += part
	}
	return bytewise(glob), glob != "" && !strings.HasSuffix(glob, "/")
}

// namedClasses gives the first and last byte of each range in a class such as [:digit:].
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}

// classGlob reads a class from after its opening bracket, and spells out its members. A slash is never one.
func classGlob(text string) (class, rest string, ok bool) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	ranges, rest, ok := classRanges(text)
	var listed [256]bool
	for ; ranges != ""; ranges = ranges[2:] {
		listed[ranges[0]] = true // even if the range falls
		for b := int(ranges[0]); b <= int(ranges[1]); b++ {
			listed[b] = true
		}
	}
	var members []byte
	for b := range listed {
		if listed[b] != negated && b != '/' {
			members = append(members, '\\', byte(b))
		}
	}
	return "[" + string(members) + "]", rest, ok && members != nil
}

// classRanges gives a class in the form of namedClasses.
func classRanges(text string) (ranges, rest string, ok bool) {
	member := func() (b string) {
		text = strings.TrimPrefix(text, `\`)
		if text != "" {
			b, text = text[:1], text[1:]
		}
		return b
	}
	for text != "" && (text[0] != ']' || ranges == "") {
		if name, after, closed := strings.Cut(text, "]"); closed && len(name) > 2 && name[:2] == "[:" && name[len(name)-1] == ':' {
			named, known := namedClasses[name[2:len(name)-1]]
			if !known {
				return "", "", false
			}
			ranges, text = ranges+named, after
			continue
		}
		first := member()
		last := first
		if len(text) > 1 && text[0] == '-' && text[1] != ']' {
			text = text[1:]
			last = member()
		}
		ranges += first + last
	}
	if text == "" {
		return "", "", false
	}
	return ranges, text[1:], true
}
