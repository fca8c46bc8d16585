// Package transcript retells a saved conversation for people to read. It lists the journal's entries, with their text
// as the model got it. Many of them have no event, so it does not read the conversation through package view.
package transcript

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Transcript is one conversation of a session. Its text is as it was saved, so a front end must escape it.
type Transcript struct {
	ID      string    `json:"id"`
	Root    string    `json:"root"`
	Title   string    `json:"title"`
	Model   string    `json:"model"` // the first
	Started time.Time `json:"started"`
	Usage   llm.Usage `json:"usage"`
	Items   []Item    `json:"items"`
}

// Role says whose an Item is.
type Role string

// The roles.
const (
	User  Role = "user"
	Model Role = "model"
	Tool  Role = "tool" // a call, with its result
	Lode  Role = "lode"
)

// Item is one thing that was said or done.
type Item struct {
	Entry  int          `json:"entry"`
	Time   time.Time    `json:"time"`
	Kind   session.Kind `json:"kind"`
	Role   Role         `json:"role"`
	Label  string       `json:"label"`
	Status string       `json:"status,omitempty"`
	Text   string       `json:"text,omitempty"`
	Diff   string       `json:"diff,omitempty"`
	Detail string       `json:"detail,omitempty"` // bulk, for those who ask: reasoning, retrieved code, attached files
	Images []llm.Image  `json:"images,omitempty"`

	Subagent string `json:"subagent,omitempty"` // the session id of the one that it is about
}

// Of retells h.
func Of(h session.History) Transcript {
	first := h[0].Header
	t := Transcript{ID: first.Session, Root: first.Root, Model: first.Model, Started: h[0].Time, Items: []Item{}}
	last, _ := h.Awaited() // a deferred approval, or an action that has no result
	open := map[int]bool{last.ID: true}
	for _, e := range h.Waiting() {
		open[e.ID] = true
	}
	for i, e := range h {
		if e.Reply != nil {
			t.Usage.Add(e.Reply.Usage)
		}
		if e.Kind == session.Task && t.Title == "" {
			t.Title = e.Headline()
		}
		if e.Kind == session.Done {
			t.markStopped(event.StoppedReply(h[:i], e))
		}
		item := itemOf(t.ID, h[:i], e, open[e.ID])
		if item.Label == "" {
			continue
		}
		item.Entry, item.Time, item.Kind, item.Role = e.ID, e.Time, e.Kind, cmp.Or(item.Role, Lode)
		if e.Revised != 0 {
			item.Label += " (edited)"
		}
		t.Items = append(t.Items, item)
	}
	return t
}

func (t *Transcript) markStopped(reply int) {
	if at := slices.IndexFunc(t.Items, func(item Item) bool { return item.Entry == reply }); at >= 0 {
		t.Items[at].Status = "stopped"
	}
}

// itemOf has no Label if e is not worth telling by itself. open says that e still waits at the end of the journal.
func itemOf(id string, before session.History, e session.Entry, open bool) Item {
	if e.Subagent != "" {
		return ofSubagent(id, e)
	}
	switch e.Kind {
	case session.Start, session.Setup, session.Withdrawn, session.Removed:
	case session.Task, session.Steer:
		return message(e)
	case session.Reply:
		return reply(before, e)
	case session.Action:
		if open {
			return call(before, e, e, "no result yet")
		}
	case session.Deferred:
		if open {
			return call(before, e, e, "awaits approval")
		}
	case session.Result:
		item := call(before, e, openAction(before), e.Status)
		item.Text, item.Images = e.Text, e.Images
		return item
	case session.Test:
		item := Item{Role: Tool, Label: "test", Status: e.Status, Text: e.Text}
		if action := openAction(before); action.CallID == "" {
			item.Label = strings.TrimSpace("test " + action.Text)
		}
		return item
	case session.Queued:
		if open {
			return Item{Role: User, Label: "you", Status: "waiting", Text: session.WithFiles(e.Text, e.Files), Images: e.Images}
		}
	case session.Switch:
		return Item{Label: changes(before.Header().Choice, e.Header.Choice)}
	default:
		return remark(e)
	}
	return Item{}
}

// openAction is the agent's last action, or the zero Entry if that has its result.
func openAction(h session.History) session.Entry {
	for _, e := range slices.Backward(h) {
		if e.Kind == session.Result || e.Kind == session.Test {
			break
		} else if e.Kind == session.Action && e.Subagent == "" {
			return e
		}
	}
	return session.Entry{}
}

