package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Request rebuilds the one that the given entry is the reply to.
func (j Journal) Request(entry int) (Request, error) {
	if err := j.Tree.Check(entry); err != nil {
		return Request{}, err
	}
	e := j.Tree[entry-1]
	if e.Kind == session.Aside && e.Request != nil {
		return j.aside(e), nil
	}
	if e.Kind != session.Reply {
		return Request{}, fmt.Errorf("%w: entry %d is no round's reply, but of the kind %.40q", session.ErrNoEntry, entry, e.Kind)
	}
	h := j.Tree.At(through(e))
	r := j.describe(h)
	r.Entry, r.Usage, r.Wire = entry, e.Reply.Usage, rebuild(e.Reply.Wire, h.Request())
	r.Reply = new(messageOf(len(r.Messages), session.Slot{Entry: e, Message: e.Reply.Message}))
	if r.Previous != 0 && j.Tree[r.Previous-1].Reply.Model != e.Reply.Model && !slices.Contains(r.Change.Causes, "model") {
		r.Change.Causes = append(r.Change.Causes, "model") // by a fallback
	}
	return r, nil
}

// aside describes a request that the journal stores whole, as a conversation of its own.
func (j Journal) aside(e session.Entry) Request {
	start := j.Tree[0]
	start.Header = &session.Header{Choice: j.Tree.At(e.ID).Header().Choice, System: e.Request.System}
	h := session.History{start}
	for _, m := range e.Request.Messages {
		h = append(h, session.Entry{ID: start.ID, Kind: session.Note, Text: m.Text})
	}
	r := j.describe(h)
	for i := range r.Messages {
		r.Messages[i].Entry = e.ID
	}
	r.Entry, r.Through, r.Usage, r.Wire = e.ID, e.Parent, e.Reply.Usage, rebuild(e.Reply.Wire, *e.Request)
	r.Reply = new(messageOf(len(r.Messages), session.Slot{Entry: e, Message: e.Reply.Message}))
	return r
}

// Next is the request that would follow the given entry, or for 0 the present branch.
func (j Journal) Next(at int) (Request, error) {
	at, err := j.end(at)
	if err != nil {
		return Request{}, err
	}
	r := j.describe(j.Tree.At(at))
	r.Wire = Wire{Check: "unsent", Note: "This request has not been sent. Your messages may join it first, and lode may make room."}
	return r, nil
}

// through is the last entry that reply's request was made of.
func through(reply session.Entry) int {
	if reply.Through < 1 || reply.Through > reply.Parent {
		return reply.Parent
	}
	return reply.Through
}

func rebuild(sent *llm.Wire, request llm.Request) Wire {
	if sent == nil {
		return Wire{Check: "unrecorded", Note: "No hash was stored for this request, so its bytes cannot be rebuilt or checked. " +
			"The messages are those of the journal."}
	}
	w := Wire{Check: "differs", Format: sent.Format, Address: sent.Address, Model: sent.Name, SHA256: sent.SHA256, Bytes: sent.Bytes}
	body, err := sent.Body(request)
	w.Body = string(body)
	switch {
	case err != nil:
		w.Note = "The body cannot be rebuilt: " + err.Error() + "."
	case sent.Matches(body):
		w.Check, w.Note = "exact", "These are the bytes that were sent: they have the stored hash."
	default:
		w.Note = fmt.Sprintf("These %d bytes are not the %d that were sent: their hash differs. "+
			"This release encodes the request in another way, or the journal was altered.", len(body), sent.Bytes)
	}
	return w
}

func (j Journal) describe(h session.History) Request {
	header, fill, slots := h.Header(), h.Fill(), h.Slots()
	r := Request{
		Through: h[len(h)-1].ID, Window: header.Window, Tokens: fill.Total(), Parts: fill, System: header.System, SystemTokens: fill.System,
		Tools: []Tool{}, Messages: messagesOf(slots), Retrieved: []Retrieval{},
		Snipped: slices.DeleteFunc(stored(h), func(s Stored) bool { return s.Covered }),
		Change:  Change{Kind: "first", Causes: []string{}, Removed: []Message{}, Tokens: fill.Total()},
	}
	for _, tool := range header.Tools {
		r.Tools = append(r.Tools, Tool{tool, session.RequestTokens(llm.Request{Tools: []llm.Tool{tool}})})
	}
	path := j.Tree.Path(r.Through)
	if previous := path.Last(session.Reply); previous.ID != 0 {
		_, since := path.Split(through(previous))
		r.Previous = previous.ID
		r.compare(slots, j.Tree.At(through(previous)), h, since)
	} else if edited := path.SinceEdit(); edited != nil {
		r.compare(slots, j.Tree.At(edited[0].Parent), h, edited)
	}
	var before session.History
	for i, slot := range slots {
		if e := slot.Entry; (r.Previous == 0 || r.Messages[i].Since == "new") && (e.Kind == session.Context || e.Tool == "search") {
			r.Retrieved = append(r.Retrieved, retrieval(before, e))
		}
		before = append(before, slot.Entry)
	}
	return r
}

