package acp

import (
	"crypto/rand"
	"encoding/base64"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/term"
)

// view turns a session's events into updates.
type view struct {
	send    func(sdk.SessionUpdate)
	notices bool   // the host shows them apart from messages
	root    string // as the host spells it

	mu        sync.Mutex
	released  bool
	held      []string // notices from before the host knew the session
	replaying bool
	gap       bool // the message so far has ended, and more text needs a new paragraph
	speaking  bool // the last update was a piece of a message

	prefix     string // keeps ids apart from those that another process gave
	count      int
	cards      map[cardKey]*card
	answers    map[string]string // of subagents
	progressed time.Time
}

func newView(send func(sdk.SessionUpdate), notices bool) *view {
	return &view{send: send, notices: notices, prefix: strings.ToLower(rand.Text()[:6]), cards: map[cardKey]*card{}, answers: map[string]string{}}
}

func (v *view) locked(work func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	work()
}

func (v *view) show(ev event.Event) { v.locked(func() { v.take(ev) }) }
func (v *view) notice(text string)  { v.locked(func() { v.remark(text) }) }
func (v *view) say(text string)     { v.locked(func() { v.paragraph(text) }) }

func (v *view) release() {
	v.locked(func() {
		v.released = true
		for _, text := range v.held {
			v.remark(text)
		}
		v.held = nil
	})
}

func (v *view) replay(h session.History) {
	v.locked(func() {
		v.replaying = true
		for _, past := range event.Replay(h) {
			v.take(past.Event)
		}
		v.replaying = false
	})
	v.settle()
}

// settle ends a turn, so that nothing is shown as running that is not.
func (v *view) settle() {
	v.locked(func() {
		for key := range v.cards {
			v.finish(key, false)
		}
		v.speaking = false
	})
}

func (v *view) take(ev event.Event) {
	switch e := ev.(type) {
	case event.Said:
		v.quoteUser(e)
	case event.Steered:
		v.quoteUser(event.Said{Text: e.Text})
	case event.Text:
		v.speak(e.Text)
	case event.Reasoning:
		v.post(sdk.UpdateAgentThoughtText(clean(e.Text)))
	case event.Replied:
		v.gap = true
	case event.Notice, memory.Remembered:
		v.remarkOn(e)
	case event.Summary:
		if !v.replaying {
			v.remarkOn(e)
		}
	case event.Subagent:
		v.subagent(e)
	case event.Nested:
		v.nested(e)
	case plan.Report:
		v.post(milestones(e))
		v.paragraph(app.PlanAdvice(e.Plan))
	case event.Done:
		// An error is the prompt's response, and a plan has asked its question.
		if text := ending(e); text != "" && e.Status != plan.AwaitingAnswers && (v.replaying || errorCode(e.Status) == 0) {
			v.paragraph(text)
		}
	default:
		v.work("", ev)
	}
}

// post sends what is no part of the agent's message.
func (v *view) post(update sdk.SessionUpdate) {
	v.speaking = false
	v.send(update)
}

func (v *view) quoteUser(said event.Said) {
	v.post(sdk.UpdateUserMessageText(clean(said.Text)))
	for _, image := range said.Images {
		v.post(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
	}
}

func (v *view) speak(text string) {
	if v.gap && v.speaking {
		text = "\n\n" + text
	}
	v.gap, v.speaking = false, true
	v.send(sdk.UpdateAgentMessageText(clean(text)))
}

func (v *view) paragraph(text string) {
	v.gap = true
	v.speak(text)
	v.gap = true
}

func (v *view) remarkOn(ev event.Event) {
	for _, text := range chat.Remarks(ev) {
		v.remark(text)
	}
}

func (v *view) remark(text string) {
	switch {
	case !v.released:
		v.held = append(v.held, text)
	case v.notices:
		v.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityInfo, Title: term.CleanLine(text)}})
	default:
		v.paragraph("> lode: " + escapeMarkdown(term.CleanLine(text)))
	}
}

// escapeMarkdown keeps a name from becoming a link or a tag.
func escapeMarkdown(text string) string {
	return strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "*", `\*`).Replace(text)
}

func clean(text string) string { return term.Clean(strings.ReplaceAll(text, "\r\n", "\n")) }
