package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/internal/agent/llm"
	"github.com/lode/lode/internal/agent/memory"
	"github.com/lode/lode/internal/agent/session"
)

// Memory holds what is worth knowing from earlier conversations, as a [memory.Store] does.
type Memory interface {
	InForce() ([]memory.Fact, error)
	Relevant(ctx context.Context, facts []memory.Fact, task string, tokens int) []memory.Fact
	Learn(ctx context.Context, h session.History, tokens int, ask func(llm.Request) (llm.Reply, error)) (memory.Lesson, error)
}

// Recalled says which facts from memory the model is given with a task.
type Recalled struct {
	Facts []memory.Fact `json:"facts"`
}

// Type implements [Event].
func (Recalled) Type() string { return "recalled" }

// recall gives the model the facts that bear on the task, and takes back those
// that no longer hold. A memory that cannot be read vouches for none.
func (r *run) recall(ctx context.Context) error {
	if r.config.Memory == nil {
		return nil
	}
	if r.scarce(r.config.Model) {
		r.learner.stop()
	}
	facts, err := r.config.Memory.InForce()
	if err != nil {
		r.notify("going on without memory: " + err.Error())
	}
	held, err := r.withdrawFacts(memory.IDs(facts))
	// Nothing may come between a call and its result, or reopen what the model has answered.
	if h := r.journal.History(); err != nil || len(facts) == 0 || len(h.OpenCalls()) > 0 || h.Answered() || r.taskEdited() {
		return err
	}
	facts = r.config.Memory.Relevant(ctx, facts, strings.TrimSpace(r.task.Text+"\n"+r.task.Query), r.budget.recall())
	if facts = slices.DeleteFunc(facts, func(f memory.Fact) bool { return slices.Contains(held, f.ID) }); len(facts) == 0 {
		return nil
	}
	r.config.Emit(Recalled{facts})
	return r.journal.Append(session.Entry{Kind: session.Recalled, Text: prompt("recalled", facts), Facts: memory.IDs(facts)})
}

// withdrawFacts snips each entry with a fact that is not in force, and returns the facts that the model still has.
func (r *run) withdrawFacts(inForce []string) (held []string, err error) {
	var stale []int
	for _, e := range r.journal.History().Visible() {
		if slices.ContainsFunc(e.Facts, func(id string) bool { return !slices.Contains(inForce, id) }) {
			stale = append(stale, e.ID)
		} else {
			held = append(held, e.Facts...)
		}
	}
	if stale == nil {
		return held, nil
	}
	return held, r.journal.Append(session.Entry{Kind: session.Snip, Snipped: stale})
}
