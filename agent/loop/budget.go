package loop

// budget shares out a window, in tokens. The caps keep a large window from
// being filled just because it is there.
type budget int

// The least that is of any use, in tokens.
const minWindow, minShare, minSaving = 4000, 200, 32

// request leaves room for the reply.
func (b budget) request() int { return int(b) * 7 / 8 }

// RequestLimit is the most tokens that a request may have in a window.
func RequestLimit(window int) int { return budget(window).request() }

func (b budget) task() int { return int(b) / 2 }

// pack gives way to a long task, so that the first result still fits.
func (b budget) pack(used int) int {
	return max(min(int(b)/4, 4000, b.request()-used-b.result(1)), minShare)
}

// result is the room for each of the calls in one reply.
func (b budget) result(calls int) int { return max(min(int(b)/8, int(b)*3/8/calls, 6000), minShare) }

func (b budget) failure() int { return min(int(b)/8, 2000) }

// afterRewrite lies well below request, as each rewrite makes a prompt cache start over.
func (b budget) afterRewrite() int { return int(b) / 2 }

// hidden is how much of a provider's count beyond the estimate is believed. It
// rises by steps, so that one absurd count does not empty the context.
func (b budget) hidden(was, drift int) int { return max(0, min(drift, was+int(b)/8, int(b)/2)) }

// recall is the room for facts from memory, and lesson for the words that new ones are picked from.
func (b budget) recall() int { return min(int(b)/20, 600) }
func (b budget) lesson() int { return min(int(b)/4, 2000) }

// summaryDue is the size, with all snipped that can be, from which a summary is prepared.
func (b budget) summaryDue() int { return int(b) * 3 / 8 }

// worthSummary is the least that a summary should replace, with all snipped that can be.
func (b budget) worthSummary() int { return int(b) / 8 }

// recent is how much of the conversation's end a summary leaves alone, unless room is short.
func (b budget) recent() int { return int(b) / 8 }

// summaryRequest leaves more room than a request of the conversation, for a model that thinks first.
func (b budget) summaryRequest() int { return int(b) * 3 / 4 }

// The room for the notes of each form of summary, and for all that stand side by side.
func (b budget) baseline() int { return min(int(b)/10, 3000) }
func (b budget) delta() int    { return min(int(b)/20, 1500) }
func (b budget) allNotes() int { return min(int(b)/7, 6000) }

func (a *Agent) setBudget(b budget) {
	a.budget = b
	a.context.window.Store(int64(b))
}
