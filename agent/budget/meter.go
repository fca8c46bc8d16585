package budget

import (
	"cmp"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
)

// Limits say what a task may cost. Zero means no limit. A reply's length
// cannot be foreseen, so a task can pass a limit by its last request.
type Limits struct {
	MaxTokens int     // input, cached or not, and output
	MaxCost   float64 // in US dollars
}

// Totals is what a task has used, with its summaries and subagents.
type Totals struct {
	Usage                     llm.Usage
	Turns, Retries, Fallbacks int
}

// Meter counts what one run of a task uses. It is safe for concurrent use.
type Meter struct {
	Limits  Limits
	Earlier llm.Usage // what other tasks have used of the same limits

	parent   *Meter
	onCharge func(llm.Reply)

	mu     sync.Mutex
	totals Totals
	drift  int     // by how many tokens the provider's last count differed from the estimate
	rate   float64 // the lowest cost of a token in any request so far
}

// Child is the meter of a subagent. All that it counts is m's too, and comes under m's limits.
func (m *Meter) Child(onCharge func(llm.Reply)) *Meter { return &Meter{parent: m, onCharge: onCharge} }

// Totals is what has been counted so far.
func (m *Meter) Totals() Totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.totals
}

// ChargeAside counts a request beside the conversation, such as one for a summary.
func (m *Meter) ChargeAside(reply llm.Reply) { m.add(reply, 0) }

// Charge counts a request of the conversation, and learns from it what the next will cost.
// estimate is the size that was expected of it.
func (m *Meter) Charge(reply llm.Reply, estimate int) {
	m.add(reply, 1)
	usage := reply.Usage
	if usage.Input == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drift = usage.Input - estimate
	if rate := usage.Cost / float64(usage.Input+usage.Output); m.rate == 0 || rate < m.rate {
		m.rate = rate
	}
}

func (m *Meter) add(reply llm.Reply, turns int) {
	m.mu.Lock()
	m.totals.Usage.Add(reply.Usage)
	m.totals.Turns += turns
	m.totals.Retries += reply.Retries
	m.totals.Fallbacks += reply.Fallbacks
	m.mu.Unlock()
	if m.parent != nil {
		m.parent.add(reply, turns)
		m.onCharge(reply)
	}
}

// Afford gives the error that stops the task, if requests of this estimated size would pass a limit.
func (m *Meter) Afford(estimate int) error {
	m.mu.Lock()
	next := max(estimate+m.drift, 1)
	cost := float64(next) * m.rate
	m.mu.Unlock()

	task := cmp.Or(m.parent, m)
	limits, usage := task.Limits, task.Earlier
	usage.Add(task.Totals().Usage)
	switch used := usage.Input + usage.Output; {
	case limits.MaxTokens > 0 && used+next > limits.MaxTokens:
		return event.MaxTokens.Errorf("%d tokens are used, and a next request of about %d would pass the limit of %d", used, next, limits.MaxTokens)
	case limits.MaxCost > 0 && usage.Unpriced:
		return event.CostUnknown.Errorf("the limit of $%g cannot be kept, as the model's price is unknown", limits.MaxCost)
	case limits.MaxCost > 0 && usage.Cost+cost > limits.MaxCost:
		return event.MaxCost.Errorf("about $%.4f is spent, and a next request of about $%.4f would pass the limit of $%g", usage.Cost, cost, limits.MaxCost)
	}
	return nil
}
