package console

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/view"
)

func question(style term.Style, q plan.Question) string {
	text := style.Bold(view.Clean(q.Text)) + "\n"
	for i, option := range q.Options {
		text += fmt.Sprintf("  %d) %s\n", i+1, term.CleanLine(option))
	}
	return text
}

func milestoneLine(style term.Style, m plan.Progress) string {
	state := string(m.State)
	if m.Reason != "" {
		state += ": " + term.CleanLine(m.Reason)
	}
	switch m.State {
	case plan.Done:
		state = style.Green(state)
	case plan.Stopped:
		state = style.Red(state)
	case plan.Unverified:
		state = style.Yellow(state)
	}
	return fmt.Sprintf("%s (%s)", term.CleanLine(m.Title), state)
}

// PlanStatus says where a plan stands: its open questions, and each milestone
// with its progress, or before a run with the check as lode has read it.
func PlanStatus(out io.Writer, r plan.Report) {
	style := term.NewStyle(out)
	fmt.Fprintf(out, "%s %s", style.Bold("Plan "+r.ID+":"), r.State)
	if r.Revision > 0 {
		fmt.Fprintf(out, ", revision %d of %d", r.Revision, len(r.Revisions))
	}
	fmt.Fprintln(out)
	switch p := view.PlanOf(r); {
	case r.State == plan.Waiting:
		for _, q := range r.Open() {
			fmt.Fprint(out, question(style, q))
		}
	case p.Begun:
		for _, m := range p.Milestones {
			fmt.Fprintf(out, "  %d. %s\n", m.Number, milestoneLine(style, m))
		}
	default:
		for _, m := range p.Milestones {
			fmt.Fprintf(out, "  %d. %s (%s)\n", m.Number, term.CleanLine(m.Title), term.CleanLine(view.Check(m)))
		}
	}
	if failing := r.Series.AlreadyFailing; len(failing) > 0 {
		fmt.Fprintln(out, style.Yellow(view.Names("Failing before the plan: ", failing)))
	}
}

// PlanList prints a table of plans.
func PlanList(out io.Writer, plans []plan.Plan) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tREVISIONS\tUPDATED\tTITLE")
	for _, p := range plans {
		state := string(p.State)
		if at := p.Current(); p.State == plan.Running || p.State == plan.Stopped {
			state += fmt.Sprintf(" at %d of %d", at.Number, at.Of)
		}
		title := term.CleanLine(textsize.Head(strings.Join(strings.Fields(p.Title()), " "), 80))
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", p.ID, state, len(p.Revisions), p.Updated.Local().Format(toTheMinute), title)
	}
	return table.Flush()
}