func retrieval(before session.History, e session.Entry) Retrieval {
	r := Retrieval{Entry: e.ID, Places: []event.Place{}, Tokens: e.Tokens()}
	if call, found := callOf(before, e); found {
		r.Query = session.Subject(call)
	}
	for _, lines := range e.Shown {
		r.Places = append(r.Places, event.Place{Path: lines.Path, StartLine: lines.First, EndLine: lines.Last()})
	}
	return r
}

func messagesOf(slots []session.Slot) []Message {
	messages := make([]Message, len(slots))
	for i, slot := range slots {
		messages[i] = messageOf(i, slot)
		messages[i].Joined = i > 0 && slot.Message.Role == llm.User && slots[i-1].Message.Role == llm.User
	}
	return messages
}

func messageOf(index int, slot session.Slot) Message {
	from := slot.Message
	m := Message{
		Index: index, Entry: slot.Entry.ID, Kind: slot.Entry.Kind, Role: cmp.Or(from.Role, llm.Assistant), Text: from.Text, Reasoning: from.Reasoning,
		Signed: from.Echo != nil, CallID: from.CallID, Tool: from.Tool, Images: len(from.Images), Tokens: session.MessageTokens(from),
		Bytes: len(from.Text) + len(from.Reasoning), Snipped: slot.Snipped, Edited: slot.Entry.Revised != 0, Since: "new",
	}
	if slot.Part != "" {
		m.Kind = session.Summary
	}
	for _, call := range from.Calls {
		m.Signed, m.Bytes, call.Echo = m.Signed || call.Echo != nil, m.Bytes+len(call.Arguments), nil
		m.Calls = append(m.Calls, call)
	}
	for _, image := range from.Images {
		m.Bytes += len(image.Data)
	}
	return m
}

// identity finds a message again in another request.
type identity struct {
	entry int
	part  session.Part
	added string // the words of one that has no entry of its own
}

func identify(slot session.Slot) identity {
	id := identity{entry: slot.Entry.ID, part: slot.Part}
	if slot.Entry.Revised == session.Added {
		id.added = fmt.Sprint(slot.Message.Role, slot.Message.Text, slot.Message.Calls)
	}
	return id
}

// compare fills in how r, which is made of h, differs from the request made of before.
func (r *Request) compare(slots []session.Slot, before, h, since session.History) {
	old, c := before.Slots(), &r.Change
	unmatched := map[identity][]int{}
	for i, slot := range old {
		unmatched[identify(slot)] = append(unmatched[identify(slot)], i)
	}
	found := make([]bool, len(old))
	c.At = len(slots)
	for i, slot := range slots {
		m, id, at := &r.Messages[i], identify(slot), -1
		if len(unmatched[id]) > 0 {
			at, unmatched[id] = unmatched[id][0], unmatched[id][1:]
			found[at], m.Since = true, "same"
			if !reflect.DeepEqual(old[at].Message, slot.Message) {
				m.Since, m.Was = "rewritten", old[at].Message.Text
			}
		}
		if at != i || m.Since != "same" {
			c.At = min(c.At, i)
		}
	}
	for i, slot := range old {
		if !found[i] {
			c.Removed = append(c.Removed, messageOf(i, slot))
		}
	}
	was, is := before.Header(), h.Header()
	c.System, c.Tools = was.System != is.System, !reflect.DeepEqual(was.Tools, is.Tools)
	c.SystemDiff = udiff.Unified("system prompt", "system prompt", was.System+"\n", is.System+"\n")
	c.Tokens -= session.RequestTokens(before.Request())
	switch {
	case c.System || c.Tools || c.At < len(old):
		c.Kind = "rewritten"
	case len(slots) > len(old):
		c.Kind = "appended"
	default:
		c.Kind = "same"
	}
	note := func(cause string, holds bool) {
		if holds && !slices.Contains(c.Causes, cause) {
			c.Causes = append(c.Causes, cause)
		}
	}
	for _, e := range since {
		note("snip", e.Kind == session.Snip)
		note("summary", e.Digest != nil && e.Digest.Frame != nil)
		note("edit", e.Edit != nil)
		note("setup", e.Kind == session.Setup)
	}
	note("model", was.Model != is.Model || was.Thinking != is.Thinking)
}
