// Package console is the agent's front end for a plain terminal or a pipe: it
// prints events, and asks for approvals.
package console

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/tools"
)

// Lines of a command's output and files of a pack that are shown.
const previewLines, previewFiles = 8, 4

// Printer shows a task as it goes: the model's words and the summary on one
// stream, and the work on another.
type Printer struct {
	out, progress io.Writer
	style         term.Style // of progress
	fold          view.Fold

	spoken   bool   // the current reply has printed text
	held     string // space that is printed only if more text follows
	thinking bool
}

// NewPrinter returns a Printer.
func NewPrinter(out, progress io.Writer) *Printer {
	return &Printer{out: out, progress: progress, style: term.NewStyle(progress)}
}

// Print shows one event.
func (p *Printer) Print(ev event.Event) {
	switch item := p.fold.Take(ev).(type) {
	case view.Message:
		if item.Steering {
			fmt.Fprintln(p.progress, stepLine(p.style, "steered", item.Text))
		}
	case view.Thought:
		if !p.thinking && !p.spoken {
			p.remark("thinking")
		}
		p.thinking = true
	case view.Speech:
		p.speak(string(item))
	case view.ReplyEnd:
		p.endSpeech()
	case view.Retrieval:
		if !item.Running {
			p.remark(retrieved(item))
		}
	case view.Call:
		p.call(item)
	case view.Test:
		p.test(item)
	case view.Subagent:
		p.subagent(item)
	case view.Nested:
		p.nested(item)
	case view.Milestone:
		heading := fmt.Sprintf("Milestone %d of %d:", item.Number, item.Of)
		fmt.Fprintln(p.progress, p.style.Bold(heading), milestoneLine(p.style, item.Progress))
	case view.Plan:
		p.endSpeech()
		fmt.Fprintln(p.out)
		PlanStatus(p.out, item.Report)
	case view.Remark:
		p.remarks(item)
	case view.Ending:
		p.endSpeech()
		p.summary(item)
	}
}

// Quiet returns a function that prints only the answer, and to warnings what
// is said before a task starts, such as that the sandbox is missing.
func Quiet(out, warnings io.Writer) func(event.Event) {
	started := false
	return func(ev event.Event) {
		switch e := ev.(type) {
		case event.Started:
			started = true
		case event.Notice:
			if !started {
				fmt.Fprintln(warnings, "lode:", view.Clean(e.Text))
			}
		case plan.Report:
			PlanStatus(warnings, e)
		case event.Done:
			if e.Answer != "" {
				fmt.Fprintln(out, view.Clean(e.Answer))
			}
		}
	}
}

func (p *Printer) speak(text string) {
	text = p.held + text
	if !p.spoken {
		text = strings.TrimLeft(text, " \r\n")
	}
	words := strings.TrimRight(text, " \r\n")
	p.held, p.spoken = text[len(words):], p.spoken || words != ""
	fmt.Fprint(p.out, view.Clean(words))
}

func (p *Printer) endSpeech() {
	if p.spoken {
		fmt.Fprintln(p.out)
	}
	p.spoken, p.held, p.thinking = false, "", false
}

func (p *Printer) remark(text string) { fmt.Fprintln(p.progress, p.style.Dim(term.CleanLine(text))) }

// remarks has longer words than the view's for memory and the window, as they may be read in a log.
func (p *Printer) remarks(r view.Remark) {
	switch e := r.Cause.(type) {
	case event.Started:
		p.remark(fmt.Sprintf("%s, window %s", e.Model, amount.Grouped(e.Window)))
	case memory.Remembered:
		for _, fact := range e.Facts {
			line := fmt.Sprintf("remembered %s for the %s: %s", fact.ID, fact.Scope, fact.Text)
			if fact.Replaces != nil {
				line += " (supersedes " + strings.Join(fact.Replaces, ", ") + ")"
			}
			p.remark(line)
		}
		for _, text := range view.NotRemembered(e) {
			p.remark(text)
		}
	case event.Snipped:
		p.freed(fmt.Sprintf("old results and code shortened: %d", len(e.Entries)), e.Room)
	case event.Compacted:
		fmt.Fprintln(p.out, view.Clean(e.Summary))
	case event.Summary:
		switch {
		case e.Stage == session.SummaryStarted:
			p.remark("context: writing a summary")
		case e.Stage == session.SummaryRejected:
			p.remark("context: the summary is not used: " + e.Reason)
		case e.Room != nil && e.Form == session.Refresh:
			p.freed("an earlier task left out", *e.Room)
		case e.Room != nil:
			p.freed("earlier messages summarised", *e.Room)
		}
	default:
		for _, text := range r.Texts {
			p.endSpeech() // a retry may cut a reply short
			p.remark(text)
		}
	}
}

func (p *Printer) freed(how string, room session.Room) {
	p.remark(fmt.Sprintf("context: %s (%s to %s tokens)", how, amount.Grouped(room.Before), amount.Grouped(room.After)))
}

