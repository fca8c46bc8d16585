package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/tools"
)

const (
	maxTitle      = 200
	progressEvery = time.Second / 2
)

// card is what the host shows as a tool call, while it runs.
type card = sdk.SessionUpdateToolCall

// begin gives the card an id of its own, since models use the ids of their calls again.
func (p *painter) begin(key view.Key, c card) {
	p.finish(key, false)
	p.count++
	c.ToolCallId, c.Status = sdk.ToolCallId(fmt.Sprintf("%s-%d", p.prefix, p.count)), cmp.Or(c.Status, sdk.ToolCallStatusInProgress)
	if key.Subagent != "" {
		c.Title = "subagent " + key.Subagent + ": " + c.Title
	}
	c.Title, p.cards[key] = title(c.Title), &c
	p.post(sdk.SessionUpdate{ToolCall: &c})
}

func (p *painter) change(key view.Key, changes ...sdk.ToolCallUpdateOpt) {
	if c := p.cards[key]; c != nil {
		p.send(sdk.UpdateToolCall(c.ToolCallId, changes...))
	}
}

func (p *painter) retitle(key view.Key, text string) {
	if c := p.cards[key]; c != nil && c.Title != title(text) {
		c.Title = title(text)
		p.change(key, sdk.WithUpdateTitle(c.Title))
	}
}

func (p *painter) finish(key view.Key, succeeded bool, changes ...sdk.ToolCallUpdateOpt) {
	status := sdk.ToolCallStatusFailed
	if succeeded {
		status = sdk.ToolCallStatusCompleted
	}
	p.change(key, append(changes, sdk.WithUpdateStatus(status))...)
	delete(p.cards, key)
}

// asking is the call that request is about, whole, as a host may show nothing else.
func (p *painter) asking(request approve.Request) sdk.ToolCallUpdate {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := view.KeyOf(request)
	if p.cards[key] == nil {
		call := event.ToolCall{Name: string(request.Effect), Effect: request.Effect, Diff: request.Diff}
		p.begin(key, p.cardFor(view.Call{ToolCall: call, About: request.Subject}))
	}
	c := p.cards[key]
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
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(defuse.Fenced(view.Clean(text))))}
}

func (p *painter) call(call view.Call) {
	if call.Result == nil {
		p.begin(call.Key, p.cardFor(call))
		return
	}
	c, text, succeeded := p.cards[call.Key], call.Text(), call.Result.Status == tools.OK
	switch {
	case c == nil: // a subagent has taken its card over, or it had none
		return
	case call.Result.Refusal.ByUser:
		text = "You declined this."
	case succeeded && len(c.Content) > 0: // the diff says the rest
		text = call.Warnings()
	}
	p.finish(call.Key, succeeded, sdk.WithUpdateContent(append(verbatim(text), c.Content...)))
}

func (p *painter) cardFor(call view.Call) card {
	c := card{Title: strings.TrimSpace(call.Name + " " + call.About), Kind: kindOf(call)}
	if json.Valid([]byte(call.Arguments)) {
		c.RawInput = json.RawMessage(call.Arguments)
	}
	switch {
	case call.Diff != "":
		var line int
		c.Content, line = diffs(p.path(call.About), call.ToolCall)
		c.Locations = []sdk.ToolCallLocation{p.location(call.About, line)}
	case c.Kind == sdk.ToolKindExecute && call.About != "":
		c.Title = call.About
	case p.isElsewhere(call.Path):
	case call.Path != "" && (c.Kind == sdk.ToolKindRead || c.Kind == sdk.ToolKindEdit):
		c.Locations = []sdk.ToolCallLocation{p.location(call.Path, call.Line)}
	}
	return c
}

