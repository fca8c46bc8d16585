package retrieve

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/internal/text/textsize"
)

// PackRequest asks for the results from which to make the pack for a task.
func PackRequest(task string) Request { return Request{Query: task, Limit: PackDepth, ForPack: true} }

// PackDepth is how many results a pack should be chosen from.
const PackDepth = 100

// PackTokens is the usual budget of a pack. With a larger one, less likely code is shown too.
const PackTokens = 4000

// PackOptions shape a Pack.
type PackOptions struct {
	// Tokens is the most that it may take, as EstimateTokens counts.
	Tokens int
	// Seen, if set, reports a line that the reader has already, with this text. It
	// is given the file's [Origin.Place].
	Seen func(path string, line int, text string) bool
	// Sparing is for a reader who did not ask, and is at work already: only very likely code is shown, and none listed.
	Sparing bool
	// Clean, if set, is applied to the text, within the budget.
	Clean func(string) string
}

// Pack is code to put before a model: what it is likely to need, with line numbers, and then a line each for the next best.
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

	chance float64
	file   *Candidate // see Result
}

// Code is sent again with every request, and spares one only if it is needed. These are the least
// [worth] at which a piece is shown, and the least chance at which it is listed.
const (
	worthShowing = 0.06
	worthListing = 0.004
	sparingRatio = 2 // how much more a Sparing pack asks

	maxMentions  = 12
	mentionShare = 10 // one part in so many of the budget is kept for mentions
	shortestCut  = 5  // lines; less of a result is not worth showing
)

// NewPack shows results, best first, while they are likely enough and the budget lasts.
func NewPack(results []Result, opts PackOptions) Pack {
	p := packer{PackOptions: opts}
	least := worthShowing * math.Pow(min(1, PackTokens/float64(opts.Tokens)), 2)
	if opts.Sparing {
		least *= sparingRatio
	}
	spans := units(results)
	for i, span := range spans {
		// Whoever asked gets at least the best, if that is anything like a match.
		wanted := span.worth() >= least || i == 0 && !opts.Sparing && span.chance >= 5*worthListing
		shown := wanted && p.show(span, i == 0)
		if !shown && span.chance >= worthListing {
			p.rest = append(p.rest, span)
		}
	}
	for _, span := range roundings(p.shown) {
		if !span.isSeen(opts.Seen) && p.fits(span) {
			p.shown = append(p.shown, span)
		}
	}
	for _, span := range margins(p.shown) {
		if p.fits(span) {
			p.shown = append(p.shown, span)
		}
	}
	room := len(p.unread())
	if room > 0 && !opts.Sparing {
		p.rest = relinked(p.rest, spans[0], results)
	}
	return p.finish(room)
}

type packer struct {
	PackOptions
	shown, seen, rest []Span
}

// show reports whether the reader now has the span, or some of it.
func (p *packer) show(span Span, best bool) bool {
	if span.isSeen(p.Seen) {
		p.seen = append(p.seen, span)
		return true
	}
	fits := p.fits(span)
	if !fits && best { // a part of the best is better than all of the next
		span, fits = span.cutToFit(p.fits)
	}
	if fits && !span.isSeen(p.Seen) {
		p.shown = append(p.shown, span)
	}
	return fits
}

func (p *packer) fits(span Span) bool {
	return textsize.EstimateTokens(p.render(append(slices.Clip(p.shown), span), nil, nil)) <= p.Tokens-p.Tokens/mentionShare
}

// unread gives the spans to list, likeliest first.
func (p *packer) unread() []Span {
	shown := Pack{Spans: merge(p.shown)}
	p.rest = slices.DeleteFunc(p.rest, func(s Span) bool { return s.isSeen(p.Seen) || shown.Holds(s.Path, s.StartLine, s.EndLine) })
	slices.SortStableFunc(p.rest, func(a, b Span) int { return cmp.Compare(b.chance, a.chance) })
	return mentions(p.rest)
}

