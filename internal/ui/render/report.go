package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textsize"
)

// Report writes the modes' figures side by side, then the winner and each mode's worst misses.
func Report(out io.Writer, report *eval.Report) {
	style := term.NewStyle(out)
	heading := fmt.Sprintf("%-12s", report.Heading())
	for _, mode := range report.Modes {
		heading += fmt.Sprintf("%9s ", mode.Mode)
	}
	fmt.Fprintln(out, strings.TrimRight(heading, " "))
	for _, row := range report.Legend {
		fmt.Fprintf(out, "%-12s", row.Name)
		for i, cell := range row.Cells {
			if slices.Contains(row.Best, report.Modes[i].Mode) {
				fmt.Fprint(out, style.Bold(fmt.Sprintf("%9s*", cell)))
			} else {
				fmt.Fprintf(out, "%9s ", cell)
			}
		}
		fmt.Fprintln(out, " ", style.Dim(row.About))
	}
	if report.Verdict != "" {
		fmt.Fprintf(out, "\n* marks the best of a row. %s\n", report.Verdict)
	}
	for i := range report.Modes {
		misses(out, style, &report.Modes[i])
	}
}

func misses(out io.Writer, style term.Style, mode *eval.ModeReport) {
	const most, queryBytes = 3, 100
	listed := mode.Misses[:min(len(mode.Misses), most)]
	fmt.Fprintf(out, "\n%s: %s\n", style.Bold(string(mode.Mode)), mode.MissSummary(len(listed)))
	for _, miss := range listed {
		title, _, _ := strings.Cut(strings.TrimSpace(miss.Query), "\n")
		fmt.Fprintln(out, " ", term.CleanLine(textsize.Head(title, queryBytes)))
		fmt.Fprintln(out, "   ", style.Dim(term.CleanLine(miss.Where()+": "+amount.List(miss.Wanted))))
	}
}
