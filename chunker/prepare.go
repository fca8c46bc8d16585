package chunker

import (
	"bytes"
	"regexp"
	"sync"
)

// These functions take parts out of a source before it is parsed, keeping
// its line numbers.

// hideMergeMarkers leaves both sides of a conflict as plain code.
func hideMergeMarkers(src []byte) []byte {
	if !bytes.Contains(src, []byte("\n>>>>>>> ")) {
		return src
	}
	out := bytes.Clone(src)
	for line := range bytes.Lines(out) {
		if hasAnyPrefix(line, "<<<<<<< ", "||||||| ", "=======\n", ">>>>>>> ") {
			blank(line)
		}
	}
	return out
}

func blank(src []byte) {
	for i, b := range src {
		if b != '\n' {
			src[i] = ' '
		}
	}
}

// hideLuaText blanks comments, and turns each string into an empty table. The
// scanner remembers both in global variables, which one parse would pass to
// the next, and to those on other threads.
func hideLuaText(src []byte) []byte {
	out := bytes.Clone(src)
	for _, s := range dialectsByName()["lua"].spans(src) {
		text := out[s.Start:s.End]
		blank(text)
		if last := len(text) - 1; s.Kind == Literal && last > 0 && text[last] != '\n' {
			text[0], text[last] = '{', '}'
		}
	}
	return bytes.ReplaceAll(out, []byte("'"), []byte(" "))
}

// The functions below keep from a grammar what its C code would take seconds
// over, or would abort the whole process for.

// isTooCostly reports an enormous line, or so many < in a row that telling type
// arguments from comparisons would take gigabytes.
func isTooCostly(src []byte) bool {
	const maxLine, maxAngles = 64 << 10, 1000
	lineStart, angles := 0, 0
	for i, b := range src {
		switch b {
		case '\n':
			if i-lineStart > maxLine {
				return true
			}
			lineStart = i
		case '<':
			angles++
			if angles > maxAngles {
				return true
			}
		case ';', '{', '}', '(', ')':
			angles = 0
		}
	}
	return len(src)-lineStart > maxLine
}

// overflowsKotlinStrings reports a source that may have 1,024 strings open at once, at which the scanner aborts.
func overflowsKotlinStrings(src []byte) bool { return bytes.Count(src, []byte("${")) > 1000 }

// limitHeredocs is for scanners that keep the words of open here-documents in
// a kilobyte, and check its bounds wrongly. It blanks each << that would not
// fit. The expression's group is the word.
func limitHeredocs(expr string) func([]byte) []byte {
	const maxWord, maxOpen, overhead = 100, 800, 8
	opener := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
	return func(src []byte) []byte {
		out := bytes.Clone(src)
		open, total, at := map[string]int{}, 0, 0
		for line := range bytes.Lines(out) {
			if total > 0 {
				total -= open[string(bytes.TrimSpace(line))]
				delete(open, string(bytes.TrimSpace(line)))
			}
			for end := 0; bytes.Contains(line[end:], []byte("<<")); {
				start := end + bytes.Index(line[end:], []byte("<<"))
				end = len(line) - len(bytes.TrimLeft(line[start:], "<"))
				switch m := opener().FindSubmatch(src[at+end : min(at+end+2*maxWord, len(src))]); {
				case m == nil || end-start == 3 && len(m[0]) <= maxWord: // <<< opens none
				case end-start > 2 || len(m[0]) > maxWord || bytes.Contains(m[1], []byte("\n")) || total > maxOpen:
					blank(line[start:end])
				default:
					open[string(bytes.Trim(m[1], "'\"`\\);"))] += len(m[1]) + overhead
					total += len(m[1]) + overhead
				}
			}
			at += len(line)
		}
		return out
	}
}

var (
	limitRubyHeredocs = limitHeredocs("^[-~]?('[^']*|\"[^\"]*|`[^`]*|[\\w\\pL]+)")
	limitBashHeredocs = limitHeredocs(`^-?\s*('[^'\n]*|"[^"\n]*|(?:\\.|\S)*)`)
)
