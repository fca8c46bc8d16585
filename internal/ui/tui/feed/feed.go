// Package feed turns a chat's events into lines: those that are final, each
// given once and in order, and those of the work that is still going on.
package feed

import (
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
)

// Feed is for one goroutine.
type Feed struct {
	look
	final []string
	last  spacing // of the last block
	kept  []card  // for Details
	held  []card  // of others' work, until the reply has ended
	asked []card  // of a plan's questions, which are shown only if they are not put to the user
	skips int     // the message, counting from the next, with which a long past is shown

	reply    *markup.Stream
	speaking bool
	spoke    bool // some of the reply is final
	thought  strings.Builder
	since    time.Time // of the thought

	calls     []event.ToolCall // without a result yet
	theirs    map[string]event.ToolCall
	subagents []event.Subagent
	delegated map[string]bool // calls that a subagent's card stands for
	milestone *plan.Progress
	shell     *shellRun
	testing   *event.Testing
	activity  string
}

// spacing says which blocks stand together: a blank line parts all but two of a kind that is not apart.
type spacing int

const (
	apart spacing = iota
	step
	aside
)

// New returns an empty Feed.
func New(theme *markup.Theme, width int) *Feed {
	f := &Feed{theirs: map[string]event.ToolCall{}, delegated: map[string]bool{}}
	f.Restyle(theme, width)
	return f
}

// Restyle applies to all that is not final yet.
func (f *Feed) Restyle(theme *markup.Theme, width int) {
	if f.look = (look{theme, width}); f.speaking {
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
	case event.Reasoning:
		f.think(e.Text)
	case event.Text:
		f.speak(e.Text)
	case event.Subagent:
		f.subagent(e)
	case event.Nested:
		f.nested(e)
	case chat.Entered:
		f.add(apart, f.said(e.Text, ""))
	case command.Output:
		f.add(apart, f.output(e))
	case chat.Shell:
		f.runShell(e)
	case memory.Remembered:
		f.hold(remarks(chat.Remarks(e)))
	case command.Question:
		f.asked = nil
	case chat.State, chat.Settled, command.Request:
	default:
		f.EndReply()
		f.takeStep(ev)
	}
}

// takeStep is for the events that no reply goes on after.
func (f *Feed) takeStep(ev event.Event) {
	switch e := ev.(type) {
	case chat.Began:
		f.begin(e)
	case event.Said:
		f.show(message(e.Text, images(len(e.Images))))
	case event.Steered:
		f.show(message(e.Text, "joins the task"))
	case event.Retrieving:
		f.activity = "Retrieving"
	case event.Retrieved:
		f.activity = ""
		f.show(retrieval(e))
	case event.ToolCall:
		f.calls = append(f.calls, e)
	case event.ToolResult:
		if at := slices.IndexFunc(f.calls, func(call event.ToolCall) bool { return call.ID == e.ID }); at >= 0 {
			if c := toolCard(f.calls[at], e); f.delegated[e.ID] {
				f.keep(c)
			} else if e.Name == plan.AskTool && e.Status == tools.OK {
				f.asked = append(f.asked, c)
			} else {
				f.show(c)
			}
			delete(f.delegated, e.ID)
			f.calls = slices.Delete(f.calls, at, at+1)
		}
	case event.Testing:
		f.testing = &e
	case event.TestResult:
		f.testing = nil
		f.show(testCard(e))
	case plan.Progress:
		if f.milestone = nil; e.State == plan.Running {
			f.milestone = &e
		}
		f.add(apart, f.milestoneLines(e))
	case plan.Report:
		f.milestone, f.asked = nil, nil
		f.add(apart, f.planLines(e))
	case event.Done:
		for _, c := range f.asked {
			f.show(c)
		}
		f.calls, f.asked, f.testing, f.activity = nil, nil, nil, ""
		f.add(apart, f.closing(e))
	default:
		f.show(remarks(chat.Remarks(ev)))
	}
}

// replayed is how many of a session's last messages are shown, with their work, when it is taken up.
const replayed = 5

func (f *Feed) begin(e chat.Began) {
	*f = Feed{look: f.look, final: f.final, theirs: map[string]event.ToolCall{}, delegated: map[string]bool{}}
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
	if f.add(c.kind, lines); c.kind != aside {
		f.keep(c)
	}
}

func (f *Feed) keep(c card) {
	if f.kept = append(f.kept, c); len(f.kept) > keptCards {
		f.kept = slices.Delete(f.kept, 0, 1)
	}
}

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
