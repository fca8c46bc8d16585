package loop

import (
	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
)

// Short names for what the loop uses most.
type (
	Event         = event.Event
	Started       = event.Started
	Retrieving    = event.Retrieving
	Retrieved     = event.Retrieved
	Place         = event.Place
	Text          = event.Text
	Reasoning     = event.Reasoning
	Requesting    = event.Requesting
	Replied       = event.Replied
	ToolCall      = event.ToolCall
	ToolResult    = event.ToolResult
	Steered       = event.Steered
	Notice        = event.Notice
	Done          = event.Done
	Said          = event.Said
	Exchange      = event.Exchange
	Decided       = event.Decided
	Testing       = event.Testing
	TestResult    = event.TestResult
	TestStatus    = event.TestStatus
	Snipped       = event.Snipped
	Summary       = event.Summary
	Compacted     = event.Compacted
	Subagent      = event.Subagent
	SubagentState = event.SubagentState
	Nested        = event.Nested
	Held          = event.Held
	Status        = event.Status
	Past          = event.Past
	Approver      = approve.Approver
	Decision      = approve.Decision
	Always        = approve.Always
	Mode          = approve.Mode
	Decider       = approve.Decider
	Approval      = approve.Request
	Recalled      = memory.Recalled
	Remembered    = memory.Remembered
)

const (
	Completed        = event.Completed
	Unverified       = event.Unverified
	TestsFailed      = event.TestsFailed
	AlreadyFailing   = event.AlreadyFailing
	CheckNotRun      = event.CheckNotRun
	GaveUp           = event.GaveUp
	Refused          = event.Refused
	MaxIterations    = event.MaxIterations
	MaxTurns         = event.MaxTurns
	Repeating        = event.Repeating
	BadReplies       = event.BadReplies
	WindowFull       = event.WindowFull
	TaskTooLong      = event.TaskTooLong
	UnknownModel     = event.UnknownModel
	BadAttachment    = event.BadAttachment
	RateLimited      = event.RateLimited
	MaxTokens        = event.MaxTokens
	MaxCost          = event.MaxCost
	CostUnknown      = event.CostUnknown
	AwaitingApproval = event.AwaitingApproval
	Interrupted      = event.Interrupted
	Failed           = event.Failed
	TestPassed       = event.TestPassed
	TestFailed       = event.TestFailed
	TestTimedOut     = event.TestTimedOut
	TestNotRun       = event.TestNotRun
	SubagentQueued   = event.SubagentQueued
	SubagentRunning  = event.SubagentRunning
	SubagentEnded    = event.SubagentEnded
	Default          = approve.Default
	AcceptEdits      = approve.AcceptEdits
	Plan             = approve.Plan
	Bypass           = approve.Bypass
	ByUser           = approve.ByUser
	ByMode           = approve.ByMode
	ByAlways         = approve.ByAlways
	ByEarlier        = approve.ByEarlier
	ByRule           = approve.ByRule
	ByDeferral       = approve.ByDeferral
)

var ErrDeferred, notRun, statusOf, stopf = approve.ErrDeferred, event.NotRun, event.StatusOf, event.Status.Errorf

// Witness is told each event before Emit is, and each Exchange, with the id of the session that it belongs to.
type Witness func(session string, event Event)

func (a *Agent) witness(event Event) {
	if a.config.Witness != nil {
		a.config.Witness(a.journal.ID(), event)
	}
}

func brief(result *TestResult) *TestResult {
	if result == nil {
		return nil
	}
	short := *result
	short.Failures = ""
	return &short
}
