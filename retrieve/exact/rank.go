package exact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/retrieve"
)

// Definition says how far a pattern is the name that a line defines.
type Definition uint8

// The degrees.
const (
	NoName Definition = iota
	PartOfName
	WholeName
)

// rank keeps the order of files that are alike.
func rank(files []*File) {
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(b.score(), a.score()) })
}

// score goes by what the file is for, and then by whether it defines what is sought.
func (f *File) score() float64 {
	tenths := [...]int{
		retrieve.Implementation: 9, retrieve.Configuration: 8, retrieve.Example: 7, retrieve.Test: 6, retrieve.Asset: 5,
		retrieve.Documentation: 4, retrieve.Changelog: 3, retrieve.Vendored: 2,
	}[f.Role]
	if f.Generated {
		tenths = 1
	}
	return float64(10*tenths+3*int(f.Defines)) / 100
}

func (f *File) leads() bool {
	return f.Defines == WholeName && f.Role == retrieve.Implementation && !f.Generated
}

func (m *matcher) definition(name string) Definition {
	line := append(append(m.name[:0], name...), '\n')
	switch {
	case m.names[m.folded(name)]:
		return WholeName
	case len(m.lineEnds(line)) == 0:
		return NoName
	case len(m.wholeDFA.appendMatches(m.ends[:0], line, 0, len(line))) > 0:
		return WholeName
	}
	return PartOfName
}

// setSymbols marks the lines that define what the pattern names.
func (m *matcher) setSymbols(f *File, symbols []chunker.Symbol) {
	f.Symbols, f.unparsed, f.Defines = symbols, false, NoName
	for i := range f.Lines {
		f.Lines[i].Defines = NoName
	}
	for _, s := range symbols {
		i, matches := slices.BinarySearchFunc(f.Lines, s.Line, func(l Line, number int) int { return l.Number - number })
		if !matches {
			continue
		}
		defines := m.definition(s.Base())
		if s.Kind == chunker.Prototype || s.Kind == chunker.Extension {
			defines = min(defines, PartOfName)
		}
		f.Lines[i].Defines, f.Defines = max(f.Lines[i].Defines, defines), max(f.Defines, defines)
	}
}

// guessDefinitions stands in for setSymbols while a file is not parsed, as it may never have to be.
func (m *matcher) guessDefinitions(f *File) {
	const maxLines = 200
	for i, line := range f.Lines[:min(len(f.Lines), maxLines)] {
		if name := nameAfterKeyword(f.Text(line)); name != "" {
			f.Lines[i].Defines = m.definition(name)
			f.Defines = max(f.Defines, f.Lines[i].Defines)
		}
	}
}

// nameAfterKeyword finds the name in most languages' definitions.
func nameAfterKeyword(line string) string {
	if receiver, ok := strings.CutPrefix(line, "func ("); ok {
		_, line, _ = strings.Cut(receiver, ")")
	} else {
		for isKeyword := false; !isKeyword; {
			word, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
			switch line = rest; word {
			case "func", "def", "defp", "fn", "fun", "function", "class", "struct", "enum", "trait", "interface", "type", "module":
				isKeyword = true
			case "pub", "pub(crate)", "export", "default", "async", "public", "private", "protected", "internal", "static",
				"final", "abstract", "override", "local":
			default:
				return ""
			}
		}
	}
	line = strings.TrimLeft(line, " ")
	if end := strings.IndexFunc(line, isNotInName); end >= 0 {
		return line[:end]
	}
	return line
}
