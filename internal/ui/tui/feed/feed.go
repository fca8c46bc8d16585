// Package feed turns a chat's events into lines: those that are final, each
// given once and in order, and those of the work that is still going on.
package feed

import (
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
	"github.com/lode/lode/tools"
)

// Feed is for one goroutine.
type Feed struct {
	look
	fold  view.Fold
	shell *shellRun

	final []string
	last  spacing // of the last block
	kept  []card  // for Details
	held  []card  // of others' work, until the reply has ended
	asked []card  // of a plan's questions, which are shown only if they are not put to the user
	skips int     // of a long past, nothing is shown until so many messages have come

	reply    *markup.Stream
	speaking bool
	spoke    bool // some of the reply is final
	thought  strings.Builder
	since    time.Time // of the thought
}

// spacing says which blocks stand together. A blank line comes between any two, unless both are steps or both asides.
type spacing int

const (
	apart spacing = iota
	step
	aside
)

// New returns an empty Feed.
func New(theme *markup.Theme, width int) *Feed {
	return &Feed{look: look{theme, width}}
}

// Restyle applies to all that is not final yet.
func (f *Feed) Restyle(theme *markup.Theme, width int) {
	f.look = look{theme, width}
	if f.speaking {
		f.reply.Resize(width - margin)
	}
}

// Final returns the lines that have become final since the last call.
func (f *Feed) Final() []string {
	lines := f.final
	f.final = nil
	return lines
}

// Take shows an event, if it has anything to show.
func (f *Feed) Take(ev event.Event) {
	if _, said := ev.(event.Said); said && f.skips > 0 {
		f.skips--
	}
	if f.skips > 0 {
		return
	}
	switch e := ev.(type) {
	case chat.Began:
		f.begin(e)
	case chat.Entered:
		f.add(apart, f.said(e.Text, ""))
	case command.Output:
		f.add(apart, f.output(e))
	case chat.Shell:
		f.runShell(e)
	case command.Question:
		f.asked = nil
	case chat.State, chat.Settled, command.Request:
	default:
		f.paint(f.fold.Take(ev))
	}
}

func (f *Feed) paint(item view.Item) {
	switch item := item.(type) {
	case nil:
	case view.Thought:
		f.think(string(item))
	case view.Speech:
		f.speak(string(item))
	case view.Subagent:
		if item.State == event.SubagentEnded {
			f.hold(subagentCard(item))
		}
	case view.Nested:
		f.nested(item)
	case view.Remark:
		if !item.Background {
			f.EndReply()
		}
		f.hold(remarks(item.Texts))
	default:
		f.EndReply()
		f.paintStep(item)
	}
}

// paintStep is for the items that no reply goes on after.
func (f *Feed) paintStep(item view.Item) {
	switch item := item.(type) {
	case view.Message:
		f.show(message(item))
	case view.Retrieval:
		if !item.Running {
			f.show(retrieval(item))
		}
	case view.Call:
		switch {
		case item.Result == nil, item.Late:
		case item.Delegated:
			f.keep(toolCard(item))
		case item.Name == ask.ToolName && item.Result.Status == tools.OK && !item.Result.Answer:
			f.asked = append(f.asked, toolCard(item))
		default:
			f.show(toolCard(item))
		}
	case view.Test:
		if item.Result != nil {
			f.show(testCard(item))
		}
	case view.Milestone:
		f.add(apart, f.milestoneLines(item))
	case view.Plan:
		f.asked = nil
		f.add(apart, f.planLines(item))
	case view.Ending:
		for _, c := range f.asked {
			f.show(c)
		}
		f.asked = nil
		f.add(apart, f.closing(item))
	}
}

// nested prints what a subagent alters. What it only looks at is kept for the details.
func (f *Feed) nested(n view.Nested) {
	switch item := n.Item.(type) {
	case view.Call:
		item.About += " (subagent " + n.Subagent + ")"
		item.Subject = item.About
		switch {
		case item.Result == nil:
		case item.Effect.Alters():
			f.hold(toolCard(item))
		default:
			f.keep(toolCard(item))
		}
	case view.Remark:
		for _, text := range item.Texts {
			f.Say("subagent " + n.Subagent + ": " + text)
		}
	}
}

// replayed is how many of a session's last messages are shown, with their work, when it is taken up.
const replayed = 5

func (f *Feed) begin(e chat.Began) {
	f.EndReply()
	*f = Feed{look: f.look, final: f.final}
	f.add(apart, []string{f.Rule(strings.TrimSpace("session " + e.Session))})
	if earlier := e.Messages - replayed; earlier > 0 {
		f.Say(amount.Of(earlier, "earlier message") + " left out here; /export has all")
		f.skips = earlier + 1
	}
}

// Say adds a remark of the client's own.
func (f *Feed) Say(text string) { f.hold(remarks([]string{text})) }

func (f *Feed) add(kind spacing, lines []string) {
	if len(lines) == 0 {
		return
	}
	if kind == apart || kind != f.last {
		f.final = append(f.final, "")
	}
	f.final, f.last = append(f.final, lines...), kind
}

const keptCards = 400

func (f *Feed) show(c card) {
	if c.draw == nil {
		return
	}
	lines := c.draw(f.look, false)
	if c.kind == step && len(lines) > 1 {
		c.kind = apart
	}
	f.add(c.kind, lines)
	if c.kind != aside {
		f.keep(c)
	}
}

func (f *Feed) keep(c card) {
	f.kept = append(f.kept, c)
	if len(f.kept) > keptCards {
		f.kept = slices.Delete(f.kept, 0, 1)
	}
}

// hold shows a card once the reply that is being written has ended.
func (f *Feed) hold(c card) {
	if f.speaking {
		f.held = append(f.held, c)
	} else {
		f.show(c)
	}
}

// Details has the latest cards in full, and the line at which each begins.
func (f *Feed) Details() (lines []string, starts []int) {
	cards := slices.Clone(f.kept)
	if f.thought.Len() > 0 {
		cards = append(cards, reasoning(f.thought.String(), time.Since(f.since)))
	}
	for _, c := range cards {
		starts = append(starts, len(lines))
		lines = append(append(lines, c.draw(f.look, true)...), "")
	}
	return lines, starts
}
