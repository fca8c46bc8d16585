// Package budget shares out a model's window, and keeps a task within its limits on tokens and cost.
//
// Its names may change in any release.
package budget

import "github.com/lode/lode/retrieve"

// Window is the size of a model's window. Its methods give each use of it a share, in tokens.
// The caps keep a large window from being filled just because it is there.
type Window int

// The least that is of any use, in tokens.
const (
	MinWindow = 4000
	MinShare  = 200
	MinSaving = 32
)

// Request is the most that a request may hold. It leaves room for the reply.
func (w Window) Request() int { return int(w) * 7 / 8 }

// Task is the room for the user's words, with all that they attach.
func (w Window) Task() int { return int(w) / 2 }

// Pack is the room for retrieved code beside used tokens. It gives way to a long task, so that the first result still fits.
func (w Window) Pack(used int) int {
	return max(min(int(w)/4, retrieve.PackTokens, w.Request()-used-w.Result(1)), MinShare)
}

// Result is the room for the result of each of the calls in one reply.
func (w Window) Result(calls int) int { return max(min(int(w)/8, int(w)*3/8/calls, 6000), MinShare) }

// Results is the room for the result of a call that does the work of several, among so many calls.
func (w Window) Results(calls int) int { return min(int(w)/4/calls, 16_000) }

// Failure is the room for the output of failed tests, and again for the code that it points to.
func (w Window) Failure() int { return min(int(w)/8, 2000) }

// Recall is the room for facts from memory.
func (w Window) Recall() int { return min(int(w)/20, 600) }

// Lesson is the room for the words that new facts are picked from.
func (w Window) Lesson() int { return min(int(w)/4, 2000) }
