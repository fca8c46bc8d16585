package stats

import "github.com/lode/lode/agent/session"

// Source says where a part of a request came from.
type Source string

// The sources.
const (
	FixedPrompt   Source = "fixed_prompt"   // the system prompt, instruction files and tool definitions
	RetrievedCode Source = "retrieved_code" // packs, and results of search
	FileReads     Source = "file_reads"     // results of read, grep and find
	CommandOutput Source = "command_output" // results of bash, and test failures
	Subagents     Source = "subagents"      // all of their requests, and their reports in the parent's
	Other         Source = "other"          // the task, earlier replies, results of edits, notes, and requests aside
)

// Sources lists them all.
func Sources() []Source {
	return []Source{FixedPrompt, RetrievedCode, FileReads, CommandOutput, Subagents, Other}
}

func sourceOf(e session.Entry) Source {
	switch {
	case e.Kind == session.Context || e.Tool == "search":
		return RetrievedCode
	case e.Tool == "read" || e.Tool == "grep" || e.Tool == "find":
		return FileReads
	case e.Kind == session.Test || e.Tool == "bash":
		return CommandOutput
	case e.Tool == "task":
		return Subagents
	}
	return Other
}

// ledger counts by source the tokens that the next request holds, as a journal is read.
type ledger map[Source]int

// follow takes in the last entry of h. Only one that rewrites the request has it counted afresh.
func (l ledger) follow(h session.History) ledger {
	switch h[len(h)-1].Kind {
	case session.Start, session.Setup, session.Branch, session.Snip, session.Summary:
		l, h = ledger{}, h.Visible()
	default:
		h = h[len(h)-1:]
	}
	for _, e := range h {
		if e.Kind == session.Start || e.Kind == session.Setup {
			l[FixedPrompt] = e.Tokens()
		} else {
			l[sourceOf(e)] += e.Tokens()
		}
	}
	return l
}

// share adds a request's input tokens to sums, in proportion to what it held.
// The shares add up to input exactly.
func (l ledger) share(input int, sums map[Source]int) {
	whole := 0
	for _, tokens := range l {
		whole += tokens
	}
	sums[Other] += input
	for source, tokens := range l {
		part := input * tokens / max(whole, 1)
		sums[source] += part
		sums[Other] -= part
	}
}
