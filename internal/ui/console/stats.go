package console

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
)

const (
	listedRuns = 20
	barWidth   = 30
)

// Stats shows the newest runs of a report, and the sums of all. A terminal gets bars.
func Stats(out io.Writer, report stats.Report) {
	style, total := term.NewStyle(out), report.Total
	listRuns(out, report.Runs)

	var outcomes []string
	for _, status := range slices.Sorted(maps.Keys(report.Outcomes)) {
		outcomes = append(outcomes, fmt.Sprintf("%d %s", report.Outcomes[status], term.CleanLine(status)))
	}
	row := labelled(out)
	fmt.Fprintln(out)
	row("Runs:", fmt.Sprintf("%d in %s (%s)", len(report.Runs), duration(total.Seconds), strings.Join(outcomes, ", ")))
	row("Tokens:", tokensUsed(total.Usage, total.Requests, total.Retries, total.Fallbacks))
	row("Cost:", costOf(total.Usage))

	share := func(name, mark string, part, whole int) {
		fraction := min(max(float64(part)/float64(max(whole, 1)), 0), 1)
		fmt.Fprintf(out, "  %-15s %12s %4.0f%%", strings.ReplaceAll(name, "_", " "), mark+amount.Grouped(part), 100*fraction)
		if term.IsTerminal(out) && part > 0 {
			fmt.Fprint(out, "  ", style.Cyan(bar(fraction)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "\n%s\n", style.Bold("Tokens by step, in and out"))
	for _, step := range total.Steps() {
		usage := total.ByStep[step]
		share(term.CleanLine(string(step)), estimateMark(usage), usage.Input+usage.Output, total.Usage.Input+total.Usage.Output)
	}
	fmt.Fprintf(out, "\n%s\n", style.Bold("Input tokens by source"))
	for _, source := range stats.Sources() {
		share(string(source), "~", total.BySource[source], total.Usage.Input)
	}
	fmt.Fprintf(out, "\n%s\n", style.Dim("~ marks an estimate."))
}

func listRuns(out io.Writer, runs []stats.Run) {
	earlier := max(0, len(runs)-listedRuns)
	if earlier > 0 {
		fmt.Fprintf(out, "The newest %d of %d runs; --json lists all.\n", listedRuns, len(runs))
	}
	rows := [][]string{strings.Fields("SESSION STARTED OUTCOME TIME ITERATIONS RETRIES FALLBACKS TOKENS COST TASK")}
	for _, run := range runs[earlier:] {
		cost := "~" + amount.Dollars(run.Usage.Cost)
		if run.Usage.Unpriced {
			cost = "unknown"
		}
		tokens := estimateMark(run.Usage) + amount.Grouped(run.Usage.Input+run.Usage.Output)
		rows = append(rows, []string{
			run.Session, run.Started.Local().Format("01-02 15:04"), run.Status, duration(run.Seconds),
			amount.Grouped(run.Iterations), amount.Grouped(run.Retries), amount.Grouped(run.Fallbacks), tokens, cost, run.Task,
		})
	}
	printTasks(out, rows)
}

// bar draws a fraction in eighths of a column.
func bar(fraction float64) string {
	eighths := max(int(fraction*barWidth*8), 1)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func estimateMark(usage llm.Usage) string {
	if usage.Estimated {
		return "~"
	}
	return ""
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
