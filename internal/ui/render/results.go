// Package render writes the results of search, index and eval for people to read.
package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
)

const (
	previewLines = 4
	pipedWidth   = 160
)

// Results writes each result's place and symbol, and its most telling lines.
func Results(out io.Writer, query string, results []retrieve.Result) {
	style, width := term.NewStyle(out), cmp.Or(term.Width(out), pipedWidth)
	matcher := retrieve.NewMatcher(query, results)
	var b strings.Builder
	for i, r := range results {
		if i > 0 {
			b.WriteByte('\n')
		}
		lines := strings.Split(r.Text, "\n")
		chosen, main := matcher.Preview(r, previewLines)
		fmt.Fprintln(&b, strings.TrimSpace(place(style, r.Place(r.Path), r.StartLine+main)+"  "+style.Bold(term.CleanLine(r.Symbol))+aside(style, r.Relation)))

		margin := commonIndent(lines, chosen)
		for _, n := range chosen {
			text := term.Clean(strings.TrimRight(expandTabs(lines[n])[margin:], " "))
			fmt.Fprintf(&b, "%s  %s\n", style.Dim(fmt.Sprintf("%6d", r.StartLine+n)), highlight(style, matcher, clip(matcher, text, width-8)))
		}
		explain(&b, style, r, i+1)
	}
	fmt.Fprint(out, b.String())
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

func commonIndent(lines []string, chosen []int) int {
	indent := 1 << 30
	for _, n := range chosen {
		line := expandTabs(lines[n])
		indent = min(indent, len(line)-len(strings.TrimLeft(line, " ")))
	}
	return indent
}

// clip fits a line to a width, keeping its first match in sight.
func clip(matcher *retrieve.Matcher, line string, width int) string {
	if width = max(width, 20); uniseg.StringWidth(line) <= width {
		return line
	}
	if spans := matcher.Spans(line); len(spans) > 0 && spans[0][1] > width {
		line = "…" + strings.ToValidUTF8(line[max(spans[0][0]-width/3, 0):], "")
	}
	used := 0
	for graphemes := uniseg.NewGraphemes(line); graphemes.Next(); {
		if used += graphemes.Width(); used >= width {
			start, _ := graphemes.Positions()
			return line[:start] + "…"
		}
	}
	return line
}

func highlight(style term.Style, matcher *retrieve.Matcher, line string) string {
	var b strings.Builder
	at := 0
	for _, span := range matcher.Spans(line) {
		b.WriteString(line[at:span[0]] + style.Yellow(line[span[0]:span[1]]))
		at = span[1]
	}
	return b.String() + line[at:]
}

func explain(out io.Writer, style term.Style, r retrieve.Result, number int) {
	if r.Explanation == nil {
		return
	}
	fmt.Fprintln(out, style.Dim(fmt.Sprintf("        Why it is number %d:", number)))
	for _, reason := range r.Explanation.Reasons {
		fmt.Fprintln(out, style.Dim("        - "+reason))
	}
}

func place(style term.Style, path string, line int) string {
	return style.Magenta(term.CleanLine(path)) + ":" + style.Green(fmt.Sprint(line))
}
