package approve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/permission"
)

// Gate holds what the user has allowed in a conversation: the mode, the rules, and each "always". Subagents share
// their parent's, so that a change of mode holds for all. It is safe for concurrent use.
type Gate struct {
	Rules Rules // set before the first request

	asking *semaphore.Weighted // the user gets one question at a time

	mu       sync.Mutex
	mode     Mode
	always   map[string]bool
	accepted []string // allow rules, for this conversation
}

// NewGate starts in a mode, with nothing else allowed.
func NewGate(mode Mode) *Gate {
	return &Gate{asking: semaphore.NewWeighted(1), mode: mode, always: map[string]bool{}}
}

// Mode is the permission mode.
func (g *Gate) Mode() Mode {
	g.mu.Lock()
	defer g.mu.Unlock()
	return cmp.Or(g.mode, Default)
}

// SetMode holds from the next action on, also in a task that is running.
func (g *Gate) SetMode(mode Mode) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
}

// settle decides what needs no question. It names no decider for the rest.
func (g *Gate) settle(request Request, readOnly bool) (Decision, Decider) {
	g.mu.Lock()
	defer g.mu.Unlock()
	readOnly = readOnly || g.mode == Plan
	switch {
	case readOnly && request.Effect == tools.Executes:
		return refuse("this is plan mode, and the command may write, or read a secret or outside the project. " +
			"To search, use the grep tool, which skips secrets. Otherwise answer with your plan"), ByMode
	case readOnly && request.Effect.Alters():
		return refuse("this is plan mode, which allows only reading. Answer with your plan"), ByMode
	case request.Edited:
		return Decision{}, ""
	case g.mode == Bypass && !request.Unsandboxed && !request.Strangers && request.MayBreak == "",
		g.mode == AcceptEdits && request.Effect == tools.Changes:
		return Decision{Allowed: true}, ByMode
	case request.Repeatable() && g.always[alwaysKey(request)]:
		return Decision{Allowed: true}, ByAlways
	}
	return Decision{}, ""
}

// remember keeps an "always".
func (g *Gate) remember(request Request, decision Decision) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if decision.Allowed && decision.Always && request.Repeatable() {
		g.always[alwaysKey(request)] = true
	}
}

func alwaysKey(request Request) string {
	return string(request.Effect) + " " + cmp.Or(request.Grant, request.Subject)
}

// Policy decides the requests of one run of a task.
type Policy struct {
	Gate     *Gate
	Approver Approver // gets what nothing else settles
	ReadOnly bool     // the task may change nothing, whatever the mode
	Notify   func(string)

	// Answer, if not nil, is the user's answer to the request that an earlier run deferred. It is used once at most.
	Answer *Answer
	// Granted are the test commands that the user allowed in earlier runs of the task.
	Granted []string
}

// Answer is a decision that was given ahead.
type Answer struct {
	Decision
	CallID string // empty for a test run
	Shown  string // what the user saw
}

// Decide settles a request, in this order: a refusal by a deny rule or the mode, the user's earlier answers,
// permission by the mode, an "always" or the allow rules, and last the Approver.
func (p *Policy) Decide(ctx context.Context, request Request) (Decision, Decider, error) {
	rule, sure := p.Gate.denied(request)
	if sure == permission.Yes {
		return Decision{ByRule: true, Rule: rule, Reason: Denial(rule) + ". Do not try another way: if it is needed, tell the user"}, ByDeny, nil
	}
	request.MayBreak = rule
	settled, by := p.Gate.settle(request, p.ReadOnly)
	switch {
	case by != "" && !settled.Allowed:
		return settled, by, nil
	case request.CallID == "" && slices.Contains(p.Granted, request.Subject):
		return Decision{Allowed: true}, ByEarlier, nil
	}

	answer := p.Answer
	p.Answer = nil
	answered := answer != nil && answer.CallID == request.CallID
	switch {
	case answered && (answer.Shown == request.Shown() || !answer.Allowed):
		return answer.Decision, p.accept(request, answer.Decision), nil
	case by != "":
		return settled, by, nil
	case answered:
		p.Notify("what was approved is no longer what would happen, so it needs approval again")
	}

	used, offer := p.byRules(request)
	if used != nil {
		return Decision{Allowed: true, Rule: strings.Join(used, ", ")}, ByAllow, nil
	}
	request.Rules = offer

	if err := p.Gate.asking.Acquire(ctx, 1); err != nil {
		return Decision{}, "", err
	}
	defer p.Gate.asking.Release(1)
	decision, err := p.Approver.Approve(ctx, request)
	decision.Rule = request.MayBreak
	switch {
	case errors.Is(err, ErrDeferred):
		return decision, ByDeferral, Deferral{request}
	case err != nil:
		return Decision{}, "", err
	}
	return p.keepRules(request, decision), p.accept(request, decision), nil
}

func (p *Policy) accept(request Request, decision Decision) Decider {
	p.Gate.remember(request, decision)
	if _, nobody := p.Approver.(Always); nobody || decision.ByRule {
		return ByRule
	}
	return ByUser
}

// Deferral is [ErrDeferred], with the request that awaits an answer.
type Deferral struct{ Request Request }

func (Deferral) Error() string { return ErrDeferred.Error() }
func (Deferral) Unwrap() error { return ErrDeferred }
