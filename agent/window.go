package agent

import (
	"fmt"
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/retrieve"
)

// budget shares out a window, in tokens. The caps keep a large window from
// being filled just because it is there.
type budget int

// minShare is the least that is of any use.
const minShare = 200

func (b budget) task() int    { return int(b) / 2 }
func (b budget) failure() int { return min(int(b)/8, 2000) }

// pack gives way to a long task, so that the first result still fits.
func (b budget) pack(used int) int {
	return max(min(int(b)/4, 4000, b.request()-used-b.result(1)), minShare)
}

// result is the room for each of the calls in one reply.
func (b budget) result(calls int) int { return max(min(int(b)/8, int(b)*3/8/calls, 6000), minShare) }

// request leaves room for the reply.
func (b budget) request() int { return int(b) * 7 / 8 }

// afterSnip lies well below request, as each snip makes a prompt cache start over.
func (b budget) afterSnip() int { return int(b) * 5 / 8 }

// makeRoom drops the oldest retrieved code and results if the next request is
// too large. What the model has yet to answer stays, as do its words and the user's.
func (r *run) makeRoom() error {
	history := r.journal.History()
	size := requestTokens(history.Request())
	if size+r.hidden <= r.budget.request() {
		return nil
	}
	stub := retrieve.EstimateTokens(session.Snipped)
	snip := session.Entry{Kind: session.Snip}
	for _, e := range answered(history.Visible()) {
		saved := retrieve.EstimateTokens(e.Text) - stub
		if size+r.hidden > r.budget.afterSnip() && saved > 2*stub && slices.Contains([]session.Kind{session.Context, session.Result, session.Test}, e.Kind) {
			snip.Snipped = append(snip.Snipped, e.ID)
			size -= saved
		}
	}
	if size > r.budget.request() {
		return stopf(WindowFull, "the conversation needs about %d tokens and room to reply, and the window is %d", size, r.config.Window)
	}
	if snip.Snipped == nil {
		return nil
	}
	r.config.Emit(Notice{fmt.Sprintf("the window is nearly full; old results left out: %d", len(snip.Snipped))})
	return r.journal.Append(snip)
}

// answered is the part of h that comes before the model's last reply.
func answered(h session.History) session.History {
	for i, e := range slices.Backward(h) {
		if e.Kind == session.Reply {
			return h[:i]
		}
	}
	return nil
}

// framing is about what a chat template adds to a message or a tool, in tokens.
const framing = 10

func requestTokens(req llm.Request) int {
	tokens := framing + retrieve.EstimateTokens(req.System)
	for _, tool := range req.Tools {
		tokens += 2*framing + retrieve.EstimateTokens(tool.Name+tool.Description+string(tool.Parameters))
	}
	for _, message := range req.Messages {
		tokens += messageTokens(message)
	}
	return tokens
}

func messageTokens(m llm.Message) int {
	tokens := framing + retrieve.EstimateTokens(m.Text)
	for _, call := range m.Calls {
		tokens += framing + retrieve.EstimateTokens(call.Name+call.Arguments)
	}
	return tokens
}
