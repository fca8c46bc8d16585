package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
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
		shown[i].Signature = d.Symbol
		if d.Depth > 0 {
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
		fmt.Fprint(&b, d.Line)
		if d.EndLine > d.Line {
			fmt.Fprint(&b, "-", d.EndLine)
		}
		fmt.Fprintf(&b, "\t%s%s\n", strings.Repeat("  ", d.Depth), term.CleanLine(d.Signature))
	}
	if len(shown) < all {
		fmt.Fprintf(&b, "(%d more symbols)\n", all-len(shown))
	}
	return b.String()
}

const namesPerFile = 8

// folderMap shows as many files as fit, the weightiest first, each with its
// main symbols under its folder. The rest are only counted.
func folderMap(snapshot *index.Snapshot, files []*index.File, tokens int) string {
	ranked := byWeight(files)
	ranked = ranked[:min(len(ranked), max(tokens, 0)/3)]
	rows := map[*index.File]string{}
	render := func(count int) string {
		for _, f := range ranked[:count] {
			if _, ok := rows[f]; !ok {
				rows[f] = fileRow(f, snapshot.Outline(f))
			}
		}
		return renderMap(files, ranked[:count], rows)
	}
	tooMany := sort.Search(len(ranked)+1, func(count int) bool { return textsize.EstimateTokens(render(count)) > tokens })
	if tooMany == 0 {
		return ""
	}
	return render(tooMany - 1)
}

// byWeight favours large implementations near the top, and takes some from each folder.
func byWeight(files []*index.File) []*index.File {
	weights := map[*index.File]float64{}
	for _, f := range files {
		weights[f] = math.Log(float64(min(f.Size, 50_000)+1)) - float64(strings.Count(f.Path, "/"))/2
		if retrieve.RoleOf(f.Path, f.Language) != retrieve.Implementation || f.Generated {
			weights[f] -= 6
		}
	}
	heavier := func(a, b *index.File) int { return cmp.Compare(weights[b], weights[a]) }
	ranked, taken := slices.Clone(files), map[string]int{}
	slices.SortStableFunc(ranked, heavier)
	for _, f := range ranked {
		taken[path.Dir(f.Path)]++
		weights[f] -= math.Log(float64(taken[path.Dir(f.Path)]))
	}
	slices.SortStableFunc(ranked, heavier)
	return ranked
}

// fileRow names a file's largest types and functions, in order of position.
func fileRow(f *index.File, outline chunker.File) string {
	symbols := slices.DeleteFunc(outline.Symbols, func(s chunker.Symbol) bool {
		return s.Kind == chunker.Variable || s.Kind == chunker.Extension || s.Depth > 2 || strings.HasPrefix(s.Base(), "_")
	})
	weight := func(s chunker.Symbol) int {
		if s.Kind == chunker.Type {
			return 3 * (s.EndLine - s.StartLine + 10)
		}
		return s.EndLine - s.StartLine
	}
	slices.SortStableFunc(symbols, func(a, b chunker.Symbol) int { return weight(b) - weight(a) })
	symbols = symbols[:min(len(symbols), namesPerFile)]
	slices.SortStableFunc(symbols, func(a, b chunker.Symbol) int { return a.Line - b.Line })
	var names []string
	for _, s := range symbols {
		if !slices.Contains(names, s.Base()) {
			names = append(names, s.Base())
		}
	}
	return term.CleanLine(strings.TrimSuffix(path.Base(f.Path)+": "+strings.Join(names, ", "), ": "))
}

func renderMap(all, shown []*index.File, rows map[*index.File]string) string {
	byFolder, counts := map[string][]string{}, map[string]int{}
	for _, f := range shown {
		byFolder[path.Dir(f.Path)] = append(byFolder[path.Dir(f.Path)], rows[f])
	}
	for _, f := range all {
		dir, _ := path.Split(f.Path)
		counts[cmp.Or(strings.TrimSuffix(dir, "/"), ".")]++
	}
	var b strings.Builder
	elsewhere := len(all)
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		b.WriteString(term.CleanLine(dir) + "/")
		if more := counts[dir] - len(byFolder[dir]); more > 0 {
			fmt.Fprintf(&b, " (%d more)", more)
		}
		slices.Sort(byFolder[dir])
		b.WriteString("\n  " + strings.Join(byFolder[dir], "\n  ") + "\n")
		elsewhere -= counts[dir]
	}
	if elsewhere > 0 {
		fmt.Fprintf(&b, "(%d more files in %d other folders)\n", elsewhere, len(counts)-len(byFolder))
	}
	return b.String()
}
