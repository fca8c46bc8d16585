// Package debug has the debugger's two parts: it holds a task before each request, and it turns a request
// that the user has edited into a branch of the journal.
//
// Its names may change in any release.
package debug

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// MarkEdited marks a request for approval if its conversation, h, follows an edited request.
// The model may then have been told anything, so nothing runs without asking.
func MarkEdited(request *approve.Request, h session.History) { request.Edited = h.SinceEdit() != nil }

// ErrBadEdit is matched by the error for an edited request that cannot be sent.
var ErrBadEdit = errors.New("the edited request cannot be sent")

// maxEdited is how many messages an edit may change or add.
const maxEdited = 1000

// EditedRequest is a request as the user wants it.
type EditedRequest struct {
	Through  int             `json:"through"` // the last entry that the original was made of
	System   *string         `json:"system,omitempty"`
	Messages []EditedMessage `json:"messages"` // all of them; the originals keep their order
}

// EditedMessage is one of the original's [session.Slot]s, with any other Text or Calls, or without an Index a new one.
type EditedMessage struct {
	Index  *int        `json:"index,omitempty"`
	Role   llm.Role    `json:"role,omitempty"`
	Text   *string     `json:"text,omitempty"`
	Calls  *[]llm.Call `json:"calls,omitempty"`
	CallID string      `json:"call_id,omitempty"`
}

// Compile gives what has to be journalled for the next request of a new branch to be the edited one.
func (request EditedRequest) Compile(tree session.Tree, window budget.Window) (edit session.Edit, err error) {
	if err := tree.Check(request.Through); err != nil {
		return edit, fmt.Errorf("%w: %w", ErrBadEdit, err)
	}
	h := tree.At(request.Through)
	if edit.Changes, err = changesTo(h, request.Messages); err != nil {
		return edit, fmt.Errorf("%w: %w", ErrBadEdit, err)
	}
	if request.System != nil && *request.System != h.Header().System {
		edit.System = request.System
	}
	switch size := session.RequestTokens(h.With(edit).Request()); {
	case !h.Unfinished():
		return edit, fmt.Errorf("%w: no task is under way at entry %d. Pick one of a task's requests, or send a message", ErrBadEdit, request.Through)
	case size > window.Request():
		return edit, fmt.Errorf("%w: it has about %d tokens, and a window of %d leaves room for %d. Shorten or remove messages", ErrBadEdit, size, window, window.Request())
	}
	return edit, nil
}

// changesTo finds what has to be journalled for h's next request to have the wanted messages.
func changesTo(h session.History, wanted []EditedMessage) (changes []session.Change, err error) {
	slots, next, written := h.Slots(), 0, 0
	removeUpTo := func(end int) {
		for ; next < end; next++ {
			changes = append(changes, session.Change{At: slots[next].At, Part: slots[next].Part})
		}
	}
	free := 1 // the first position at which a message can be added
	if digest := h.Summary().Digest; digest != nil {
		free = h.Position(digest.Through) + 1
	}
	summarised := func(s session.Slot) bool { return s.Part != "" || s.At < free }
	var pairs pairing
	place, within := free, 0
	for i, w := range wanted {
		m, changed := llm.Message{}, true
		switch {
		case w.Index == nil:
			m, err = w.over(llm.Message{Role: w.Role, CallID: w.CallID, Tool: pairs.tool(w.CallID)})
			changes, within = append(changes, session.Change{At: place, Add: true, Message: &m}), i+1
		case *w.Index < 0 || *w.Index >= len(slots):
			err = fmt.Errorf("has the index %d, and the request has 0 to %d", *w.Index, len(slots)-1)
		case *w.Index < next:
			err = errors.New("is out of order or comes twice. Remove it, and add its text where you want it")
		case within > 0 && summarised(slots[*w.Index]):
			return nil, fmt.Errorf("message %d is added ahead of the summary's end. Add it after that, or edit the summary", within)
		default:
			removeUpTo(*w.Index)
			slot := slots[next]
			if next++; !summarised(slot) {
				place = slot.At + 1
			}
			if m, changed = slot.Message, w.alters(slot.Message); changed {
				m, err = w.replace(slot)
				changes = append(changes, session.Change{At: slot.At, Part: slot.Part, Message: &m})
			}
		}
		if err := cmp.Or(err, pairs.take(m)); err != nil {
			return nil, fmt.Errorf("message %d %w", i+1, err)
		}
		if changed {
			if written++; written > maxEdited {
				return nil, fmt.Errorf("it changes or adds more than the limit of %d messages", maxEdited)
			}
		}
	}
	removeUpTo(len(slots))
	return changes, pairs.end()
}

