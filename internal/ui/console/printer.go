// Package console is the agent's front end for a plain terminal or a pipe: it
// prints events, and asks for approvals.
package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
)

// Lines of a command's output and files of a pack that are shown.
const previewLines, previewFiles = 8, 4

// Printer shows a task as it goes: the model's words and the summary on one
// stream, and the work on another.
type Printer struct {
	out, progress io.Writer
	style         term.Style // of progress

	call     event.ToolCall
	spoken   bool   // the current reply has printed text
	held     string // space that is printed only if more text follows
	thinking bool
	replied  bool // in this task
	refused  int  // edits, in this task
}

// NewPrinter returns a Printer.
func NewPrinter(out, progress io.Writer) *Printer {
	return &Printer{out: out, progress: progress, style: term.NewStyle(progress)}
}

// Print shows one event.
func (p *Printer) Print(ev event.Event) {
	switch e := ev.(type) {
	case event.Started:
		p.replied, p.refused = false, 0
		p.remark(fmt.Sprintf("%s, window %s", e.Model, amount.Grouped(e.Window)))
	case event.Retrieved:
		p.remark(p.retrieved(e))
	case memory.Recalled:
		p.recalled(e)
	case memory.Remembered:
		p.remembered(e)
	case event.Reasoning:
		if !p.thinking && !p.spoken {
			p.remark("thinking")
		}
		p.thinking = true
	case event.Text:
		p.speak(e.Text)
	case event.Replied:
		p.replied = true
		p.endSpeech()
	case event.ToolCall:
		p.call = e
		p.step(e.Name, cmp.Or(e.Subject, pathIn(e.Arguments)))
		fmt.Fprint(p.progress, colourDiff(p.style, e.Diff))
	case event.ToolResult:
		p.result(e)
	case event.Testing:
		if e.Check {
			p.step("check", e.Command)
		} else {
			p.step("test", e.Command)
		}
	case event.TestResult:
		p.preview(e.Failures, p.style.Dim)
		fmt.Fprintln(p.progress, "  "+verdict(p.style, e))
	case event.Subagent:
		p.subagent(e)
	case event.Nested:
		p.nested(e)
	case event.Steered:
		p.step("steered", e.Text)
	case event.Snipped, event.Summary, event.Compacted:
		p.upkeep(e)
	case plan.Progress:
		p.milestone(e)
	case plan.Report:
		p.endSpeech()
		fmt.Fprintln(p.out)
		PlanStatus(p.out, e)
	case event.Notice:
		p.endSpeech() // a retry may cut a reply short
		p.remark(e.Text)
	case event.Done:
		p.endSpeech()
		p.summary(e)
	}
}

// Quiet returns a function that prints only the answer, and to warnings what
// is said before a task starts, such as that the sandbox is missing.
func Quiet(out, warnings io.Writer) func(event.Event) {
	started := false
	return func(ev event.Event) {
		if _, ok := ev.(event.Started); ok {
			started = true
		}
		if notice, ok := ev.(event.Notice); ok && !started {
			fmt.Fprintln(warnings, "lode:", clean(notice.Text))
		}
		if report, ok := ev.(plan.Report); ok {
			PlanStatus(warnings, report)
		}
		if done, ok := ev.(event.Done); ok && done.Answer != "" {
			fmt.Fprintln(out, clean(done.Answer))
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
	fmt.Fprint(p.out, clean(words))
}

func (p *Printer) endSpeech() {
	if p.spoken {
		fmt.Fprintln(p.out)
	}
	p.spoken, p.held, p.thinking = false, "", false
}

func (p *Printer) remark(text string) { fmt.Fprintln(p.progress, p.style.Dim(term.CleanLine(text))) }

// step shows all of its subject, since an approval may follow.
func (p *Printer) step(name, subject string) {
	fmt.Fprintln(p.progress, stepLine(p.style, name, subject))
}

func stepLine(style term.Style, name, subject string) string {
	return strings.TrimSpace(style.Cyan("> "+term.CleanLine(name)) + " " + strings.ReplaceAll(term.Clean(subject), "\n", "\n    "))
}

// pathIn names the file of a call that was not valid, if it has one.
func pathIn(arguments string) string {
	var args struct{ Path string }
	_ = json.Unmarshal([]byte(arguments), &args) // the result says what is wrong with them
	return args.Path
}

func (p *Printer) result(e event.ToolResult) {
	text := e.Outcome()
	if e.Status == tools.Denied && p.call.Effect == tools.Changes {
		p.refused++
	}
	switch {
	case e.Name == "task" && strings.HasPrefix(text, "<lode>"): // a report, whose subagent's end has been shown
	case e.Refusal.ByRule():
		p.preview("refused: "+cause(e.Refusal.Reason), p.style.Yellow)
	case e.Status == tools.Denied:
		p.preview("declined", p.style.Yellow)
	case p.call.Effect == tools.Executes:
		p.preview(text, p.style.Dim)
	case e.Status != tools.OK:
		p.preview(cause(text), p.style.Red)
	case p.call.Effect == tools.Changes: // the lines after the report are warnings
		_, warning, _ := strings.Cut(text, "\n")
		warning, _, _ = strings.Cut(warning, "\n")
		p.preview(warning, p.style.Yellow)
	}
}

// cause is the first sentence. The advice that follows is for the model.
func cause(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return sentence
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

func (p *Printer) retrieved(e event.Retrieved) string {
	switch {
	case len(e.Places) == 0 && p.replied:
		return "retrieved no new code"
	case len(e.Places) == 0:
		return "no code matched"
	}
	var files []string
	for _, place := range e.Places {
		if !slices.Contains(files, place.Path) {
			files = append(files, place.Path)
		}
	}
	if len(files) > previewFiles {
		files = append(files[:previewFiles], fmt.Sprintf("%d more", len(files)-previewFiles))
	}
	return fmt.Sprintf("retrieved %s (%s tokens)", strings.Join(files, ", "), amount.Grouped(e.Tokens))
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

func clean(text string) string { return term.Clean(strings.ReplaceAll(text, "\r\n", "\n")) }
