package console

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/internal/term"
)

// printTasks aligns rows whose last column is headed TASK, and cuts that to a terminal's width.
func printTasks(out io.Writer, rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = term.CleanLine(strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	taskColumn, width := strings.Index(text.String(), "TASK"), term.Width(out)
	for line := range strings.Lines(text.String()) {
		runes := []rune(strings.TrimRight(line, " \n"))
		switch {
		case width == 0 || len(runes) <= width:
		case width > taskColumn+len("TASK"):
			runes = append(runes[:width-1], '…')
		default:
			runes = runes[:min(taskColumn, len(runes))]
		}
		fmt.Fprintln(out, strings.TrimRight(string(runes), " "))
	}
}

// labelled returns a function that prints one row of a summary.
func labelled(out io.Writer) func(label, text string) {
	style := term.NewStyle(out)
	return func(label, text string) { fmt.Fprintf(out, "%s %s\n", style.Bold(fmt.Sprintf("%-8s", label)), text) }
}