func (w EditedMessage) alters(m llm.Message) bool {
	same := func(a, b llm.Call) bool { return a.ID == b.ID && a.Name == b.Name && a.Arguments == b.Arguments }
	return w.Text != nil && *w.Text != m.Text || w.Calls != nil && !slices.EqualFunc(*w.Calls, m.Calls, same) || w.Role != "" && w.Role != m.Role
}

func (w EditedMessage) replace(slot session.Slot) (llm.Message, error) {
	m, err := w.over(slot.Message)
	switch {
	case w.Role != "" && w.Role != m.Role:
		err = errors.New("cannot change its role. Remove it, and add another")
	case slot.Entry.Kind == session.Recalled: // a copy would outlast their being forgotten
		err = errors.New("holds facts from memory, which can only be kept or removed. Add a message of your own instead")
	case slot.Part != "" && len(m.Calls) > 0:
		err = errors.New("is a summary, which cannot call tools")
	}
	return m, err
}

// over is base with what w changes, and without reasoning and signatures.
func (w EditedMessage) over(base llm.Message) (llm.Message, error) {
	m := llm.Message{Role: base.Role, Text: *cmp.Or(w.Text, &base.Text), CallID: base.CallID, Tool: base.Tool}
	for _, call := range *cmp.Or(w.Calls, &base.Calls) {
		var arguments map[string]json.RawMessage
		switch {
		case call.ID == "" || call.Name == "" || slices.ContainsFunc(m.Calls, func(c llm.Call) bool { return c.ID == call.ID }):
			return m, errors.New("has a call without a name, or without an id of its own")
		case !slices.ContainsFunc(base.Calls, func(c llm.Call) bool { return c.Arguments == call.Arguments }) &&
			(json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil):
			return m, fmt.Errorf("has a call of %.40q whose arguments are no JSON object", call.Name)
		}
		m.Calls = append(m.Calls, llm.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	switch {
	case m.Role != llm.User && m.Role != llm.Assistant && m.Role != llm.ToolResult:
		return m, fmt.Errorf("has the role %.40q. Use user, assistant or tool", m.Role)
	case m.Role != llm.Assistant && m.Calls != nil:
		return m, errors.New("has calls, which only the assistant can make")
	case strings.TrimSpace(m.Text) == "" && m.Calls == nil:
		return m, errors.New("is empty. Write something, or remove it")
	}
	return m, nil
}

// pairing follows a conversation, and finds what providers would refuse.
type pairing struct {
	open []llm.Call // those that have no result yet
	last llm.Role
}

func (p *pairing) tool(callID string) string {
	if at := slices.IndexFunc(p.open, func(call llm.Call) bool { return call.ID == callID }); at >= 0 {
		return p.open[at].Name
	}
	return ""
}

func (p *pairing) take(m llm.Message) error {
	switch at := slices.IndexFunc(p.open, func(call llm.Call) bool { return call.ID == m.CallID }); {
	case m.Role == llm.ToolResult && at < 0:
		return fmt.Errorf("is a result whose call, %.40q, is not just before it. Keep both, or remove both", m.CallID)
	case m.Role == llm.ToolResult:
		p.open = slices.Delete(p.open, at, at+1)
	case len(p.open) > 0:
		return fmt.Errorf("comes where the result of the %.40s call %.40q belongs. Keep a call with its result, or remove both", p.open[0].Name, p.open[0].ID)
	case p.last == "" && m.Role != llm.User:
		return errors.New("is the first, so it has to be the user's")
	default:
		p.open = slices.Clone(m.Calls)
	}
	p.last = m.Role
	return nil
}

func (p *pairing) end() error {
	switch {
	case p.last == "":
		return errors.New("it has no messages. Keep or add one of the user's")
	case len(p.open) > 0:
		return fmt.Errorf("the %.40s call %.40q has no result. Keep a call with its result, or remove both", p.open[0].Name, p.open[0].ID)
	case p.last == llm.Assistant:
		return errors.New("it ends with the assistant's words, which leaves nothing to answer. Add a message of the user's")
	}
	return nil
}
