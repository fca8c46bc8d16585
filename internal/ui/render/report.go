package render

import (
	"fmt"
	"io"

	"github.com/lode/lode/eval"
)

// Report writes the modes' figures side by side.
func Report(out io.Writer, report *eval.Report) {
	row := func(name string, cell func(m *eval.ModeReport) string) {
		fmt.Fprintf(out, "%-14s", name)
		for i := range report.Modes {
			fmt.Fprintf(out, "%10s", cell(&report.Modes[i]))
		}
		fmt.Fprintln(out)
	}
	heading := fmt.Sprint(report.Queries, " queries")
	if report.Queries == 1 {
		heading = "1 query"
	}
	row(heading, func(m *eval.ModeReport) string { return string(m.Mode) })
	for i, figure := range new(eval.Metrics).Figures() {
		row(figure.Name, func(m *eval.ModeReport) string { return m.Figures()[i].String() })
	}
	row("latency p50", func(m *eval.ModeReport) string { return fmt.Sprintf("%.1f ms", m.MedianMillis) })
	row("latency p95", func(m *eval.ModeReport) string { return fmt.Sprintf("%.1f ms", m.P95Millis) })
}