func kindOf(call view.Call) sdk.ToolKind {
	switch {
	case call.Name == "read" || call.Name == "skill":
		return sdk.ToolKindRead
	case call.Name == "search" || call.Name == "grep" || call.Name == "find":
		return sdk.ToolKindSearch
	case call.Name == "edit" || call.Name == "write" || call.Effect == tools.Changes:
		return sdk.ToolKindEdit
	case call.Name == "bash" || call.Effect == tools.Executes:
		return sdk.ToolKindExecute
	case call.Name == "task":
		return sdk.ToolKindThink
	case call.Effect == tools.Reaches:
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

func (p *painter) test(test view.Test) {
	if test.Stage != "" {
		p.retitle(test.Key, test.Command+" ("+test.Stage+")")
		return
	}
	if test.Result == nil {
		p.begin(test.Key, card{Title: test.Command, Kind: sdk.ToolKindExecute})
		return
	}
	p.retitle(test.Key, test.Command)
	text := strings.TrimSpace(view.VerdictOf(*test.Result).String() + "\n" + test.Result.Failures)
	p.finish(test.Key, test.Result.Status == event.TestPassed, sdk.WithUpdateContent(verbatim(text)))
}

// subagent shows one in place of the call that started it, with its latest step and in the end its answer.
func (p *painter) subagent(s view.Subagent) {
	about := s.Kind + ": " + s.Task
	if call := p.cards[s.Call]; s.New && call != nil {
		p.cards[s.Key] = call
		delete(p.cards, s.Call) // its result would only repeat the answer
		p.change(s.Key, sdk.WithUpdateTitle(title("subagent "+s.ID+": "+about)), sdk.WithUpdateStatus(sdk.ToolCallStatusPending))
	} else if s.New {
		p.begin(s.Key, card{Title: about, Kind: sdk.ToolKindThink, Status: sdk.ToolCallStatusPending})
	}
	switch s.State {
	case event.SubagentRunning:
		step := fmt.Sprintf("request %d of %d\n%s", s.Turns, s.MaxTurns, s.Activity)
		p.change(s.Key, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateContent(verbatim(step)))
	case event.SubagentEnded:
		p.finish(s.Key, s.Status == event.Completed, sdk.WithUpdateContent(verbatim(cmp.Or(s.Reason, s.Answer))))
	}
}

// nested leaves out what a subagent only looks at, unless that has got a card by asking for approval.
func (p *painter) nested(n view.Nested) {
	switch item := n.Item.(type) {
	case view.Call:
		if item.Result != nil || item.Effect != tools.Looks && item.Effect != "" {
			p.call(item)
		}
	case view.Test:
		p.test(item)
	}
}

func (p *painter) retrieval(r view.Retrieval) {
	key := view.RetrievalKey()
	if r.Running || p.cards[key] == nil {
		p.begin(key, card{Title: "Retrieve code", Kind: sdk.ToolKindSearch})
		p.progressed = time.Now()
	}
	if r.Running {
		return
	}
	var lines []string
	locations := []sdk.ToolCallLocation{}
	for _, at := range r.Places {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", at.Path, at.StartLine, at.EndLine, at.Symbol)))
		locations = append(locations, p.location(at.Path, at.StartLine))
	}
	p.finish(key, true, sdk.WithUpdateTitle(title("Retrieved "+cmp.Or(strings.Join(r.Files, ", "), "no new code"))),
		sdk.WithUpdateLocations(locations), sdk.WithUpdateContent(verbatim(strings.Join(lines, "\n"))))
}

// progress shows slow work on the index, in the retrieval that waits for it.
func (p *painter) progress(what string, done, total int64) {
	p.locked(func() {
		if total > 0 && time.Since(p.progressed) >= progressEvery {
			p.progressed = time.Now()
			p.change(view.RetrievalKey(), sdk.WithUpdateTitle(title(fmt.Sprintf("Retrieve code: %s, %d%%", what, 100*done/total))))
		}
	})
}

// isElsewhere tells another repository's file, REPO:PATH with or without a commit, which the editor cannot open.
func (p *painter) isElsewhere(name string) bool {
	if !strings.Contains(name, ":") {
		return false
	}
	_, err := os.Lstat(p.path(name))
	return err != nil
}

func (p *painter) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.root, name)
}

func (p *painter) location(name string, line int) sdk.ToolCallLocation {
	if line < 1 {
		return sdk.ToolCallLocation{Path: p.path(name)}
	}
	return sdk.ToolCallLocation{Path: p.path(name), Line: new(int64(line))}
}
