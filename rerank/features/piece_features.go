package features

import (
	"math"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// pieceFeatures choose among the pieces of one file.
var pieceFeatures = []feature[*piece]{
	// The query's words in the text.
	{"body", func(p *piece) float64 { return p.body.all }, relative, always},
	{"body_title", func(p *piece) float64 { return p.body.title }, relative, long},
	{"body_code", func(p *piece) float64 { return p.body.code }, relative, always},
	{"rare_in_file", func(p *piece) float64 { return ratio(p.local, p.file.bestLocal) }, asIs, always},
	{"covered", func(p *piece) float64 { return ratio(p.body.covered, p.file.pool.titleIDF) }, asIs, always},
	{"best_line", bestLine, relative, always},
	{"quoted", func(p *piece) float64 { return math.Log1p(p.text.quoted) }, asIs, always},
	{"verbatim", verbatim, asIs, short},
	{"has_name", hasName, asIs, short},
	{"related", func(p *piece) float64 { return p.body.related }, relative, loose},
	{"related_name", func(p *piece) float64 { return p.head().names.related }, relative, loose},
	{"similarity", similarity, relative, always},
	{"neighbours", neighbours, relative, always},

	// Its name.
	{"name", func(p *piece) float64 { return p.head().names.all }, relative, always},
	{"name_spelled", nameSpelled, relative, always},
	{"name_says_all", nameSaysAll, asIs, short},
	{"defines_exactly", definesExactly, asIs, always},
	{"defines_query", definesQuery, asIs, short},
	{"parent_named", parentNamed, relative, always},
	{"line_named", lineNamed, asIs, always},
	{"used", used, asIs, always},

	// What the piece is, whatever the query.
	{"comments", func(p *piece) float64 { return p.text.comments }, asIs, always},
	{"is_function", func(p *piece) float64 { return is(p.owner().IsFunction()) }, asIs, always},
	{"is_type", func(p *piece) float64 { return is(isType(p.owner())) }, asIs, always},
	{"is_later_part", func(p *piece) float64 { return is(p.owner().IsFunction() && p.owner().Line < p.StartLine) }, asIs, always},
	{"is_preamble", func(p *piece) float64 { return is(p.number == 0 && p.Symbol < 0) }, asIs, always},
	{"is_test", isInlineTest, asIs, always},
	{"size", func(p *piece) float64 { return math.Log(float64(p.End-p.Start+50) / 700) }, asIs, always},
}

// owner is the symbol that the piece mainly holds, or none.
func (p *piece) owner() chunker.Symbol {
	if p.Symbol < 0 {
		return chunker.Symbol{}
	}
	return p.file.Symbols[p.Symbol]
}

// head is the piece with the name of the function that this one is a part of.
func (p *piece) head() *piece {
	if owner := p.owner(); owner.IsFunction() && (owner.Line < p.StartLine || owner.Line > p.EndLine) {
		i, _ := slices.BinarySearchFunc(p.file.all, owner.Line, func(p piece, line int) int { return p.EndLine - line })
		return &p.file.all[min(i, len(p.file.all)-1)]
	}
	return p
}

func similarity(p *piece) float64 { return max(p.Similarity, 0) }

func bestLine(p *piece) float64 { return p.text.line }

func verbatim(p *piece) float64 { return p.text.verbatim }

func hasName(p *piece) float64 { return is(p.hasName) }

func used(p *piece) float64 { return math.Log1p(p.text.used) }

func nameSpelled(p *piece) float64 { return p.spelled }

// nameSaysAll is near 1 if a name of several words and the query have the same
// ones, as ParseDuration and "where are durations parsed" do.
func nameSaysAll(p *piece) float64 {
	q := p.file.pool
	return math.Pow(min(ratio(p.spelled, q.titleNameIDF), 1), 3) * is(len(q.titleWords) > 1 && p.head() == p)
}

// definesQuery is for a query that is only a name.
func definesQuery(p *piece) (best float64) {
	if q := p.file.pool; q.IsName() && p.defines.code > 0 {
		for _, s := range p.file.Symbols {
			if s.Line >= p.StartLine && s.Line <= p.EndLine && s.Is(q.Title) {
				best = max(best, definitionWeight(s))
			}
		}
	}
	return best
}

// definitionWeight is how much a symbol is the definition of its name.
func definitionWeight(s chunker.Symbol) float64 {
	switch s.Kind {
	case chunker.Type, chunker.Module:
		return 1
	case chunker.Function, chunker.Macro:
		return 0.9
	case chunker.Method, chunker.Variable:
		return 0.7
	}
	return 0.4
}

// definesExactly wants the query to spell the piece's name as code, and better still its type's too.
func definesExactly(p *piece) float64 {
	owner, q := p.owner(), p.file.pool
	if p.head().defines.code == 0 || owner.Name == "" {
		return 0
	}
	if t := q.defined(owner.Base()); t == nil || !t.CodeLike || !strings.Contains(q.Query.Query, owner.Base()) {
		return 0
	}
	return definitionWeight(owner) + is(parentNamed(p) > 0)
}

// parentNamed is the rarity of the enclosing type's name, if the query has that name.
func parentNamed(p *piece) float64 {
	owner := p.owner()
	outer := strings.TrimSuffix(strings.TrimSuffix(owner.Name, owner.Base()), ".")
	if t := p.file.pool.defined(chunker.Symbol{Name: outer}.Base()); t != nil {
		return t.NameIDF
	}
	return 0
}

func neighbours(p *piece) (sum float64) {
	around := p.file.all[max(p.number-2, 0):min(p.number+3, len(p.file.all))]
	for i := range around {
		sum += around[i].body.all
	}
	return sum / float64(len(around))
}

// lineNamed falls with the distance from a line that the query names, since
// the query may be about another version of the file.
func lineNamed(p *piece) (nearest float64) {
	for _, line := range p.file.mention.lines {
		nearest = max(nearest, math.Exp(-float64(max(p.StartLine-line, line-p.EndLine, 0))/15))
	}
	return nearest
}

// isInlineTest finds the tests that some languages keep in the source file.
func isInlineTest(p *piece) float64 {
	name := p.owner().Name
	return is(strings.HasPrefix(name, "tests.") || strings.HasPrefix(name, "test.") || p.file.Language == "zig" && strings.Contains(name, " "))
}
