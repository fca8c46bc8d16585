package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/tools/undo"
)

// PrintDiff writes a task's patch to out, and remarks on it to notes. Outside a
// terminal it keeps its line ends, so that it applies.
func PrintDiff(out, notes io.Writer, diff undo.Diff) {
	fmt.Fprintln(notes, term.NewStyle(notes).Dim("Changes of "+taskLine(diff.Task)))
	style := term.NewStyle(out)
	for _, file := range diff.Files {
		if !term.IsTerminal(out) {
			pieces := strings.Split(file.Patch, "\r\n")
			for i := range pieces {
				pieces[i] = term.Clean(pieces[i])
			}
			patch := strings.Join(pieces, "\r\n")
			fmt.Fprint(out, patch)
			if patch != file.Patch {
				fmt.Fprintln(notes, term.CleanLine(file.Path)+": control characters are spelled out; --binary gives the exact patch")
			}
			continue
		}
		inHunks := false
		for line := range strings.Lines(view.Clean(file.Patch)) {
			line = strings.TrimSuffix(line, "\n")
			switch {
			case strings.HasPrefix(line, "@@"):
				line, inHunks = style.Cyan(line), true
			case !inHunks:
				line = style.Bold(line)
			case strings.HasPrefix(line, "+"):
				line = style.Green(line)
			case strings.HasPrefix(line, "-"):
				line = style.Red(line)
			}
			fmt.Fprintln(out, line)
		}
	}
	printUnshown(notes, diff)
}

// PrintDiffStat is [PrintDiff] with a [DiffStat] in place of the patch.
func PrintDiffStat(out, notes io.Writer, diff undo.Diff) {
	fmt.Fprintln(notes, term.NewStyle(notes).Dim("Changes of "+taskLine(diff.Task)))
	fmt.Fprint(out, DiffStat(term.NewStyle(out), diff.Files, cmp.Or(term.Width(out), statWidth)))
	printUnshown(notes, diff)
}

func printUnshown(notes io.Writer, diff undo.Diff) {
	for _, other := range diff.Others {
		fmt.Fprintln(notes, "also changed:", term.CleanLine(ChangeLine(other)))
	}
	printLeft(notes, "not shown", diff.Left)
}

// PrintRestoration writes the files that were put back to out, and those that could not be to notes.
func PrintRestoration(out, notes io.Writer, done undo.Restoration) {
	for _, conflict := range done.Conflicts {
		fmt.Fprintln(notes, term.NewStyle(notes).Red("conflict:"), term.CleanLine(conflict.Path+": "+conflict.Reason))
	}
	if len(done.Conflicts) > 0 {
		return
	}
	for _, file := range done.Files {
		fmt.Fprintf(out, "%-8s %s\n", file.Action, term.CleanLine(file.Path))
	}
	printLeft(notes, "not restored", done.Left)
}

// PrintUndo writes what an undo did to out, and what it could not do to notes.
func PrintUndo(out, notes io.Writer, outcome undo.Outcome) {
	PrintRestoration(out, notes, outcome.Restoration)
	if len(outcome.Conflicts) > 0 {
		return
	}
	task := *outcome.Task
	task.Undone = false
	fmt.Fprintln(out, "Undid "+taskLine(&task))
	if head := outcome.Head; head != nil {
		fmt.Fprintln(notes, term.CleanLine(fmt.Sprintf("HEAD has moved from %s to %s since the task began, so git may show the files as changed.", head.From, head.To)))
	}
	if outcome.Redo != "" {
		fmt.Fprintln(notes, "To bring it back:", term.CleanLine(outcome.Redo))
	}
}

// PrintRedo writes what a redo did to out, and what needs the user's hand to notes.
func PrintRedo(out, notes io.Writer, outcome undo.Outcome) {
	left := outcome.Left
	outcome.Left = nil
	PrintRestoration(out, notes, outcome.Restoration)
	if len(outcome.Conflicts) == 0 {
		printLeft(notes, "not merged", left)
		fmt.Fprintln(out, "Redid "+taskLine(outcome.Task))
	}
}

func taskLine(task *undo.Task) string {
	about := "first change " + task.Time.Format(toTheMinute)
	if task.Undone {
		about += ", undone"
	}
	return term.CleanLine(fmt.Sprintf("task %s (%s): %s", task.ID, about, task.Title))
}

func printLeft(notes io.Writer, lead string, left []undo.Left) {
	const most = 30 // of files that are left out by design
	shown, hidden := 0, 0
	for _, l := range left {
		if !l.Lost {
			shown++
			if shown > most {
				hidden++
				continue
			}
		}
		fmt.Fprintln(notes, term.NewStyle(notes).Yellow(lead+":"), term.CleanLine(fmt.Sprintf("%s (%s): %s", l.Path, l.Kind, l.Reason)))
	}
	if hidden > 0 {
		fmt.Fprintf(notes, "%s: %d more, which --json lists\n", lead, hidden)
	}
}
