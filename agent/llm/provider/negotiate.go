package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/lode/lode/agent/llm"
)

// negotiator asks again in another form when a server refuses the form of a request, and keeps
// to the one that it takes. So a model or a gateway that no table knows works too. A refusal costs no tokens.
type negotiator struct {
	name   string
	model  func(form) llm.Model
	levels func(format string) []llm.Thinking

	agreed atomic.Pointer[form]
}

// form is all about a request that is open to negotiation. Each change is made at most once.
type form struct {
	format             string
	levels             []llm.Thinking // the first is asked for
	noSummary, noCarry bool           // see [llm.Responses]

	effort, triedBoth bool // whether Anthropic's thinking is by effort or by budget

	orChat      bool  // the server has not yet shown that it has the Responses API
	noResponses error // how it refused that
}

// Chat implements [llm.Model].
func (n *negotiator) Chat(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	began := n.agreed.Load()
	form, amended := *began, false
	for {
		reply, err := n.model(form).Chat(ctx, req, stream)
		// Only an answer shows that a form works. A request beside this one may have settled on another first.
		if err == nil && (amended || form.orChat) {
			form.orChat = false
			n.agreed.CompareAndSwap(began, &form)
		}
		refusal := asRefusal(err)
		if refusal == nil {
			return reply, err
		}
		change := n.amend(&form, refusal)
		switch {
		case change != "":
			notice := fmt.Sprintf("the request was refused (%d %s); asking %s again %s", refusal.Status, refusal.Message, n.name, change)
			stream(llm.Delta{Notice: notice})
			amended = true
		case form.noResponses != nil && wantsResponses(refusal):
			return reply, fmt.Errorf("%s needs the Responses API: %w", n.name, form.noResponses)
		case form.noResponses != nil && began.noResponses == nil: // either may name the real cause
			return reply, fmt.Errorf("%w; before that, through the Responses API: %v", err, form.noResponses) //nolint:errorlint // the last one gives the status
		default:
			return reply, err
		}
	}
}

// asRefusal is nil unless err may be about the form of a request, as opposed to what it holds.
func asRefusal(err error) *llm.Error {
	statuses := []int{
		http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusUnprocessableEntity, http.StatusNotImplemented,
	}
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || !slices.Contains(statuses, failure.Status) ||
		failure.Is(llm.ErrOverflow) || failure.Is(llm.ErrBadCall) || failure.Is(llm.ErrFiltered) || failure.Is(llm.ErrKeyRefused) {
		return nil
	}
	return failure
}

func wantsResponses(refusal *llm.Error) bool {
	return refusal.Says("/responses", "responses api", "not a chat model")
}

// amend changes f to meet a refusal, and says how. It gives "" if nothing is left to try.
func (n *negotiator) amend(f *form, refusal *llm.Error) string {
	chat, responses, level := f.format == openAIFormat, f.format == responsesFormat, f.levels[0]
	// A missing route or model is about neither, though its name may be.
	aboutThinking := refusal.Status != http.StatusNotFound && refusal.Says("reasoning", "thinking", "effort") &&
		!refusal.Says("signature", "block", "reasoning_content", "item") // of earlier turns
	switch {
	case chat && f.noResponses == nil && wantsResponses(refusal):
		f.format, f.levels, f.orChat = responsesFormat, n.levels(responsesFormat), true
		return "through the Responses API"
	case chat && level != llm.NoThinking && refusal.Says("tools with reasoning_effort"):
		f.levels = []llm.Thinking{llm.NoThinking}
		return "with thinking off"
	case responses && !f.noCarry && refusal.Says("encrypted"):
		f.noCarry = true
		return "without its earlier reasoning"
	case responses && !f.noSummary && refusal.Says("reasoning.summary", "reasoning summar"):
		f.noSummary = true
		return "without summaries of its reasoning"
	case f.format == anthropicFormat && !f.triedBoth && level != "" && level != llm.NoThinking && refusal.Says("adaptive"):
		f.effort, f.triedBoth = !f.effort, true
		return "with the other kind of thinking"
	case aboutThinking && len(f.levels) > 1:
		f.levels = f.levels[1:]
		if f.levels[0] == "" {
			return "with thinking left to the provider"
		}
		return "with thinking " + string(f.levels[0])
	case responses && f.orChat:
		f.format, f.levels, f.orChat, f.noResponses = openAIFormat, n.levels(openAIFormat), false, refusal
		return "through chat completions"
	}
	return ""
}
