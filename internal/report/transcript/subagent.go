package transcript

import (
	"strings"

	"github.com/lode/lode/agent/session"
)

// ofSubagent tells what a parent's journal has of one of its subagents.
func ofSubagent(parent string, e session.Entry) Item {
	id := session.SubagentID(parent, e.Subagent)
	item := Item{Subagent: id, Label: "subagent " + id}
	switch {
	case e.Kind == session.Aside: // it counts in the usage
		return Item{}
	case e.Kind == session.Action && strings.HasPrefix(e.Text, "--- "):
		_, rest, _ := strings.Cut(e.Text, "\n+++ b/")
		path, _, _ := strings.Cut(rest, "\n")
		item.Label, item.Diff = item.Label+": "+e.Tool+" "+path, e.Text
	case e.Kind == session.Action:
		item.Label += ": " + e.Tool + " " + e.Text
	case e.Status == "":
		item.Label, item.Text = item.Label+" started as "+e.Role, e.Text
	default:
		item.Label, item.Status, item.Text = item.Label+" ended", e.Status, e.Text
	}
	return item
}
