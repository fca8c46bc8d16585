// Package navigate looks code up by its structure: where a name is defined and
// used, what calls or extends it, and what a file or a folder holds.
//
// Its names may change in any release.
package navigate

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve/xref"
)

// Definition is where a symbol is defined.
type Definition struct {
	Path      string       `json:"path"`
	Line      int          `json:"line"`       // where its name stands
	StartLine int          `json:"start_line"` // with its doc comment
	EndLine   int          `json:"end_line"`
	Symbol    string       `json:"symbol"`
	Kind      chunker.Kind `json:"kind"`
	Signature string       `json:"signature"`
	Depth     int          `json:"depth"` // how many symbols enclose it
}

// definitions finds a name, or a qualified one such as Type.Method. If nothing
// is spelled exactly so, the name may begin with the file's package or module,
// and failing that case is ignored. Implementations come before tests and the like.
func (c *corpus) definitions(name string) []*xref.Def {
	var exact, loose, placed []*xref.Def
	lower := strings.ToLower(name)
	for _, n := range c.Defining(xref.Base(name)) {
		for _, d := range c.resolver.Defs(n) {
			if lowered := (chunker.Symbol{Name: strings.ToLower(d.Name), Kind: d.Kind}); d.Is(name) {
				exact = append(exact, d)
			} else if isWithModule(d.Symbol, d.Path, name) {
				placed = append(placed, d)
			} else if lowered.Is(lower) {
				loose = append(loose, d)
			}
		}
	}
	secondary := func(d *xref.Def) int {
		return slices.Index([]chunker.Kind{chunker.Prototype, chunker.Extension, chunker.Heading}, d.Kind)
	}
	if len(placed) > 0 && !slices.ContainsFunc(exact, func(d *xref.Def) bool { return secondary(d) < 0 && !d.IsTitled() }) {
		exact = append(exact, placed...)
	}
	if len(exact) == 0 {
		exact = loose
	}
	slices.SortStableFunc(exact, func(a, b *xref.Def) int { return secondary(a) - secondary(b) })
	return exact
}

// isWithModule reports whether name is the symbol's after some parts of its file's path, as in net.Pool.Close.
func isWithModule(s chunker.Symbol, file, name string) bool {
	const joiners = `.:\`
	parts := strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/")
	for {
		end := strings.IndexAny(name, joiners)
		if end < 0 || !slices.Contains(parts, name[:end]) {
			return false
		}
		name = strings.TrimLeft(name[end:], joiners)
		if s.Is(name) {
			return true
		}
	}
}

func define(path string, s chunker.Symbol, lines []string) Definition {
	return Definition{path, s.Line, s.StartLine, s.EndLine, s.Name, s.Kind, signature(s, lines), s.Depth}
}

// signature joins the lines of a declaration, up to where its brackets close.
func signature(s chunker.Symbol, lines []string) string {
	const maxLines = 12
	joined := ""
	for n := s.Line; n <= min(s.EndLine, s.Line+maxLines, len(lines)); n++ {
		joined += " " + lineOfCell(lines[n-1], s.Base())
		if strings.Count(joined, "(") <= strings.Count(joined, ")") || strings.HasSuffix(joined, "{") || s.Kind == chunker.Variable || s.Kind == chunker.Heading {
			break
		}
	}
	joined = strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(strings.Join(strings.Fields(joined), " "))
	return clip(strings.TrimRight(strings.TrimSuffix(joined, " do"), " {:"))
}

// lineOfCell picks the first line of code with a name, where one line of a notebook's file holds many.
func lineOfCell(line, name string) string {
	isSeparator := func(r rune) bool { return r < utf8.RuneSelf && !chunker.IsWordByte(byte(r)) }
	for part := range strings.SplitSeq(line, "⏎") {
		mayDefine := len(part) < len(line) && strings.Contains(part, name) && !strings.HasPrefix(part, "# ")
		if mayDefine && slices.Contains(strings.FieldsFunc(part, isSeparator), name) {
			return part
		}
	}
	return line
}

func clip(line string) string {
	const maxBytes = 200
	return textsize.Clip(line, maxBytes)
}
