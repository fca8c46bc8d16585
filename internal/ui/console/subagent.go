package console

import (
	"cmp"
	"fmt"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/tools"
)

func subagentMark(style term.Style, id string) string {
	return style.Dim("  ["+term.CleanLine(id)+"]") + " "
}

// subagent shows how one has ended. Its start is the call of the task tool.
func (p *Printer) subagent(e event.Subagent) {
	if e.State != event.SubagentEnded {
		return
	}
	ending := "finished"
	if e.Status != event.Completed {
		ending = "stopped, as " + e.Reason
	}
	p.nestedLine(e.ID, p.style.Dim(term.CleanLine(fmt.Sprintf("%s %s: %s", e.Kind, ending, tokensUsed(e.Usage, e.Turns, 0, 0)))))
}

// nested shows what a subagent does, but not what it says: that is for its parent.
func (p *Printer) nested(n event.Nested) {
	switch e := n.Event.(type) {
	case event.Retrieved:
		p.nestedLine(n.Subagent, p.style.Dim(term.CleanLine(p.retrieved(e))))
	case event.Notice:
		p.nestedLine(n.Subagent, p.style.Dim(term.CleanLine(e.Text)))
	case event.ToolCall:
		p.nestedLine(n.Subagent, stepLine(p.style, e.Name, cmp.Or(e.Subject, pathIn(e.Arguments))))
		fmt.Fprint(p.progress, colourDiff(p.style, e.Diff))
	case event.Decided:
		if !e.Allowed && e.Effect == tools.Changes {
			p.refused++
		}
	case event.ToolResult:
		if e.Status == tools.Denied {
			reason := e.Refusal.Reason
			if e.Refusal.ByUser {
				reason = "you declined"
			}
			p.nestedLine(n.Subagent, p.style.Yellow(term.CleanLine("refused: "+cause(reason))))
		} else if e.Status != tools.OK {
			p.nestedLine(n.Subagent, p.style.Red(term.CleanLine(e.Name+": "+string(e.Status))))
		}
	}
}

// nestedLine breaks a line that the parent is in the middle of, and lets it go on below.
func (p *Printer) nestedLine(id, text string) {
	if p.spoken {
		p.endSpeech()
	}
	fmt.Fprintln(p.progress, subagentMark(p.style, id)+text)
}
