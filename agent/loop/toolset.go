package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Safety says what may happen without asking, and which tools there are.
type Safety struct {
	Mode    Mode
	Tools   []string // the only ones to offer; all if empty
	Exclude []string
	NoTools bool
}

// Check reports a name that is no tool's.
func (s Safety) Check() error {
	known := tools.AllNames()
	for _, name := range slices.Concat(s.Tools, s.Exclude) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no tool %q: the tools are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// Offers reports whether the model gets the tool of that name.
func (s Safety) Offers(name string) bool {
	return !s.NoTools && !slices.Contains(s.Exclude, name) && (len(s.Tools) == 0 || slices.Contains(s.Tools, name))
}

func (a *Agent) allowedTools() ([]tools.Tool, error) {
	safety := a.config.Safety
	all := slices.Concat(a.config.Workspace.Tools(), a.config.MoreTools)
	for i, tool := range all {
		if tool.Name == "read" {
			all[i] = a.withStored(tool)
		}
	}
	if len(a.config.Subagents) > 0 {
		all = append(all, a.subagentTool())
	}
	return slices.DeleteFunc(all, func(tool tools.Tool) bool {
		return !safety.Offers(cmp.Or(tool.Family, tool.Name)) || tool.Name == "search" && a.config.NoRetrieval
	}), safety.Check()
}

// tool finds one of the conversation's or the task's, or else gives the zero Tool.
func (r *run) tool(name string) tools.Tool {
	for _, tool := range slices.Concat(r.tools, r.task.Tools) {
		if tool.Name == name {
			return tool
		}
	}
	return tools.Tool{}
}

// scope is what a tool is told of the conversation.
func (r *run) scope(tokens int) tools.Scope {
	history := r.journal.History()
	sighted := func(path string) tools.Sighting { return tools.Sighting(r.journal.History().Sighting(path)) }
	return tools.Scope{Tokens: tokens, Seen: history.Seen(), Sighted: sighted, Vision: r.config.Model.Vision}
}

// showing adds to e what output shows. In the journal that outlasts the process, and follows a rewind.
func showing(e session.Entry, output tools.Output) session.Entry {
	for _, span := range output.Shown {
		lines := session.NewLines(span.Path, span.StartLine, span.Text)
		lines.Symbol = span.Symbol
		e.Shown = append(e.Shown, lines)
	}
	for _, sighting := range output.Sighted {
		e.Sighted = append(e.Sighted, session.Sighting(sighting))
	}
	for _, image := range output.Images {
		e.Images = append(e.Images, llm.Image(image))
	}
	return e
}
