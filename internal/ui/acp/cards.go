package acp

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
)

const maxTitle = 200

// card is what the host shows as a tool call, while it runs.
type card = sdk.SessionUpdateToolCall

// cardKey finds a card. The host gets other ids, since models use theirs again.
type cardKey struct {
	subagent string
	of       string // "call", "test", "retrieval" or "subagent"
	id       string
}

func (v *view) begin(key cardKey, c card) {
	v.finish(key, false)
	v.count++
	c.ToolCallId, c.Status = sdk.ToolCallId(fmt.Sprintf("%s-%d", v.prefix, v.count)), cmp.Or(c.Status, sdk.ToolCallStatusInProgress)
	if key.subagent != "" {
		c.Title = "subagent " + key.subagent + ": " + c.Title
	}
	c.Title, v.cards[key] = title(c.Title), &c
	v.post(sdk.SessionUpdate{ToolCall: &c})
}

func (v *view) change(key cardKey, changes ...sdk.ToolCallUpdateOpt) {
	if c := v.cards[key]; c != nil {
		v.send(sdk.UpdateToolCall(c.ToolCallId, changes...))
	}
}

func (v *view) finish(key cardKey, succeeded bool, changes ...sdk.ToolCallUpdateOpt) {
	status := sdk.ToolCallStatusFailed
	if succeeded {
		status = sdk.ToolCallStatusCompleted
	}
	v.change(key, append(changes, sdk.WithUpdateStatus(status))...)
	delete(v.cards, key)
}

// asking is the call that request is about, whole, as a host may show nothing else.
func (v *view) asking(request approve.Request) sdk.ToolCallUpdate {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := cardKey{request.Subagent, "call", request.CallID}
	if request.CallID == "" {
		key.of = "test"
	}
	if v.cards[key] == nil {
		v.begin(key, v.cardFor(event.ToolCall{Name: string(request.Effect), Subject: request.Subject, Effect: request.Effect, Diff: request.Diff}))
	}
	c := v.cards[key]
	call := sdk.ToolCallUpdate{ToolCallId: c.ToolCallId, Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind), Status: sdk.PatchSet(sdk.ToolCallStatusPending)}
	content := c.Content
	if request.Effect != tools.Changes { // the title may have only its start
		content = append(slices.Clip(content), verbatim(request.Subject)...)
	}
	if len(content) > 0 {
		call.Content = sdk.PatchSet(content)
	}
	if c.Locations != nil {
		call.Locations = sdk.PatchSet(c.Locations)
	}
	if c.RawInput != nil {
		call.RawInput = sdk.PatchSet(c.RawInput)
	}
	return call
}

func title(text string) string {
	if head := textsize.Head(text, maxTitle); len(head) < len(text) {
		text = head + "…"
	}
	return term.CleanLine(text)
}

func verbatim(text string) []sdk.ToolCallContent {
	if text == "" {
		return []sdk.ToolCallContent{}
	}
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(markup.Fenced(clean(text))))}
}
