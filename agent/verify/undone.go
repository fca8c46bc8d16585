package verify

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// attempt is a call by which the model tried to change something.
type attempt struct {
	reply  int // the entry that made it
	edit   bool
	path   string // of an edit
	status tools.Status
}

// attempts lists a task's edits, and those of its other calls that ran with an effect or were denied one.
func attempts(task session.History) (list []attempt) {
	var reply session.Entry
	acted := ""
	for _, e := range task {
		switch e.Kind {
		case session.Reply:
			reply = e
		case session.Action:
			acted = e.CallID
		case session.Result:
			a := attempt{reply: reply.ID, edit: e.Tool == "edit" || e.Tool == "write", status: tools.Status(e.Status)}
			command := e.Tool == "bash" || strings.HasPrefix(e.Tool, "mcp")
			if a.edit && a.status != tools.Interrupted || command && (a.status == tools.Denied || acted == e.CallID) {
				a.path = pathOf(reply, e.CallID)
				list = append(list, a)
			}
		}
	}
	return list
}

func pathOf(reply session.Entry, callID string) string {
	var arguments struct{ Path string }
	for _, call := range reply.Reply.Calls {
		if call.ID == callID {
			_ = json.Unmarshal([]byte(call.Arguments), &arguments) // a malformed call names no file
		}
	}
	return filepath.ToSlash(filepath.Clean(arguments.Path))
}

// leftUndone stops a task whose model has answered after an attempt that came to nothing, whatever the answer claims.
func (t *Tests) leftUndone() error {
	task, changed := t.task(), t.Changes.Paths()
	tried := attempts(task)
	if len(tried) == 0 || task[0].TaskTerms().ReadOnly {
		return nil
	}
	last := tried[len(tried)-1]
	unedited := len(changed) == 0 && !slices.ContainsFunc(tried, func(a attempt) bool { return a.edit && a.status == tools.OK })
	for _, a := range slices.Backward(tried) {
		mended := slices.ContainsFunc(changed, func(file string) bool { return strings.HasSuffix("/"+a.path, "/"+file) })
		switch {
		case !a.edit || a.status == tools.OK:
		case unedited && a.status == tools.Denied:
			return event.Refused.Errorf("nothing was changed, as every edit was refused")
		case unedited:
			return event.Incomplete.Errorf("nothing was changed, as every edit failed")
		case a.reply != last.reply:
		case a.status == tools.Denied:
			return event.Refused.Errorf("the model stopped after its edit of %s was refused", a.path)
		case !mended:
			return event.Incomplete.Errorf("the model stopped after its edit of %s failed", a.path)
		}
	}
	// A refused command is taken for one more look, if the change has passed its tests or the work is only to look.
	looked := slices.ContainsFunc(task, func(e session.Entry) bool { return e.Kind == session.Result && e.Status == string(tools.OK) })
	dispensable := len(changed) > 0 && t.last.Status == event.TestPassed || looked && len(changed) == 0 && t.Mode() == approve.Plan
	if last.status == tools.Denied && !dispensable {
		return event.Refused.Errorf("the model stopped after a command was refused")
	}
	return nil
}
