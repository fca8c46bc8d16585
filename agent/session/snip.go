package session

import (
	"encoding/json"
	"slices"

	"github.com/lode/lode/agent/llm"
)

// Snipped stands in a request for an entry that was left out.
const Snipped = "[Removed to make room. Use a tool if you need it again.]"

// longArgument is the size in bytes above which a snip leaves an argument out.
const longArgument = 200

// Snip is e as requests have it after a snip. A reply keeps its words and its
// calls, and loses its reasoning and long arguments.
func (e Entry) Snip() Entry {
	if e.Kind == Recalled { // it vanishes
		e.Text, e.Facts = "", nil
		return e
	}
	if e.Kind != Reply {
		e.Text, e.Shown, e.Images = Snipped, nil, nil
		return e
	}
	reply := *e.Reply
	reply.Reasoning, reply.Echo, reply.Calls = "", nil, slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		reply.Calls[i] = llm.Call{ID: call.ID, Name: call.Name, Arguments: shortArguments(call.Arguments)}
	}
	e.Reply = &reply
	return e
}

func shortArguments(arguments string) string {
	if len(arguments) <= longArgument {
		return arguments
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return "{}"
	}
	for name, value := range fields {
		if len(value) > longArgument {
			fields[name] = json.RawMessage(`"[Sent in full; removed since to make room.]"`)
		}
	}
	short, _ := json.Marshal(fields) // they were JSON a moment ago
	return string(short)
}
