// Package navigate looks code up by its structure: where a name is defined and
// used, and what a file or a folder holds.
//
// Its names may change in any release.
package navigate

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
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

// Reference is a line that uses a name.
type Reference struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol"` // the innermost one around the line, if any
	Text   string `json:"text"`
}

// Definitions finds a name, or a qualified one such as Type.Method. If nothing
// is spelled exactly so, case is ignored, and then the name may begin with the
// file's package or module. Implementations come before tests and the like.
func Definitions(ctx context.Context, ix *index.Index, name string) ([]Definition, error) {
	var exact, loose, placed []Definition
	err := eachFile(ctx, ix, index.Names, index.DefinitionTerm(base(name)), func(f *index.File, outline chunker.File, text string) bool {
		lines := strings.Split(text, "\n")
		for _, s := range outline.Symbols {
			if lowered := (chunker.Symbol{Name: strings.ToLower(s.Name), Kind: s.Kind}); s.Is(name) {
				exact = append(exact, define(f.Path, s, lines))
			} else if lowered.Is(strings.ToLower(name)) {
				loose = append(loose, define(f.Path, s, lines))
			} else if isWithModule(s, f.Path, name) {
				placed = append(placed, define(f.Path, s, lines))
			}
		}
		return true
	})
	if len(exact) == 0 {
		exact = loose
	}
	secondary := func(d Definition) int {
		return slices.Index([]chunker.Kind{chunker.Prototype, chunker.Extension, chunker.Heading}, d.Kind)
	}
	if !slices.ContainsFunc(exact, func(d Definition) bool { return secondary(d) < 0 }) {
		exact = append(exact, placed...)
	}
	slices.SortStableFunc(exact, func(a, b Definition) int { return secondary(a) - secondary(b) })
	return exact, err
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

// References finds up to limit lines of code that use a name, outside comments,
// strings and its own definitions. It goes by spelling: Type.Method finds every use of Method.
func References(ctx context.Context, ix *index.Index, name string, limit int) (refs []Reference, err error) {
	name = base(name)
	var analyzer words.Analyzer
	term := ""
	for _, identifier := range words.Identifiers(name) {
		if terms := analyzer.Terms(identifier); len(terms) > 0 {
			term = terms[len(terms)-1]
		}
	}
	err = eachFile(ctx, ix, index.Body, term, func(f *index.File, outline chunker.File, text string) bool {
		if chunker.ClassOf(f.Language) == chunker.Code {
			refs = append(refs, usesIn(f.Path, text, outline.Symbols, name)...)
		}
		return len(refs) < limit
	})
	return refs[:min(len(refs), limit)], err
}

func usesIn(path, text string, symbols []chunker.Symbol, name string) (refs []Reference) {
	uses := chunker.Uses(path, []byte(text), name)
	for _, s := range symbols {
		if i := slices.Index(uses, s.Line); i >= 0 && s.Base() == name && s.Kind != chunker.Extension {
			uses = slices.Delete(uses, i, i+1)
		}
	}
	lines := strings.Split(text, "\n")
	for _, line := range slices.Compact(uses) {
		ref := Reference{Path: path, Line: line, Text: clip(strings.TrimSpace(lines[line-1]))}
		for _, s := range symbols {
			if s.StartLine <= line && line <= s.EndLine {
				ref.Symbol = s.Name
			}
		}
		refs = append(refs, ref)
	}
	return refs
}

// base is the last part of a qualified name.
func base(name string) string {
	if i := strings.LastIndexAny(name, `.:#\`); i > 0 && i < len(name)-1 {
		if name[i] == '#' && name[i-1] == '.' { // a private member, as in Type.#count
			i--
		}
		return name[i+1:]
	}
	return name
}

// eachFile visits the files that have a term, or all if it is empty, implementations first,
// until visit returns false.
func eachFile(ctx context.Context, ix *index.Index, field index.Field, term string, visit func(*index.File, chunker.File, string) bool) error {
	snapshot, err := ix.Update(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	postings, err := snapshot.Postings(field, term)
	if err != nil {
		return err
	}
	has := make([]bool, len(snapshot.Files))
	for _, p := range postings {
		has[p.File] = true
	}
	var files []*index.File
	roles := map[*index.File]retrieve.Role{}
	for i := range snapshot.Files {
		if f := &snapshot.Files[i]; has[i] || term == "" {
			files, roles[f] = append(files, f), retrieve.RoleOf(f.Path, f.Language)
		}
	}
	slices.SortStableFunc(files, func(a, b *index.File) int { return cmp.Compare(roles[a], roles[b]) })
	for _, f := range files {
		text, err := snapshot.Text(f)
		if errors.Is(err, index.ErrChanged) { // it is being written this very moment
			continue
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !visit(f, snapshot.Outline(f), text) {
			break
		}
	}
	return nil
}

func define(path string, s chunker.Symbol, lines []string) Definition {
	return Definition{path, s.Line, s.StartLine, s.EndLine, s.Name, s.Kind, signature(s, lines), s.Depth}
}

// signature joins the lines of a declaration, up to where its brackets close.
func signature(s chunker.Symbol, lines []string) string {
	const maxLines = 12
	joined := ""
	for n := s.Line; n <= min(s.EndLine, s.Line+maxLines, len(lines)); n++ {
		joined += " " + lines[n-1]
		if strings.Count(joined, "(") <= strings.Count(joined, ")") || strings.HasSuffix(joined, "{") || s.Kind == chunker.Variable || s.Kind == chunker.Heading {
			break
		}
	}
	joined = strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(strings.Join(strings.Fields(joined), " "))
	return clip(strings.TrimRight(strings.TrimSuffix(joined, " do"), " {:"))
}

func clip(line string) string {
	const maxBytes = 200
	return textsize.Clip(line, maxBytes)
}
