package features

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/retrieve"
)

// fileFeatures choose among files. For a short query, "title" is all of it.
var fileFeatures = []feature[*file]{
	// The query's words in the text.
	{"fused_rank", func(f *file) float64 { return math.Log(10 * f.Fused) }, asIs, always},
	{"body_title", func(f *file) float64 { return f.body.title }, relative, always},
	{"body_code", func(f *file) float64 { return f.body.code }, relative, always},
	{"rare_words", topOf(3, func(p *piece) float64 { return p.body.rare }), relative, always},
	{"many_pieces", topOf(8, func(p *piece) float64 { return p.body.title }), relative, always},
	{"spread", func(f *file) float64 { return f.spread.title }, relative, always},
	{"summary", summary, relative, always},
	{"best_line", bestOf(bestLine), relative, always},
	{"verbatim", bestOf(verbatim), asIs, short},
	{"has_name", bestOf(hasName), asIs, short},
	{"message", bestOf(func(p *piece) float64 { return math.Log1p(float64(p.text.message)) }), asIs, long},
	{"similarity", bestOf(similarity), relative, always},
	{"mean_similarity", meanSimilarity, relative, always},

	// What the file defines.
	{"names", func(f *file) float64 { return f.names.all }, relative, always},
	{"name_spelled", bestOf(nameSpelled), relative, always},
	{"name_says_all", bestOf(nameSaysAll), asIs, short},
	{"defines_code", func(f *file) float64 { return f.defines.code }, relative, always},
	{"defines_type", definesType, relative, always},
	{"defines_query", bestOf(definesQuery), asIs, short},
	{"used", bestOf(used), asIs, always},

	// Its path.
	{"path", func(f *file) float64 { return f.path.all }, relative, always},
	{"stem_whole", func(f *file) float64 { return is(f.name.whole) }, asIs, always},
	{"stem_idf", func(f *file) float64 { return ratio(f.name.titleIDF, f.pool.titleIDF) }, asIs, always},
	{"stem_resembled", func(f *file) float64 { return f.name.resembled }, asIs, always},
	{"stem_position", func(f *file) float64 { return f.name.position }, asIs, always},
	{"stem_similarity", func(f *file) float64 { return f.name.similarity }, asIs, always},
	{"folder", func(f *file) float64 { return f.name.folder }, relative, always},
	{"mentioned", func(f *file) float64 { return f.mention.strength }, asIs, always},

	// The terms that the query may describe.
	{"related", bestOf(func(p *piece) float64 { return p.body.related }), relative, loose},
	{"related_spread", func(f *file) float64 { return f.spread.related }, relative, loose},
	{"related_names", func(f *file) float64 { return f.names.related }, relative, loose},
	{"related_path", func(f *file) float64 { return f.path.related }, relative, loose},
	{"related_in_all", relatedInAll, asIs, loose},

	// Other candidates.
	{"test_echo", func(f *file) float64 { return f.testEcho }, relative, always},
	{"folder_mates", folderMates, relative, always},

	// What the file is, whatever the query.
	{"central", func(f *file) float64 { return math.Log1p(float64(f.NamedBy)) }, relative, always},
	{"logic", logic, asIs, always},
	{"stem_length", func(f *file) float64 { return float64(min(len(f.name.squash), 30)) }, relative, always},
	{"depth", func(f *file) float64 { return float64(1 + strings.Count(f.Path, "/")) }, relative, always},
	{"is_test", hasRole(retrieve.Test), asIs, always},
	{"is_example", hasRole(retrieve.Example), asIs, always},
	{"is_doc", hasRole(retrieve.Documentation, retrieve.Changelog), asIs, always},
	{"is_config", hasRole(retrieve.Configuration, retrieve.Asset), asIs, always},
	{"is_vendored", hasRole(retrieve.Vendored), asIs, always},
	{"is_generated", func(f *file) float64 { return is(f.Generated) }, asIs, always},
	{"is_legacy", isLegacy, asIs, always},
	{"asked_for", askedFor, asIs, short},
}

func bestOf(value func(*piece) float64) func(*file) float64 {
	return func(f *file) float64 { return f.best(value) }
}

// topOf sums the n greatest values among a file's pieces.
func topOf(n int, value func(*piece) float64) func(*file) float64 {
	return func(f *file) (sum float64) {
		values := make([]float64, len(f.likely))
		for i, p := range f.likely {
			values[i] = value(p)
		}
		slices.Sort(values)
		for _, v := range values[max(len(values)-n, 0):] {
			sum += v
		}
		return sum
	}
}

func hasRole(roles ...retrieve.Role) func(*file) float64 {
	return func(f *file) float64 { return is(slices.Contains(roles, f.Role)) }
}

// summary is the best match among the pieces that say what a file or a type is for.
func summary(f *file) float64 {
	return f.best(func(p *piece) float64 {
		return p.body.title * is(p.number == 0 || isType(p.owner()) && p.StartLine <= p.owner().Line+1)
	})
}

// relatedInAll is not relative to the other files, so that it is large only for a term that is well described.
func relatedInAll(f *file) float64 {
	best := f.best(func(p *piece) float64 { return p.body.related })
	return (math.Sqrt(best) + math.Sqrt(f.spread.related) + math.Sqrt(f.names.related) + math.Sqrt(f.path.related)) / 4
}

func meanSimilarity(f *file) (mean float64) {
	for _, p := range f.Pieces {
		mean += max(p.Similarity, 0) / float64(len(f.Pieces))
	}
	return mean
}

func definesType(f *file) (rarest float64) {
	if f.defines.code+f.defines.plain == 0 {
		return 0
	}
	for _, s := range f.Symbols {
		if isType(s) {
			if t := f.pool.defined(s.Base()); t != nil {
				rarest = max(rarest, t.NameIDF*t.weight)
			}
		}
	}
	return rarest
}

// folderMates is the best fused score among the other files of a file's folder.
func folderMates(f *file) (best float64) {
	dir, _ := path.Split(f.Path)
	for _, other := range f.pool.files {
		if otherDir, _ := path.Split(other.Path); other != f && otherDir == dir && other.Origin == f.Origin {
			best = max(best, other.Fused)
		}
	}
	return best
}

// logic grows with the lines in long functions, which is where most changes are made.
func logic(f *file) float64 {
	const shortFunction = 12
	lines := 0
	for _, s := range f.Symbols {
		if s.IsFunction() {
			lines += max(s.EndLine-s.Line-shortFunction, 0)
		}
	}
	return math.Log1p(float64(min(lines, 1000))) / 3
}

func isLegacy(f *file) float64 {
	lower := strings.ToLower(f.Path)
	return is(strings.Contains(lower, "legacy") || strings.Contains(lower, "compat") || strings.Contains(lower, "deprecated"))
}

func isType(s chunker.Symbol) bool { return s.Kind == chunker.Type || s.Kind == chunker.Module }