func retrieved(r view.Retrieval) string {
	files := r.Files
	switch {
	case len(files) == 0 && r.FollowUp:
		return "retrieved no new code"
	case len(files) == 0:
		return "no code matched"
	case len(files) > previewFiles:
		files = append(files[:previewFiles:previewFiles], fmt.Sprintf("%d more", len(files)-previewFiles))
	}
	return fmt.Sprintf("retrieved %s (%s tokens)", strings.Join(files, ", "), amount.Grouped(r.Tokens))
}

func (p *Printer) call(c view.Call) {
	switch result := c.Result; {
	case result == nil:
		fmt.Fprintln(p.progress, stepLine(p.style, c.Name, cmp.Or(c.Subject, c.Path)))
		fmt.Fprint(p.progress, colourDiff(p.style, c.Diff))
	case c.HasReports():
	case result.Refusal.ByRule():
		p.preview("refused: "+view.Cause(result.Refusal.Reason), p.style.Yellow)
	case result.Status == tools.Denied:
		p.preview("declined", p.style.Yellow)
	case c.Effect == tools.Executes:
		p.preview(result.Outcome(), p.style.Dim)
	case result.Status != tools.OK:
		p.preview(view.Cause(result.Outcome()), p.style.Red)
	case c.Effect == tools.Changes:
		p.preview(c.Warnings(), p.style.Yellow)
	}
}

func (p *Printer) test(t view.Test) {
	if t.Stage != "" {
		p.remark("  " + t.Stage + ": " + t.Command)
		return
	}
	if t.Result == nil {
		fmt.Fprintln(p.progress, stepLine(p.style, t.Name, t.Command))
		return
	}
	p.preview(t.Result.Failures, p.style.Dim)
	fmt.Fprintln(p.progress, "  "+verdict(p.style, *t.Result))
}

func verdict(style term.Style, test event.TestResult) string {
	colours := map[view.Tone]func(string) string{view.Good: style.Green, view.Warning: style.Yellow, view.Bad: style.Red}
	v := view.VerdictOf(test)
	return colours[v.Tone](v.Text) + v.Earlier
}

// subagent shows how one has ended. Its start is the call of the task tool.
func (p *Printer) subagent(s view.Subagent) {
	if s.State != event.SubagentEnded {
		return
	}
	ending := "finished"
	if s.Status != event.Completed {
		ending = "stopped, as " + s.Reason
	}
	text := fmt.Sprintf("%s %s: %s", s.Kind, ending, tokensUsed(s.Usage, s.Turns, 0, 0))
	p.nestedLine(s.ID, p.style.Dim(term.CleanLine(text)))
}

// nested gives each step of a subagent's one line.
func (p *Printer) nested(n view.Nested) {
	line := func(colour func(string) string, text string) { p.nestedLine(n.Subagent, colour(term.CleanLine(text))) }
	switch item := n.Item.(type) {
	case view.Retrieval:
		line(p.style.Dim, retrieved(item))
	case view.Remark:
		for _, text := range item.Texts {
			line(p.style.Dim, text)
		}
	case view.Call:
		switch result := item.Result; {
		case result == nil:
			p.nestedLine(n.Subagent, stepLine(p.style, item.Name, cmp.Or(item.Subject, item.Path)))
			fmt.Fprint(p.progress, colourDiff(p.style, item.Diff))
		case result.Refusal.ByUser:
			line(p.style.Yellow, "refused: you declined")
		case result.Status == tools.Denied:
			line(p.style.Yellow, "refused: "+view.Cause(result.Refusal.Reason))
		case result.Status != tools.OK:
			line(p.style.Red, result.Name+": "+string(result.Status))
		}
	}
}

// nestedLine breaks a line that the parent is in the middle of, and lets it go on below.
func (p *Printer) nestedLine(id, text string) {
	if p.spoken {
		p.endSpeech()
	}
	fmt.Fprintln(p.progress, p.style.Dim("  ["+term.CleanLine(id)+"]"), text)
}

// stepLine has all of its subject, since an approval may follow.
func stepLine(style term.Style, name, subject string) string {
	subject = strings.ReplaceAll(term.Clean(subject), "\n", "\n    ")
	return strings.TrimSpace(style.Cyan("> "+term.CleanLine(name)) + " " + subject)
}

// preview indents the two ends of text.
func (p *Printer) preview(text string, colour func(string) string) {
	for _, line := range twoEnds(text) {
		fmt.Fprintln(p.progress, "  "+colour(term.Clean(line)))
	}
}

func twoEnds(text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	if extra := len(lines) - previewLines; extra > 1 {
		lines = slices.Replace(lines, previewLines/2, previewLines/2+extra, fmt.Sprintf("… %d more lines", extra))
	}
	return lines
}

func colourDiff(style term.Style, diff string) string {
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(term.Clean(diff))) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case i < 2: // the names of the file, which the step gave
			continue
		case strings.HasPrefix(line, "+"):
			line = style.Green(line)
		case strings.HasPrefix(line, "-"):
			line = style.Red(line)
		case strings.HasPrefix(line, "@@"):
			line = style.Dim(line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
