package web

import (
	"encoding/json"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
)

func (r record) view() object {
	shown := viewEvent(r.event)
	if shown["seq"] = r.seq; r.round > 0 {
		shown["round"] = r.round
	}
	if !r.time.IsZero() {
		shown["time"] = r.time
	}
	return shown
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
	shown := object{}
	for name, value := range fields {
		shown[name] = value
	}
	shown["type"] = ev.Type()
	if remarks := view.Remarks(ev); remarks != nil {
		shown["remarks"] = remarks
	}
	render := func(name string, as func(string) string, text string) {
		if text != "" {
			shown[name] = as(text)
		}
	}
	switch e := ev.(type) {
	case event.Text:
		render("html", markup.HTML, e.Text)
	case event.ToolCall:
		render("diff_html", markup.DiffHTML, e.Diff)
	case event.ToolResult:
		if extent := view.Extent(e); extent != "" {
			shown["extent"] = extent
		}
	case event.TestProgress:
		shown["stage"] = view.Stage(e)
	case plan.Report:
		shown["html"] = viewPlan(e).HTML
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
			shown["results_html"] = code
		}
	}
	return shown
}
