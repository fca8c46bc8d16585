package feed

import (
	"fmt"
	"strings"

	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/doctor"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/retrieve"
)

const resultLines = 4

func (l look) output(o command.Output) []string {
	width, style := l.width-margin, markup.Style{}
	if o.Failed {
		style = l.Bad
	}
	lines := l.words(style.With(l.Bold), o.Title, margin)
	titled := len(lines)
	add := func(part []string) {
		if len(part) > 0 && len(lines) > titled {
			lines = append(lines, "")
		}
		lines = append(lines, part...)
	}
	add(l.words(style, o.Text, margin))
	if o.Markdown != "" {
		add(l.Markdown(o.Markdown, width))
	}
	if len(o.Rows) > 0 {
		add(l.table(o, width))
	}
	if o.Diff != "" {
		add(l.NamedDiff(o.Diff, width))
	}
	matcher := retrieve.NewMatcher(o.Query, o.Results)
	for _, r := range o.Results {
		_, main := matcher.Preview(r, resultLines)
		text := strings.Split(r.Text, "\n")
		first := max(min(main-1, len(text)-resultLines), 0)
		place := l.Literal.Render(markup.Plain(fmt.Sprintf("%s:%d-%d", r.Path, r.StartLine, r.EndLine))) + "  " + l.Bold.Render(markup.Plain(r.Symbol))
		if r.Relation != "" {
			place += " " + l.Dim.Render("("+r.Relation+")")
		}
		code := l.Code(strings.Join(text[first:min(first+resultLines, len(text))], "\n"), r.Path, r.StartLine+first, width)
		add(append([]string{Fit(place, width)}, code[:min(len(code), resultLines)]...))
	}
	if o.Failed {
		return hang(l.Bad.Render("✗"), lines)
	}
	return Indent("  ", lines)
}

func (l look) table(o command.Output, width int) []string {
	lines := l.Table(o.Columns, o.Rows, width)
	if !o.Graded {
		return lines
	}
	styles := map[doctor.Status]markup.Style{doctor.OK: l.Good, doctor.Skipped: l.Dim, doctor.Warning: l.Warning, doctor.Failure: l.Bad}
	for i, line := range lines {
		word, _, _ := strings.Cut(line, " ")
		if style, found := styles[doctor.Status(word)]; found {
			lines[i] = style.Render(word) + line[len(word):]
		}
	}
	return lines
}

// shellRun is a !command that has not ended.
type shellRun struct {
	command string
	output  strings.Builder
}

const shellBytes = 256 << 10

func (f *Feed) runShell(e chat.Shell) {
	if e.Command != "" || f.shell == nil {
		f.shell = &shellRun{command: e.Command}
	}
	run := f.shell
	run.output.WriteString(e.Output)
	if run.output.Len() > 2*shellBytes {
		_, end, _ := strings.Cut(run.output.String()[run.output.Len()-shellBytes:], "\n")
		run.output.Reset()
		run.output.WriteString("[earlier output is left out]\n" + end)
	}
	if e.Ending == "" {
		return
	}
	f.shell = nil
	f.hold(card{apart, func(l look, full bool) []string {
		style := l.Dim
		if e.Failed {
			style = l.Bad
		}
		heading := hang(l.Title.Render("$"), l.words(l.Bold, run.command, margin))
		body := l.shorten(l.words(markup.Style{}, run.output.String(), barWidth), 20, 20, full)
		return append(heading, l.barred(append(body, l.words(style, e.Ending, barWidth)...))...)
	}})
}