// finish lists at most so many spans.
func (p *packer) finish(room int) Pack {
	spans, rest, seen := merge(p.shown), p.unread(), merge(p.seen)
	rest, seen = rest[:min(len(rest), room)], seen[:min(len(seen), maxMentions)]
	if p.Sparing {
		rest, seen = nil, nil
	}
	text := p.render(p.shown, seen, rest)
	for textsize.EstimateTokens(text) > p.Tokens && len(rest)+len(seen) > 0 {
		if len(rest) > 0 {
			rest = rest[:len(rest)-1]
		} else {
			seen = seen[:len(seen)-1]
		}
		text = p.render(p.shown, seen, rest)
	}
	return Pack{Text: text, Tokens: textsize.EstimateTokens(text), Spans: spans}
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
		lines = lines[:len(lines)-1]
		s.Text, s.EndLine = strings.Join(lines, "\n"), s.StartLine+len(lines)-1
		if fits(s) {
			return s, true
		}
	}
	return s, false
}

// mentions keeps the first few spans, at most five of a file and one of a symbol.
func mentions(spans []Span) (kept []Span) {
	count := map[string]int{}
	for _, s := range spans {
		if symbol := s.place() + "\x00" + s.Symbol; len(kept) < maxMentions && count[s.place()] < 5 && count[symbol] == 0 {
			count[s.place()]++
			count[symbol]++
			kept = append(kept, s)
		}
	}
	return kept
}

// merge groups spans by file, best file first, joins those that overlap or touch, and names each after what it then holds.
func merge(spans []Span) []Span {
	first := map[string]int{}
	for i, s := range slices.Backward(spans) {
		first[s.place()] = i
	}
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Or(first[a.place()]-first[b.place()], a.StartLine-b.StartLine, b.EndLine-a.EndLine)
	})
	merged := []Span{}
	for _, s := range spans {
		n := len(merged) - 1
		if n < 0 || merged[n].place() != s.place() || s.StartLine > merged[n].EndLine+1 || s.isOtherPartOf(merged[n]) {
			merged = append(merged, s)
			continue
		}
		last := &merged[n]
		if s.EndLine > last.EndLine {
			lines := strings.Split(s.Text, "\n")
			overlap := last.EndLine + 1 - s.StartLine
			last.Text += "\n" + strings.Join(lines[min(overlap, len(lines)):], "\n")
			last.EndLine = s.EndLine
		}
		last.Symbol = cmp.Or(last.Symbol, s.Symbol)
	}
	for i := range merged {
		merged[i].Symbol = merged[i].label()
	}
	return merged
}

// isOtherPartOf reports two pieces of one very long line, which share a number but not their text.
func (s Span) isOtherPartOf(before Span) bool {
	oneLine := s.StartLine == s.EndLine
	return oneLine && s.StartLine == before.EndLine && !strings.Contains(before.Text, s.Text)
}

func (p *packer) render(shown, seen, rest []Span) string {
	var b strings.Builder
	for _, s := range merge(shown) {
		part := ""
		if f, ok := s.enclosing(); ok {
			part = fmt.Sprintf(" (part of %d-%d)", f.Line, f.EndLine)
		}
		fmt.Fprintf(&b, "## %s%s\n%s\n", s.heading(), part, strings.TrimSuffix(NumberLines(s.Text+"\n", s.StartLine), "\n"))
	}
	text := b.String() + listed("Shown earlier, unchanged:", seen) + listed("Also relevant:", rest)
	if p.Clean != nil {
		return p.Clean(text)
	}
	return text
}

// listed gives each file one line.
func listed(title string, spans []Span) string {
	if len(spans) == 0 {
		return ""
	}
	lines, previous := []string{title}, ""
	for _, s := range merge(spans) {
		if s.place() == previous {
			lines[len(lines)-1] += "; " + s.linesAndName()
		} else {
			lines = append(lines, "- "+s.heading())
		}
		previous = s.place()
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s Span) place() string { return s.Place(s.Path) }

func (s Span) heading() string {
	path := s.place()
	if strings.ContainsAny(path, "\n\r") || !utf8.ValidString(path) {
		path = strconv.Quote(path)
	}
	return path + ":" + s.linesAndName()
}

func (s Span) linesAndName() string {
	return strings.TrimSpace(fmt.Sprintf("%d-%d %s", s.StartLine, s.EndLine, s.Symbol))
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
