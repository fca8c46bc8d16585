package navigate

import (
	"cmp"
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

// byWeight favours large implementations near the top, and spreads its favours over the folders.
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
