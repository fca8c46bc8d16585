package retrieve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/textsize"
)

// PackDepth is how many results a pack should be chosen from.
const PackDepth = 100

// PackOptions shape a Pack.
type PackOptions struct {
	// Tokens is the budget, as EstimateTokens counts.
	Tokens int
	// Seen, if set, reports a line that the reader has already, with this text. It
	// is given the file's [Origin.Place].
	Seen func(path string, line int, text string) bool
}

// Pack is code to put before a model: the best results with line numbers,
// then a line each for the next best.
type Pack struct {
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	Spans  []Span `json:"spans"` // what Text shows in full
}

// Span is a run of lines in a Pack.
type Span struct {
	Origin
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Symbol    string `json:"symbol"`
	Text      string `json:"-"`

	blanksAfter int // see Result
}

const (
	maxMentions  = 15
	mentionShare = 10 // one part in so many of the budget is kept for mentions
	shortestCut  = 5  // lines; less of a result is not worth showing
)

// NewPack fills a budget from results, best first. The text never exceeds the budget.
func NewPack(results []Result, opts PackOptions) Pack {
	var shown, seen, rest []Span
	codeBudget := opts.Tokens - opts.Tokens/mentionShare
	fits := func(s Span) bool {
		return textsize.EstimateTokens(render(append(slices.Clip(shown), s), seen, nil)) <= codeBudget
	}
	misses := 0
	for _, r := range results {
		span := Span{r.Origin, r.Path, r.StartLine, r.EndLine, r.Symbol, r.Text, r.blanksAfter}
		switch {
		case misses >= 3: // smaller pieces would still fit, but they are no longer the best
			rest = append(rest, span)
		case span.isSeen(opts.Seen):
			// It counts as room taken, or a repeated search would dig up ever worse code.
			codeBudget -= textsize.EstimateTokens(span.Text)
			if len(seen) < maxMentions {
				seen = append(seen, span)
			}
		case fits(span):
			shown = append(shown, span)
		default:
			misses++
			if len(shown)+len(seen) == 0 { // a part of the best is better than all of the next
				if head, ok := span.cutToFit(fits); ok && !head.isSeen(opts.Seen) {
					shown = append(shown, head)
					continue
				}
			}
			rest = append(rest, span)
		}
	}
	rest = mentions(rest)
	text := render(shown, seen, rest)
	for textsize.EstimateTokens(text) > opts.Tokens && len(rest)+len(seen) > 0 {
		if len(rest) > 0 {
			rest = rest[:len(rest)-1]
		} else {
			seen = seen[:len(seen)-1]
		}
		text = render(shown, seen, rest)
	}
	return Pack{Text: text, Tokens: textsize.EstimateTokens(text), Spans: merge(shown)}
}

func (s Span) isSeen(seen func(string, int, string) bool) bool {
	for i, line := range strings.Split(s.Text, "\n") {
		if seen == nil || strings.TrimSpace(line) != "" && !seen(s.place(), s.StartLine+i, line) {
			return false
		}
	}
	return true
}

func (s Span) cutToFit(fits func(Span) bool) (Span, bool) {
	for lines := strings.Split(s.Text, "\n"); len(lines) > shortestCut; {
		lines, s.blanksAfter = lines[:len(lines)-1], 0
		s.Text, s.EndLine = strings.Join(lines, "\n"), s.StartLine+len(lines)-1
		if fits(s) {
			return s, true
		}
	}
	return s, false
}

// mentions keeps the first few spans, at most two of a file and one of a symbol.
func mentions(spans []Span) (kept []Span) {
	count := map[string]int{}
	for _, s := range spans {
		if symbol := s.place() + "\x00" + s.Symbol; len(kept) < maxMentions && count[s.place()] < 2 && count[symbol] == 0 {
			count[s.place()]++
			count[symbol]++
			kept = append(kept, s)
		}
	}
	return kept
}

// merge groups spans by file, best file first, and joins those that overlap or have only blank lines between.
func merge(spans []Span) []Span {
	first := map[string]int{}
	for i, s := range slices.Backward(spans) {
		first[s.place()] = i
	}
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(first[a.place()]-first[b.place()], a.StartLine-b.StartLine) })
	merged := []Span{}
	for _, s := range spans {
		n := len(merged) - 1
		if n < 0 || merged[n].place() != s.place() || s.StartLine > merged[n].EndLine+1+min(merged[n].blanksAfter, 2) || s.isOtherPartOf(merged[n]) {
			merged = append(merged, s)
			continue
		}
		last := &merged[n]
		if s.EndLine > last.EndLine {
			lines := strings.Split(s.Text, "\n")
			overlap := last.EndLine + 1 - s.StartLine
			last.Text += strings.Repeat("\n", 1+max(-overlap, 0)) + strings.Join(lines[min(max(overlap, 0), len(lines)):], "\n")
			last.EndLine, last.blanksAfter = s.EndLine, s.blanksAfter
		}
		last.Symbol = cmp.Or(last.Symbol, s.Symbol)
	}
	return merged
}

// isOtherPartOf reports two pieces of one very long line, which share a number but not their text.
func (s Span) isOtherPartOf(before Span) bool {
	oneLine := s.StartLine == s.EndLine
	return oneLine && s.StartLine == before.EndLine && !strings.HasSuffix(before.Text, s.Text)
}

func render(shown, seen, rest []Span) string {
	var b strings.Builder
	for _, s := range merge(shown) {
		fmt.Fprintf(&b, "## %s\n%s\n", s.heading(), NumberLines(s.Text, s.StartLine))
	}
	return b.String() + listed("Shown earlier, unchanged:", merge(seen)) + listed("Also relevant:", rest)
}

func listed(title string, spans []Span) string {
	if len(spans) == 0 {
		return ""
	}
	lines := []string{title}
	for _, s := range spans {
		lines = append(lines, "- "+s.heading())
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s Span) place() string { return s.Place(s.Path) }

func (s Span) heading() string {
	path := s.place()
	if strings.ContainsAny(path, "\n\r") || !utf8.ValidString(path) {
		path = strconv.Quote(path)
	}
	return strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", path, s.StartLine, s.EndLine, s.Symbol))
}

// NumberLines writes each line of text as its number, a tab and the line.
func NumberLines(text string, first int) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strconv.Itoa(first))
		b.WriteByte('\t')
		b.WriteString(strings.TrimSuffix(line, "\n"))
		b.WriteByte('\n')
		first++
	}
	return b.String()
}
