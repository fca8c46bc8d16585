package loop

import (
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Spending limits what a task may cost. Zero means no limit. A reply's length
// cannot be foreseen, so a task can pass a limit by its last request.
type Spending struct {
	MaxTokens int     // input, cached or not, and output
	MaxCost   float64 // in US dollars
}

type spent struct {
	retries, fallbacks int
	drift              int     // by how much the provider's last count differed from the estimate
	rate               float64 // the lowest cost of a token in any request so far
}

// afford stops the task if a request of this estimated size would pass a limit.
func (r *run) afford(estimate int) error {
	usage := r.task.Spent
	usage.Add(r.used())
	limits, used, next := r.config.Spending, usage.Input+usage.Output, max(estimate+r.spent.drift, 1)
	if job := r.context.job.Load(); job != nil { // it has yet to be charged
		next += job.tokens()
	}
	cost := float64(next) * r.spent.rate
	switch {
	case limits.MaxTokens > 0 && used+next > limits.MaxTokens:
		return stopf(MaxTokens, "%d tokens are used, and a next request of about %d would pass the limit of %d", used, next, limits.MaxTokens)
	case limits.MaxCost > 0 && usage.Unpriced:
		return stopf(CostUnknown, "the limit of $%g cannot be kept, as the model's price is unknown", limits.MaxCost)
	case limits.MaxCost > 0 && usage.Cost+cost > limits.MaxCost:
		return stopf(MaxCost, "about $%.4f is spent, and a next request of about $%.4f would pass the limit of $%g", usage.Cost, cost, limits.MaxCost)
	}
	return nil
}

// estimateUsage stands in for counts that the provider did not give, and reports whether
// the request used any tokens. One that failed before anything arrived has used none.
func estimateUsage(reply *llm.Reply, estimate int, failed bool) bool {
	usage := &reply.Usage
	if usage.Input == 0 && (!failed || reply.Text+reply.Reasoning != "") {
		usage.Input, usage.Output, usage.Estimated = estimate, session.MessageTokens(reply.Message), true
	}
	return usage.Input > 0
}

// pay adds a request to the task's usage.
func (r *run) pay(reply llm.Reply) {
	r.usage.Add(reply.Usage)
	r.share(reply)
	r.spent.retries += reply.Retries
	r.spent.fallbacks += reply.Fallbacks
}

// charge pays for a request of the conversation, and learns from its counts.
func (r *run) charge(reply *llm.Reply, estimate int, failed bool) {
	used, usage := estimateUsage(reply, estimate, failed), &reply.Usage
	r.pay(*reply)
	if !used {
		return
	}
	r.spent.drift = usage.Input - estimate
	r.context.hidden = r.budget.hidden(r.context.hidden, r.spent.drift)
	r.spent.noteRate(*usage)
}

func (s *spent) noteRate(usage llm.Usage) {
	if usage.Input == 0 {
		return
	}
	if rate := usage.Cost / float64(usage.Input+usage.Output); s.rate == 0 || rate < s.rate {
		s.rate = rate
	}
}
