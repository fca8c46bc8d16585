package retrieve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// A reader who is shown most of what an edit needs has to ask for the rest, which
// costs a whole request. So a pack takes functions whole, and rounds off what it shows.
const (
	wholeFunction = 4000 // bytes; a longer one is taken piece by piece
	wholeFile     = 3000 // bytes; the best file is shown whole if it is no longer
	gapLines      = 6    // between two spans of a file
)

// units turns results into the spans that a pack chooses from, best first. The pieces of one function become one.
func units(results []Result) (spans []Span) {
	ranked := true
	for _, r := range results {
		s := Span{r.Origin, r.Path, r.StartLine, r.EndLine, r.Symbol, r.Text, r.Score, r.file}
		ranked = ranked && r.file != nil
		f, isPart := s.enclosing()
		if !isPart || len(s.resized(f.Line, f.EndLine).Text) > wholeFunction {
			spans = append(spans, s)
			continue
		}
		i := slices.IndexFunc(spans, func(u Span) bool { return u.file == s.file && u.StartLine <= f.Line && f.EndLine <= u.EndLine })
		if i < 0 {
			i, spans = len(spans), append(spans, s.resized(f.Line, f.EndLine))
		}
		chance := spans[i].chance + s.chance
		if s.chance >= worthListing { // a long comment above the function has to earn its place
			spans[i] = s.resized(min(s.StartLine, spans[i].StartLine), max(s.EndLine, spans[i].EndLine))
		}
		spans[i].chance = chance
	}
	if ranked { // or else the order is the caller's own
		slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(b.worth(), a.worth()) })
	}
	return spans
}

func (s Span) worth() float64 { return worth(s.chance, len(s.Text)) }

// roundings lists the spans that complete those shown: the best file if it is small, and short gaps.
func roundings(shown []Span) (more []Span) {
	merged := merge(shown)
	for i, s := range merged {
		switch {
		case s.file == nil:
		case i == 0 && s.file.Size <= wholeFile:
			more = append(more, s.resized(1, s.file.lastLine()))
		case i > 0 && merged[i-1].file == s.file && s.StartLine-merged[i-1].EndLine <= gapLines+1 && s.StartLine > merged[i-1].EndLine+1:
			more = append(more, s.resized(merged[i-1].EndLine+1, s.StartLine-1))
		}
	}
	return slices.DeleteFunc(more, func(s Span) bool { return len(s.Text) > wholeFile }) // such as minified lines
}

// margins lists the blank lines just outside the spans. They show where a definition ends, and what an insertion goes between.
func margins(shown []Span) (more []Span) {
	for _, s := range merge(shown) {
		for _, n := range []int{s.StartLine - 1, s.EndLine + 1} {
			if s.file != nil && n >= 1 && n < s.file.lastLine() && s.resized(n, n).Text == "" {
				more = append(more, s.resized(n, n))
			}
		}
	}
	return more
}

func (c *Candidate) lastLine() int { return c.Pieces[len(c.Pieces)-1].EndLine }

// resized is other lines of the span's file.
func (s Span) resized(first, last int) Span {
	text, _ := s.file.Text() // the span itself was read from it
	start, end, n := 0, 0, 0
	for line := range strings.Lines(text) {
		n++
		if n > last {
			break
		} else if n < first {
			start += len(line)
		}
		end += len(line)
	}
	s.StartLine, s.EndLine, s.Text, s.chance = first, min(last, n), strings.TrimSuffix(text[start:end], "\n"), 0
	return s
}

// label names what a span holds: its functions, or else the innermost definition at its start, or its first.
func (s Span) label() string {
	if s.file == nil {
		return s.Symbol
	}
	const most = 3
	var names []string
	var other chunker.Symbol
	end, qualifier := 0, ""
	for _, symbol := range s.file.Symbols {
		switch {
		case symbol.Line > s.EndLine || symbol.EndLine < s.StartLine || symbol.Line <= end:
		case symbol.IsFunction():
			names, end = append(names, strings.TrimPrefix(symbol.Name, qualifier)), symbol.EndLine
			qualifier = strings.TrimSuffix(symbol.Name, symbol.Base())
		case other.Name == "" || symbol.StartLine <= s.StartLine && symbol.EndLine >= s.EndLine:
			other = symbol
		}
	}
	if len(names) > most {
		names = append(names[:most], "…")
	}
	return cmp.Or(strings.Join(names, ", "), other.Name, s.Symbol)
}

// enclosing is the function of which the span is only a part, if there is one.
func (s Span) enclosing() (chunker.Symbol, bool) {
	if s.file != nil {
		for _, f := range s.file.Symbols {
			if f.IsFunction() && f.Line <= s.EndLine && s.StartLine <= f.EndLine && (f.Line < s.StartLine || f.EndLine > s.EndLine) {
				return f, true
			}
		}
	}
	return chunker.Symbol{}, false
}

// Holds reports whether the pack shows all of some lines of a file, as far as the file has them.
func (p Pack) Holds(path string, first, last int) bool {
	return slices.ContainsFunc(p.Spans, func(s Span) bool {
		return s.Path == path && s.StartLine <= max(first, 1) && (last <= s.EndLine || s.file != nil && s.EndLine >= s.file.lastLine())
	})
}