func reply(before session.History, e session.Entry) Item {
	r := e.Reply
	if strings.TrimSpace(r.Text+r.Reasoning) == "" {
		return Item{}
	}
	item := Item{Role: Model, Label: r.Model, Status: e.Status, Text: strings.TrimSpace(r.Text), Detail: r.Reasoning}
	if item.Label == "" {
		item.Label = before.Header().Model
	}
	return item
}

func message(e session.Entry) Item {
	item := Item{Role: User, Label: "you", Text: e.Text, Images: e.Images, Detail: strings.TrimSpace(strings.TrimPrefix(e.UserText(), e.Text))}
	if e.Kind == session.Steer {
		item.Label = "you, steering"
	} else if e.Text == "" {
		item.Role, item.Label = Lode, "task: "+e.Headline()
	}
	return item
}

// call describes the call that e is about. action has its diff or command, if it came so far.
func call(before session.History, e, action session.Entry, status string) Item {
	item := Item{Role: Tool, Label: "test " + action.Text, Status: status}
	calls := cmp.Or(before.Last(session.Reply).Reply, &llm.Reply{}).Calls
	if at := slices.IndexFunc(calls, func(call llm.Call) bool { return call.ID == e.CallID }); at >= 0 {
		item.Label = strings.TrimSpace(e.Tool + " " + session.Subject(calls[at]))
	} else if e.Tool != "" {
		item.Label = e.Tool
	}
	if action.CallID == e.CallID && strings.HasPrefix(action.Text, "--- ") {
		item.Diff = action.Text
	}
	return item
}

// remark tells what lode itself did.
func remark(e session.Entry) Item {
	switch e.Kind {
	case session.Context:
		var paths []string
		for _, shown := range e.Shown {
			if !slices.Contains(paths, shown.Path) {
				paths = append(paths, shown.Path)
			}
		}
		return Item{Label: "retrieved " + cmp.Or(strings.Join(paths, ", "), "no new code"), Detail: e.Text}
	case session.Recalled: // without its Text, which may have been forgotten since
		return Item{Label: fmt.Sprintf("recalled from memory (%d)", len(e.Facts))}
	case session.Agreed:
		return Item{Label: "approved plan", Text: e.Text}
	case session.Aside:
		return Item{Label: "asked the model aside: " + string(e.Step)}
	case session.Undone:
		return Item{Label: e.UndoVerb() + " a task", Text: e.Text}
	case session.Snip:
		return Item{Label: fmt.Sprintf("shortened old entries in later requests (%d)", len(e.Snipped))}
	case session.Summary:
		if e.Digest != nil && e.Digest.Frame != nil {
			return Item{Label: fmt.Sprintf("a summary stands for the entries up to %d", e.Digest.Through), Detail: e.Digest.Frame.Notes}
		} else if e.Status != session.SummaryRejected {
			return Item{}
		}
		return Item{Label: "summary rejected", Text: e.Text}
	case session.Branch:
		if e.Edit != nil {
			return Item{Label: fmt.Sprintf("edited the request made of the entries up to %d", e.Parent)}
		}
		return Item{Label: fmt.Sprintf("went back to entry %d", e.Parent)}
	case session.Done:
		item := Item{Label: "ended", Status: e.Status, Text: e.Text}
		if len(e.Changed) > 0 {
			item.Text = strings.TrimSpace(e.Text + "\nchanged " + strings.Join(e.Changed, ", "))
		}
		return item
	}
	return Item{Label: string(e.Kind), Detail: e.Text}
}

func changes(was, is session.Choice) string {
	var parts, settings []string
	if was.Model != is.Model {
		parts = append(parts, "model "+is.Model)
	}
	if was.Thinking != is.Thinking {
		parts = append(parts, "thinking "+cmp.Or(is.Thinking, "at the default level"))
	}
	if was.Window != is.Window {
		parts = append(parts, fmt.Sprint("window ", is.Window))
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(was.Settings)), slices.Collect(maps.Keys(is.Settings))) {
		if was.Settings[name] != is.Settings[name] {
			settings = append(settings, name)
		}
	}
	if len(parts) == 0 {
		slices.Sort(settings)
		return "changed settings: " + strings.Join(slices.Compact(settings), ", ")
	}
	return "switched to " + strings.Join(parts, ", ")
}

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
