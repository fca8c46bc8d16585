package feed

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/ui/markup"
)

func (f *Feed) think(text string) {
	if f.thought.Len() == 0 {
		f.EndReply()
		f.since = time.Now()
	}
	f.thought.WriteString(text)
}

func (f *Feed) endThought() {
	if text := strings.TrimSpace(f.thought.String()); text != "" {
		f.show(reasoning(text, time.Since(f.since)))
	}
	f.thought.Reset()
}

func reasoning(text string, took time.Duration) card {
	return card{step, func(l look, full bool) []string {
		title := "Thought"
		if took >= time.Second {
			title += " for " + took.Round(time.Second).String()
		}
		if full {
			return append([]string{l.Dim.Render("∴ " + title)}, l.barred(l.words(l.Dim.With(l.Italic), text, barWidth))...)
		}
		first, _, _ := strings.Cut(text, "\n")
		return []string{l.Dim.Render(Fit("∴ "+title+": "+markup.Plain(strings.TrimSpace(first)), l.width))}
	}}
}

func (f *Feed) speak(text string) {
	if !f.speaking {
		if text = strings.TrimLeft(text, "\r\n"); strings.TrimSpace(text) == "" {
			return
		}
		f.endThought()
		f.reply, f.speaking, f.spoke = f.Stream(f.width-margin), true, false
	}
	f.addSpeech(f.reply.Write(text))
}

func (f *Feed) addSpeech(lines []string) {
	if len(lines) == 0 {
		return
	}
	if !f.spoke {
		f.add(apart, hang(f.replyMark(), lines))
	} else {
		f.final = append(f.final, Indent("  ", lines)...)
	}
	f.spoke = true
}

func (l look) replyMark() string { return l.Accent.Render("◇") }

// EndReply makes final what the model has said so far.
func (f *Feed) EndReply() {
	f.endThought()
	if !f.speaking {
		return
	}
	f.addSpeech(f.reply.Close())
	held := f.held
	f.speaking, f.held = false, nil
	for _, c := range held {
		f.show(c)
	}
}

// panel shows the end of a growing text. That is cut in steps, so that wrapping it costs little and it stays put.
func (l look) panel(style markup.Style, text string) []string {
	const most = 8 << 10
	text = strings.TrimRight(text, "\r\n")
	if len(text) > 2*most {
		text = strings.ToValidUTF8(text[(len(text)/most-1)*most:], "")
	}
	text = strings.Join(tail(strings.Split(text, "\n"), panelLines), "\n")
	return l.barred(tail(l.words(style, text, barWidth), panelLines))
}

func tail(lines []string, n int) []string { return lines[max(len(lines)-max(n, 0), 0):] }

const panelLines = 5

// Live shows the work that is going on, in at most so many rows.
func (f *Feed) Live(rows int) []string {
	var lines []string
	switch {
	case f.speaking:
		lines = f.reply.Tail()
		if f.spoke {
			lines = Indent("  ", lines)
		} else if len(lines) > 0 {
			lines = append([]string{""}, hang(f.replyMark(), lines)...)
		}
	case f.thought.Len() > 0:
		lines = append([]string{"", f.Dim.Render("∴ Thinking")}, f.panel(f.Dim.With(f.Italic), f.thought.String())...)
	}
	if work := f.work(); len(work) > 0 {
		lines = slices.Concat(lines, []string{""}, work)
	}
	return tail(lines, rows)
}

func (f *Feed) work() (lines []string) {
	mark := f.Accent.Render("○")
	if m := f.fold.Milestone; m != nil {
		done := min(max(m.Number-1, 0)*10/max(m.Of, 1), 10)
		bar := f.Accent.Render(strings.Repeat("━", done)) + f.Border.Render(strings.Repeat("─", 10-done))
		lines = append(lines, f.heading(mark, fmt.Sprintf("Milestone %d/%d", m.Number, m.Of), m.Title, bar))
	}
	for _, call := range f.fold.Calls() {
		lines = append(lines, f.heading(mark, call.Name, call.About, ""))
	}
	if t := f.fold.Test; t != nil {
		lines = append(lines, f.heading(mark, t.Name, t.Command, f.Dim.Render(t.Stage)))
	}
	for _, s := range f.fold.Subagents {
		progress := fmt.Sprintf("turn %d/%d · %s", s.Turns, s.MaxTurns, spent(s))
		if s.State == event.SubagentQueued {
			progress = "queued"
		} else if s.Activity != "" {
			progress += " · " + markup.Plain(s.Activity)
		}
		lines = append(lines, f.heading(mark, s.Kind+" "+s.ID, textfile.FirstLine(s.Task), ""))
		lines = append(lines, f.Dim.Render(Fit("  └ "+progress, f.width)))
	}
	if run := f.shell; run != nil {
		lines = append(lines, f.heading(mark, "$", run.command, ""))
		lines = append(lines, f.panel(f.Dim, run.output.String())...)
	}
	return lines
}

// Activity names what is going on, in a word or two.
func (f *Feed) Activity() string {
	switch {
	case f.fold.Retrieving:
		return "Retrieving"
	case f.speaking:
		return "Answering"
	case f.fold.Test != nil:
		return "Testing"
	}
	return "Working"
}
