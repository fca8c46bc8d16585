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
	Other         Source = "other"          // the task, earlier replies, results of edits, and notes
)

// Sources lists them all.
func Sources() []Source { return []Source{FixedPrompt, RetrievedCode, FileReads, CommandOutput, Other} }

func sourceOf(e session.Entry) Source {
	switch {
	case e.Kind == session.Start:
		return FixedPrompt
	case e.Kind == session.Context || e.Tool == "search":
		return RetrievedCode
	case e.Tool == "read" || e.Tool == "grep" || e.Tool == "find":
		return FileReads
	case e.Kind == session.Test || e.Tool == "bash":
		return CommandOutput
	}
	return Other
}

// ledger follows what the next request holds, as a journal is replayed.
type ledger struct {
	entries map[int]session.Entry // by id, as the model has them
	tokens  map[Source]int
}

func newLedger() ledger { return ledger{map[int]session.Entry{}, map[Source]int{}} }

func (l ledger) enter(e session.Entry) {
	for _, id := range e.Snipped {
		if old, ok := l.entries[id]; ok {
			l.entries[id] = old.Snip()
			l.tokens[sourceOf(old)] += l.entries[id].Tokens() - old.Tokens()
		}
	}
	l.entries[e.ID] = e
	l.tokens[sourceOf(e)] += e.Tokens()
}

// share adds a request's input tokens to sums, in proportion to what it held.
// The shares add up to input exactly.
func (l ledger) share(input int, sums map[Source]int) {
	whole := 0
	for _, tokens := range l.tokens {
		whole += tokens
	}
	sums[Other] += input
	for source, tokens := range l.tokens {
		part := input * tokens / max(whole, 1)
		sums[source] += part
		sums[Other] -= part
	}
}
