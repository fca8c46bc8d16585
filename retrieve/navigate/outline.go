package navigate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
)

// ErrBadPlace is wrapped by the error for a path that the index has nothing at.
var ErrBadPlace = errors.New("nothing is indexed")

// Outline is a file's signatures, or a folder's map.
type Outline struct {
	Path    string       `json:"path"`
	Text    string       `json:"text"`              // within the budget
	Symbols []Definition `json:"symbols,omitempty"` // all of a file's
}

// OutlineOf outlines a file or folder of the index in at most so many tokens.
func OutlineOf(ctx context.Context, ix *index.Index, place string, tokens int) (Outline, error) {
	snapshot, err := ix.Update(ctx)
	if err != nil {
		return Outline{}, err
	}
	defer snapshot.Close()
	place = path.Clean(place)
	if f := snapshot.Find(place); f != nil {
		text, err := snapshot.Text(f)
		if err != nil {
			return Outline{}, err
		}
		return FileOutline(place, snapshot.Outline(f), text, tokens), nil
	}
	var files []*index.File
	for i := range snapshot.Files {
		if f := &snapshot.Files[i]; place == "." || strings.HasPrefix(f.Path, place+"/") {
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return Outline{}, fmt.Errorf("%w at %s: %s", ErrBadPlace, place, snapshot.WhyAbsent(place))
	}
	return Outline{Path: place, Text: folderMap(snapshot, files, tokens)}, nil
}

// FileOutline outlines a parsed text. To fit, it first leaves out variables,
// then writes names for signatures, then leaves out inner symbols, then the end.
func FileOutline(path string, parsed chunker.File, text string, tokens int) Outline {
	o, lines := Outline{Path: path}, strings.Split(text, "\n")
	for _, s := range parsed.Symbols {
		o.Symbols = append(o.Symbols, define(path, s, lines))
	}
	shown := slices.Clone(o.Symbols)
	fits := func() bool {
		o.Text = listSymbols(shown, len(o.Symbols))
		return textsize.EstimateTokens(o.Text) <= tokens
	}
	if fits() {
		return o
	}
	if shown = slices.DeleteFunc(shown, func(d Definition) bool { return d.Kind == chunker.Variable }); fits() {
		return o
	}
	for i, d := range shown {
		if shown[i].Signature = d.Symbol; d.Depth > 0 {
			shown[i].Signature = chunker.Symbol{Name: d.Symbol, Kind: d.Kind}.Base()
		}
	}
	for depth := 4; depth > 0 && !fits(); depth-- {
		outer := slices.DeleteFunc(slices.Clone(shown), func(d Definition) bool { return d.Depth >= depth })
		if len(outer) >= tokens/20 { // a class with no methods shown is no outline
			shown = outer
		}
	}
	for !fits() && len(shown) > 0 {
		shown = shown[:len(shown)*9/10]
	}
	if !fits() {
		o.Text = ""
	}
	return o
}

func listSymbols(shown []Definition, all int) string {
	var b strings.Builder
	for _, d := range shown {
		if fmt.Fprint(&b, d.Line); d.EndLine > d.Line {
			fmt.Fprint(&b, "-", d.EndLine)
		}
		fmt.Fprintf(&b, "\t%s%s\n", strings.Repeat("  ", d.Depth), term.CleanLine(d.Signature))
	}
	if len(shown) < all {
		fmt.Fprintf(&b, "(%d more symbols)\n", all-len(shown))
	}
	return b.String()
}
