package web

import (
	"encoding/json"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
)

func (r record) view() object {
	view := viewEvent(r.event)
	if view["seq"] = r.seq; r.round > 0 {
		view["round"] = r.round
	}
	if !r.time.IsZero() {
		view["time"] = r.time
	}
	return view
}

// viewEvent is an event's own JSON, with its type and with HTML for its Markdown, code and diffs.
func viewEvent(ev event.Event) object {
	if nested, ok := ev.(event.Nested); ok {
		return object{"type": ev.Type(), "subagent": nested.Subagent, "event": viewEvent(nested.Event)}
	}
	var fields map[string]json.RawMessage
	data, err := encode(ev)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		return viewEvent(event.Notice{Text: "an event of type " + ev.Type() + " cannot be shown: " + err.Error()})
	}
	view := object{}
	for name, value := range fields {
		view[name] = value
	}
	view["type"] = ev.Type()
	if remarks := chat.Remarks(ev); remarks != nil {
		view["remarks"] = remarks
	}
	render := func(name string, as func(string) string, text string) {
		if text != "" {
			view[name] = as(text)
		}
	}
	switch e := ev.(type) {
	case event.Text:
		render("html", markup.HTML, e.Text)
	case event.ToolCall:
		render("diff_html", markup.DiffHTML, e.Diff)
	case event.ToolResult:
		if extent := tools.Extent(e.Name, e.Outcome()); extent != "" && e.Status == tools.OK {
			view["extent"] = extent
		}
	case plan.Report:
		view["html"] = viewPlan(e).HTML
	case command.Question:
		if e.Approval != nil {
			render("diff_html", markup.DiffHTML, e.Approval.Diff)
		}
	case command.Output:
		render("html", markup.HTML, e.Markdown)
		render("diff_html", markup.DiffHTML, e.Diff)
		if len(e.Results) > 0 {
			var code []string
			for _, result := range e.Results {
				code = append(code, markup.CodeHTML(result.Text, result.Path, result.StartLine))
			}
			view["results_html"] = code
		}
	}
	return view
}
