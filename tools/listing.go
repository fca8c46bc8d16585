package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
)

// minReferred is the shortest run of known lines that is worth breaking a listing for.
const minReferred = 6

// topLines is enough of a long file for its opening comment and imports.
const topLines = 30

// lineRange is 1-based and inclusive.
type lineRange struct{ first, last int }

func (r lineRange) String() string {
	if r.first == r.last {
		return fmt.Sprintf("line %d", r.first)
	}
	return fmt.Sprintf("lines %d-%d", r.first, r.last)
}

// listing shows parts of a file within a budget.
type listing struct {
	hint  func(tool, text string) string
	file  file
	lines []string
	scope Scope

	left  int // tokens
	next  int // the line after the last one listed
	rows  []string
	shown []retrieve.Span
}

func (l *listing) show(args readArgs) (Output, error) {
	if len(l.lines) == 0 {
		return success(l.file.path + " is empty."), nil
	}
	ranges, err := l.ranges(args)
	if err != nil {
		return Output{}, err
	}
	whole := lineRange{ranges[0].first, ranges[len(ranges)-1].last}
	output, fits := l.list(ranges, l.scope.Tokens)
	if !fits && args.StartLine == 0 && args.EndLine == 0 {
		// Whoever asks for all of a long file or type is better served by its outline than by more of its top.
		top, _ := l.list([]lineRange{{whole.first, min(whole.first+topLines-1, whole.last)}}, l.scope.Tokens/4)
		top.Text, _, _ = strings.Cut(top.Text, "\n[No room for ") // the outline says how to go on
		if outline := l.outline(lineRange{l.next, whole.last}, args.Symbol != "", l.scope.Tokens-textsize.EstimateTokens(top.Text)); outline != "" {
			top.Text += "\n" + outline
			return top, nil
		}
	}
	return output, nil
}

// list shows ranges in about so many tokens, and reports whether all of them fit.
func (l *listing) list(ranges []lineRange, tokens int) (output Output, complete bool) {
	l.left, l.shown, complete = tokens-2*hintTokens, nil, true
	l.rows = []string{fmt.Sprintf("%s (%s)", l.file.path, amount.Of(len(l.lines), "line"))}
	for _, r := range ranges {
		l.next = l.add(r)
		if l.next <= r.last {
			l.rows = append(l.rows, fmt.Sprintf("[No room for %s. To go on, read with start_line %d.]", lineRange{l.next, r.last}, l.next))
			complete = false
			break
		}
	}
	return Output{Status: OK, Text: strings.Join(l.rows, "\n"), Shown: l.shown}, complete
}

func (l *listing) ranges(args readArgs) ([]lineRange, error) {
	if args.Symbol != "" {
		return l.symbolRanges(args)
	}
	r := lineRange{max(args.StartLine, 1), min(args.EndLine, len(l.lines))}
	if r.last <= 0 {
		r.last = len(l.lines)
	}
	switch {
	case args.StartLine < 0:
		return nil, fmt.Errorf("start_line counts from 1, and %s has %s", l.file.path, amount.Of(len(l.lines), "line"))
	case r.first > len(l.lines):
		return nil, fmt.Errorf("%s has only %s", l.file.path, amount.Of(len(l.lines), "line"))
	case r.first > r.last:
		return nil, fmt.Errorf("end_line %d is before start_line %d. Both are line numbers", r.last, r.first)
	}
	return []lineRange{r}, nil
}

// symbolRanges honours start_line within a symbol, which is how a long one is continued.
func (l *listing) symbolRanges(args readArgs) ([]lineRange, error) {
	parsed := chunker.Parse(l.file.path, []byte(l.file.text))
	var ranges []lineRange
	for _, symbol := range parsed.Find(args.Symbol) {
		r := lineRange{symbol.StartLine, min(symbol.EndLine, len(l.lines))}
		if r.first <= args.StartLine && args.StartLine <= r.last {
			return []lineRange{{args.StartLine, r.last}}, nil
		}
		if len(ranges) == 0 || r.first > ranges[len(ranges)-1].last {
			ranges = append(ranges, r)
		}
	}
	if ranges == nil {
		advice := cmp.Or(l.hint("search", " Use search to find it."), l.hint("grep", " Use grep to find it."))
		outline := l.outline(lineRange{1, len(l.lines)}, false, l.scope.Tokens/2)
		return nil, fmt.Errorf("%s does not define %q.%s\n%s", l.file.path, args.Symbol, advice, outline)
	}
	return ranges, nil
}

// outline gives what is defined in some lines, and is empty if nothing is. Of a symbol, it wants several members.
func (l *listing) outline(lines lineRange, ofSymbol bool, tokens int) string {
	parsed := chunker.Parse(l.file.path, []byte(l.file.text))
	parsed.Symbols = slices.DeleteFunc(parsed.Symbols, func(s chunker.Symbol) bool { return s.EndLine < lines.first || s.StartLine > lines.last })
	text := navigate.FileOutline(l.file.path, parsed, l.file.text, min(tokens, maxSearchTokens)-hintTokens).Text
	if text == "" || ofSymbol && len(parsed.Symbols) < 5 {
		return ""
	}
	return "Outline. Read a part by symbol or by its lines" + l.hint("grep", "; grep finds what is not listed") + ":\n" + strings.TrimSuffix(text, "\n")
}

// add lists r until the budget ends, and returns the first line that it left out.
func (l *listing) add(r lineRange) int {
	n := r.first
	for n <= r.last {
		known := l.known(n, r.last)
		if known >= minReferred || known > r.last-r.first {
			row := fmt.Sprintf("[%s: shown earlier, unchanged]", lineRange{n, n + known - 1})
			l.rows = append(l.rows, row)
			l.left -= textsize.EstimateTokens(row)
			n += known
			continue
		}
		if !l.addLine(n) {
			break
		}
		n++
	}
	return n
}

// known counts the lines from first on that the model has.
func (l *listing) known(first, last int) int {
	n := first
	for n <= last && l.scope.Seen(l.file.path, n, l.lines[n-1]) {
		n++
	}
	return n - first
}

func (l *listing) addLine(n int) bool {
	line := l.lines[n-1]
	clipped := textsize.Clip(line, l.scope.Tokens) // as bytes, so about a quarter of the budget
	row := numbered(n, clipped)
	if clipped != line {
		row += fmt.Sprintf(" [cut from %d bytes%s]", len(line), l.hint("grep", "; grep shows the part that matches"))
	}
	l.left -= textsize.EstimateTokens(row + "\n")
	if l.left < 0 && len(l.rows) > 1 {
		return false
	}
	l.rows = append(l.rows, row)
	if clipped == line {
		l.shown = showLine(l.shown, l.file.path, n, line)
	}
	return true
}

// showLine adds a line to the spans that a result shows.
func showLine(shown []retrieve.Span, path string, n int, line string) []retrieve.Span {
	if last := len(shown) - 1; last >= 0 && shown[last].Path == path && shown[last].EndLine == n-1 {
		shown[last].EndLine = n
		shown[last].Text += line + "\n"
		return shown
	}
	return append(shown, retrieve.Span{Path: path, StartLine: n, EndLine: n, Text: line + "\n"})
}
