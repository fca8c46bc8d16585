package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/transcript"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/view"
)

const toTheMinute = "2006-01-02 15:04"

// Sessions lists sessions, with their folders unless all are in the folder here.
func Sessions(out io.Writer, list []session.Overview, here string) {
	elsewhere := false
	for _, o := range list {
		elsewhere = elsewhere || o.Root != here && o.Root != ""
	}
	row := func(id, updated, status, folder, task string) []string {
		if elsewhere {
			return []string{id, updated, status, folder, task}
		}
		return []string{id, updated, status, task}
	}
	rows := [][]string{row("SESSION", "UPDATED", "STATUS", "FOLDER", "TASK")}
	for _, o := range list {
		rows = append(rows, row(o.ID, o.Updated.Local().Format(toTheMinute), o.Status, o.Root, cmp.Or(o.Problem, o.Title)))
	}
	printTasks(out, rows)
}

// Limbs shows the branches of a session, and stars the messages of its present conversation.
func Limbs(out io.Writer, limbs []session.Limb) {
	style := term.NewStyle(out)
	for i, limb := range limbs {
		heading := fmt.Sprintf("From entry %d to %d", max(limb.From, 1), limb.Last)
		if limb.From > 0 {
			heading = fmt.Sprintf("Branch from entry %d, ending at %d", limb.From, limb.Last)
		}
		if limb.Current {
			heading += " (current)"
		}
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, style.Bold(heading))
		if limb.Edit != "" {
			fmt.Fprintln(out, "  "+style.Dim(term.CleanLine(limb.Edit)))
		}
		for _, turn := range limb.Turns {
			mark := " "
			if turn.Held {
				mark = style.Green("*")
			}
			status := style.Dim("(" + term.CleanLine(cmp.Or(turn.Status, "steering")) + ")")
			fmt.Fprintf(out, "%s %4d  %s %s\n", mark, turn.Entry, term.CleanLine(turn.Title), status)
		}
	}
}

// Transcript shows a conversation under its entries' numbers. Unless full, it shortens results and leaves out details.
func Transcript(out io.Writer, t transcript.Transcript, full bool) {
	style := term.NewStyle(out)
	heading := fmt.Sprintf("session %s in %s, begun %s with %s", t.ID, t.Root, t.Started.Local().Format(toTheMinute), t.Model)
	fmt.Fprintln(out, style.Dim(term.CleanLine(heading)))
	plain := func(text string) string { return text }
	indent := func(text string, colour func(string) string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(out, "      "+colour(strings.TrimSuffix(line, "\n")))
		}
	}
	for _, item := range t.Items {
		label, text, labelColour, colour := term.CleanLine(item.Label), view.Clean(item.Text), style.Dim, style.Dim
		switch item.Role {
		case transcript.User:
			fmt.Fprintln(out)
			labelColour, colour = style.Bold, style.Bold
		case transcript.Model:
			labelColour, colour = style.Magenta, plain
		case transcript.Tool:
			label, labelColour = "> "+label, style.Cyan
			if !full {
				text = strings.Join(twoEnds(strings.TrimRight(text, "\n")), "\n")
			}
		}
		if item.Status != "" && item.Status != "ok" {
			label += " (" + term.CleanLine(item.Status) + ")"
		}
		if len(item.Images) > 0 {
			label += ", with " + counted(len(item.Images), "image", "images")
		}
		fmt.Fprintf(out, "%4d  %s\n", item.Entry, labelColour(label))
		indent(colourDiff(style, item.Diff), plain)
		indent(text, colour)
		if full {
			indent(view.Clean(item.Detail), style.Dim)
		}
	}
}

// Subagents lists those of a session.
func Subagents(out io.Writer, list []session.SubagentOverview) {
	rows := [][]string{{"SUBAGENT", "KIND", "STATUS", "REQUESTS", "TOKENS", "TASK"}}
	for _, o := range list {
		rows = append(rows, []string{o.ID, o.Kind, o.Status, amount.Grouped(o.Requests), amount.Grouped(o.Tokens), o.Title})
	}
	printTasks(out, rows)
}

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

// FactLine is a fact with its id and scope.
func FactLine(fact memory.Fact) string {
	line := fmt.Sprintf("%s  %-7s  %s", fact.ID, fact.Scope, fact.Text)
	if fact.Always {
		line += "  (every task)"
	}
	return term.CleanLine(line)
}
