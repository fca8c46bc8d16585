package chunker

import (
	"bytes"
	"regexp"
	"sync"
)

// The functions here take parts out of a source before it is parsed, keeping
// its line numbers.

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
			if depth--; depth < 0 {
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
			if depth == kept && bytes.HasSuffix(out, []byte("interface {")) {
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
	through := func(from int, end string) int {
		if i := bytes.Index(src[from:], []byte(end)); i >= 0 {
			return from + i + len(end)
		}
		return len(src)
	}
	switch first := src[0]; {
	case hasAnyPrefix(src, "//"):
		return through(2, "\n")
	case hasAnyPrefix(src, "/*"):
		return through(2, "*/")
	case first == '`':
		return through(1, "`")
	case first == '"' || first == '\'':
		for i := 1; i < len(src); i++ {
			if src[i] == '\\' {
				i++
			} else if src[i] == first || src[i] == '\n' {
				return i + 1
			}
		}
		return len(src)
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
		if !hasShoutedWord(line) {
			continue
		}
		if m := cMacroBeforeDeclaration().FindSubmatch(line); m != nil && (len(m[1]) == 0 || len(bytes.TrimSpace(m[3])) > 0) {
			blank(m[2])
		}
	}
	return out
}

// hasShoutedWord is a quick test for a capital, an underscore and another capital.
func hasShoutedWord(line []byte) bool {
	upper := func(b byte) bool { return b >= 'A' && b <= 'Z' }
	for i := 1; i+1 < len(line) && line[i] != '(' && line[i] != '='; i++ {
		if line[i] == '_' && upper(line[i-1]) && upper(line[i+1]) {
			return true
		}
	}
	return false
}
