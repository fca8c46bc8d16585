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

// dropGoBodies leaves out comments and what is between braces, interfaces
// aside. Go defines nothing there, and it is nine tenths of the parser's work.
// A source whose braces do not pair up is returned whole.
func dropGoBodies(src []byte) []byte {
	out := make([]byte, 0, len(src)/4)
	depth, kept := 0, 0 // open braces, and how many of them are an interface's
	for i := 0; i < len(src); {
		token := src[i : i+goTokenLength(src[i:])]
		i += len(token)
		if token[0] == '}' {
			depth--
			if depth < 0 {
				return src
			}
			kept = min(kept, depth)
		}
		switch isComment := len(token) > 1 && token[0] == '/'; {
		case depth == kept && !isComment:
			out = append(out, token...)
		default:
			for range bytes.Count(token, []byte{'\n'}) {
				out = append(out, '\n')
			}
		}
		if token[0] == '{' {
			if depth == kept && bytes.HasSuffix(bytes.TrimRight(out[:len(out)-1], " \t"), []byte("interface")) {
				kept++
			}
			depth++
		}
	}
	if depth != 0 {
		return src
	}
	return out
}

// goTokenLength measures the comment, string, brace or run of anything else that src begins with.
func goTokenLength(src []byte) int {
	switch first := src[0]; {
	case hasAnyPrefix(src, "//"):
		return through(src, 2, "\n")
	case hasAnyPrefix(src, "/*"):
		return through(src, 2, "*/")
	case first == '`':
		return through(src, 1, "`")
	case first == '"' || first == '\'':
		return quotedLength(src)
	case first == '{' || first == '}' || first == '/':
		return 1
	}
	n := 1
	for n < len(src) && !goDelimiters[src[n]] {
		n++
	}
	return n
}

var goDelimiters = [256]bool{'{': true, '}': true, '/': true, '"': true, '\'': true, '`': true}

// through measures src up to and including the first end after from, or all of it.
func through(src []byte, from int, end string) int {
	if i := bytes.Index(src[from:], []byte(end)); i >= 0 {
		return from + i + len(end)
	}
	return len(src)
}

// quotedLength measures the string that src begins with. An unclosed one ends with its line.
func quotedLength(src []byte) int {
	for i := 1; i < len(src); i++ {
		switch src[i] {
		case '\\':
			i++
		case src[0], '\n':
			return i + 1
		}
	}
	return len(src)
}

func blank(src []byte) {
	for i, b := range src {
		if b != '\n' {
			src[i] = ' '
		}
	}
}

// openRustMacros unwraps `name! {` ... `}` at the left margin. Such macros
// mostly hold ordinary items, which the grammar would see as bare tokens.
func openRustMacros(src []byte) []byte {
	if !bytes.Contains(src, []byte("! {\n")) {
		return src
	}
	out := bytes.Clone(src)
	var opener []byte
	for line := range bytes.Lines(out) {
		switch {
		case opener == nil && line[0] > ' ' && bytes.HasSuffix(line, []byte("! {\n")) && bytes.Count(line, []byte(" ")) == 1:
			opener = line
		case opener != nil && line[0] == '}':
			blank(opener)
			blank(line[:1])
			opener = nil
		}
	}
	return out
}

var cMacroBeforeDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*(?:template <.*> )?(?:(?:class|struct|static|inline|extern|friend) )*)([A-Z][A-Z0-9]*_[A-Z0-9_]+)( +[A-Za-z_][\w:<>,]*[ *&]+[A-Za-z_~{:]|\s*$)`)
})

// hideCMacros removes the macros that stand for attributes, as in
// `LIB_API int open(void)`, or alone at the left margin, as in `BEGIN_NAMESPACE`.
// The grammar takes them for types, and then misreads all that follows.
func hideCMacros(src []byte) []byte {
	out := bytes.Clone(src)
	for line := range bytes.Lines(out) {
		if !hasMacroName(line) {
			continue
		}
		if m := cMacroBeforeDeclaration().FindSubmatch(line); m != nil && (len(m[1]) == 0 || len(bytes.TrimSpace(m[3])) > 0) {
			blank(m[2])
		}
	}
	return out
}

// hasMacroName is a quick test for a capital, an underscore and another capital.
func hasMacroName(line []byte) bool {
	upper := func(b byte) bool { return b >= 'A' && b <= 'Z' }
	for i := 1; i+1 < len(line) && line[i] != '(' && line[i] != '='; i++ {
		if line[i] == '_' && upper(line[i-1]) && upper(line[i+1]) {
			return true
		}
	}
	return false
}

// hideLuaText blanks comments, and turns each string into an empty table. The
// scanner remembers both in global variables, which one parse would pass to
// the next, and to those on other threads.
func hideLuaText(src []byte) []byte {
	out := bytes.Clone(src)
	for i := 0; i < len(src); {
		length := luaTextLength(src[i:])
		text := out[i : i+length]
		blank(text)
		if length > 1 && src[i] != '-' && text[length-1] != '\n' {
			text[0], text[length-1] = '{', '}'
		}
		i += max(length, 1)
	}
	return out
}

// luaTextLength measures the comment or string that src begins with, if any.
func luaTextLength(src []byte) int {
	if src[0] == '"' || src[0] == '\'' {
		return quotedLength(src)
	}
	rest, isComment := bytes.CutPrefix(src, []byte("--"))
	if after, ok := bytes.CutPrefix(rest, []byte("[")); ok {
		if level := len(after) - len(bytes.TrimLeft(after, "=")); hasAnyPrefix(after[level:], "[") {
			return through(src, len(src)-len(after), "]"+string(after[:level])+"]")
		}
	}
	if isComment {
		return through(src, 2, "\n")
	}
	return 0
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
