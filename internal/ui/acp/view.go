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
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/view"
)

// painter shows a session to the host, as updates.
type painter struct {
	send    func(sdk.SessionUpdate)
	notices bool   // the host shows them apart from messages
	root    string // as the host spells it

	mu        sync.Mutex
	fold      view.Fold
	released  bool
	held      []string // notices from before the host knew the session
	replaying bool
	gap       bool            // the message so far has ended, and more text needs a new paragraph
	speaking  bool            // the last update was a piece of a message
	reply     strings.Builder // what the model has said in this try

	prefix     string // keeps ids apart from those that another process gave
	count      int
	cards      map[view.Key]*card
	progressed time.Time
}

func newPainter(send func(sdk.SessionUpdate), notices bool) *painter {
	return &painter{send: send, notices: notices, prefix: strings.ToLower(rand.Text()[:6]), cards: map[view.Key]*card{}}
}

func (p *painter) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

func (p *painter) show(ev event.Event) { p.locked(func() { p.paint(p.fold.Take(ev)) }) }
func (p *painter) notice(text string)  { p.locked(func() { p.remark(text) }) }
func (p *painter) say(text string)     { p.locked(func() { p.paragraph(text) }) }

// release sends the notices that had to wait until the host knew the session.
func (p *painter) release() {
	p.locked(func() {
		p.released = true
		for _, text := range p.held {
			p.remark(text)
		}
		p.held = nil
	})
}

func (p *painter) replay(h session.History) {
	p.locked(func() {
		p.replaying = true
		for _, past := range event.Replay(h) {
			p.paint(p.fold.Take(past.Event))
		}
		p.replaying = false
	})
	p.settle()
}

// settle ends a turn, so that nothing is shown as running that is not.
func (p *painter) settle() {
	p.locked(func() {
		for key := range p.cards {
			p.finish(key, false)
		}
		p.speaking = false
	})
}

func (p *painter) paint(item view.Item) {
	switch item := item.(type) {
	case view.Message:
		p.post(sdk.UpdateUserMessageText(view.Clean(item.Text)))
		for _, image := range item.Images {
			p.post(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
		}
	case view.Speech:
		p.reply.WriteString(string(item))
		p.speak(string(item))
	case view.Thought:
		p.post(sdk.UpdateAgentThoughtText(view.Clean(string(item))))
	case view.ReplyEnd:
		p.reply.Reset()
		p.gap = true
	case view.Retrieval:
		p.retrieval(item)
	case view.Call:
		p.call(item)
	case view.Test:
		p.test(item)
	case view.Subagent:
		p.subagent(item)
	case view.Nested:
		p.nested(item)
	case view.Plan:
		p.post(milestones(item.Report))
		p.paragraph(app.PlanAdvice(item.Plan))
	case view.Remark:
		p.remarks(item)
	case view.Ending:
		// An error is the prompt's response, and a plan has asked its question.
		text := ending(item.Done)
		if text != "" && item.Status != plan.AwaitingAnswers && (p.replaying || errorCode(item.Status) == 0) {
			p.paragraph(text)
		}
	}
}

// post sends what is no part of the agent's message.
func (p *painter) post(update sdk.SessionUpdate) {
	p.speaking = false
	p.send(update)
}

func (p *painter) speak(text string) {
	if p.gap && p.speaking {
		text = "\n\n" + text
	}
	p.gap, p.speaking = false, true
	p.send(sdk.UpdateAgentMessageText(view.Clean(text)))
}

func (p *painter) paragraph(text string) {
	p.gap = true
	p.speak(text)
	p.gap = true
}

// closeCode ends a block of code that the reply has left open, and that would swallow all that follows.
func (p *painter) closeCode() {
	fence := ""
	for line := range strings.Lines(p.reply.String()) {
		fence = markup.FenceAfter(line, fence)
	}
	if fence != "" && p.speaking {
		p.speak("\n" + strings.TrimSuffix(fence, strings.TrimLeft(fence, fence[:1])))
	}
}

// remarks leaves routine upkeep out, as a remark may have to go into the agent's message.
func (p *painter) remarks(r view.Remark) {
	switch r.Cause.(type) {
	case memory.Recalled, event.Snipped, event.Compacted:
		return
	case event.Summary:
		if p.replaying {
			return
		}
	case event.Discarded: // what was sent cannot be taken back, so the message itself shows where it ends
		p.closeCode()
		p.reply.Reset()
		p.aside(r.Texts[0])
		return
	}
	for _, text := range r.Texts {
		p.remark(text)
	}
}

func (p *painter) remark(text string) {
	switch {
	case !p.released:
		p.held = append(p.held, text)
	case p.notices:
		p.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityInfo, Title: term.CleanLine(text)}})
	default:
		p.aside(text)
	}
}

// aside puts lode's own words into the agent's message.
func (p *painter) aside(text string) { p.paragraph("> lode: " + escapeMarkdown(term.CleanLine(text))) }

// escapeMarkdown keeps a name from becoming a link or a tag.
func escapeMarkdown(text string) string {
	return strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "*", `\*`).Replace(text)
}
