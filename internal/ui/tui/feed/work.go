package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
)

const diffLines = 24

func toolCard(call view.Call) card {
	result := call.Result
	text := strings.TrimSpace(result.Outcome())
	return card{step, func(l look, full bool) []string {
		mark, note := l.Good.Render("●"), ""
		var body []string
		switch {
		case result.Status == tools.Denied:
			mark, note = l.Warning.Render("⊘"), l.Warning.Render("declined")
			reason := result.Refusal.Reason
			if result.Refusal.ByRule() {
				note, reason = l.Warning.Render("refused"), view.Cause(reason)
			}
			body = l.barred(l.words(l.Dim, reason, barWidth))
		case result.Status == tools.Interrupted:
			mark, note = l.Warning.Render("⊘"), l.Warning.Render("stopped")
		case result.Status != tools.OK:
			mark, body = l.Bad.Render("✗"), l.barred(l.shorten(l.words(l.Dim, text, barWidth), 2, 5, full))
		case call.Diff != "":
			note = l.diffCounts(call.Diff)
			body = Indent("  ", l.shorten(l.Diff(call.Diff, l.width-margin), diffLines, 0, full))
			body = append(body, l.barred(l.shorten(l.words(l.Warning, call.Warnings(), barWidth), 4, 4, full))...)
		case result.Answer:
			body = l.barred(l.words(l.Literal, text, barWidth))
		case call.Name == "bash" || call.Name == "job":
			body = l.barred(l.shorten(l.words(l.Dim, strings.TrimSuffix(text, "[exit 0]"), barWidth), 2, 3, full))
		case full:
			body = Indent("  ", l.listing(text, pathIn(call.Subject)))
		case call.Name == "search" || call.Name == "grep" || call.Name == "find":
			note = l.Dim.Render(view.Extent(*result))
		}
		heading := l.heading(mark, call.Name, call.About, note)
		if full && !strings.Contains(heading, call.About) {
			body = append(Indent("  ", l.words(l.Literal, call.About, margin)), body...)
		}
		return append([]string{heading}, body...)
	}}
}

func (l look) diffCounts(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return l.counts(strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))
}

// verdict is that of a test run in a few words, and any detail.
func (l look) verdict(test event.TestResult) (style markup.Style, words, detail string) {
	v := view.VerdictOf(test)
	words, detail, _ = strings.Cut(v.String(), ": ")
	return map[view.Tone]markup.Style{view.Good: l.Good, view.Warning: l.Warning, view.Bad: l.Bad}[v.Tone], words, detail
}

func testCard(test view.Test) card {
	e := *test.Result
	return card{step, func(l look, full bool) []string {
		mark := "✗"
		switch e.Status {
		case event.TestPassed:
			mark = "●"
		case event.TestNotRun:
			mark = "⊘"
		}
		style, verdict, detail := l.verdict(e)
		body := slices.Concat(l.words(style, detail, barWidth), l.shorten(l.words(l.Dim, e.Failures, barWidth), 6, 2, full))
		heading := l.heading(style.Render(mark), test.Name, test.Command, style.Render(markup.Plain(verdict)))
		return append([]string{heading}, l.barred(body)...)
	}}
}

func spent(s view.Subagent) string {
	return fmt.Sprintf("%s · %s tokens", amount.Of(s.Calls, "call"), amount.Short(s.Usage.Input+s.Usage.Output))
}

func subagentCard(s view.Subagent) card {
	return card{step, func(l look, _ bool) []string {
		mark := l.Good.Render("●")
		if s.Status != event.Completed {
			mark = l.Warning.Render("⊘")
		}
		heading := l.heading(mark, s.Kind+" "+s.ID, textfile.FirstLine(s.Task), l.Dim.Render(spent(s)))
		return append([]string{heading}, l.barred(l.words(l.Dim, s.Reason, barWidth))...)
	}}
}

const shownFiles = 4

func retrieval(e view.Retrieval) card {
	if len(e.Places) == 0 {
		return remarks([]string{"no new code matched"})
	}
	files, places := e.Files, map[string][]string{}
	for _, p := range e.Places {
		name := cmp.Or(p.Symbol, fmt.Sprintf("%d-%d", p.StartLine, p.EndLine))
		places[p.Path] = slices.Compact(append(places[p.Path], name))
	}
	return card{step, func(l look, full bool) []string {
		about := amount.Of(len(e.Places), "place") + " in " + amount.Of(len(files), "file")
		heading := []string{l.heading(l.Accent.Render("◆"), "Retrieved", about, l.Dim.Render(amount.Short(e.Tokens)+" tokens"))}
		if full {
			return append(heading, Indent("  ", l.listing(e.Pack, ""))...)
		}
		var rows []string
		for i, path := range files {
			if i == shownFiles && len(files) > shownFiles+1 {
				rows = append(rows, l.Dim.Render("… "+amount.Of(len(files)-i, "more file")+" · ctrl+o"))
				break
			}
			within := l.Dim.Render(markup.Plain(strings.Join(places[path], ", ")))
			rows = append(rows, Fit(l.Literal.Render(markup.Plain(path))+"  "+within, l.width-barWidth))
		}
		return append(heading, l.barred(rows)...)
	}}
}

// pathIn leaves out the repository before a place's path, and the lines after it.
func pathIn(place string) string {
	_, place, _ = retrieve.CutOrigin(place)
	path, _, _ := strings.Cut(place, ":")
	return path
}

// listing colours the runs of numbered lines in what the model was given. They are of path until a heading names another.
func (l look) listing(text, path string) (lines []string) {
	var run []string
	first := 0
	endRun := func() {
		if len(run) > 0 {
			lines, run = append(lines, l.Code(strings.Join(run, "\n")+"\n", path, first, l.width-margin)...), nil
		}
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		digits, code, tabbed := strings.Cut(line, "\t")
		if n, err := strconv.Atoi(digits); err == nil && tabbed && n > 0 {
			if n != first+len(run) || run == nil {
				endRun()
				first = n
			}
			run = append(run, code)
			continue
		}
		endRun()
		if place, ok := strings.CutPrefix(line, "## "); ok {
			path = pathIn(place)
			lines = append(lines, l.words(l.Literal, place, margin)...)
		} else if line == "" {
			lines = append(lines, "")
		} else {
			lines = append(lines, l.words(l.Dim, line, margin)...)
		}
	}
	endRun()
	return lines
}
