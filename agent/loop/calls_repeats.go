package loop

import (
	"encoding/json"

	"github.com/lode/lode/agent/llm"
)

// maxRepeats is the count of one call that ends a task.
const maxRepeats = 4

// repeats notices a model that goes in circles. To make a call again is fair
// after a new edit or command, but not after one that is itself a repeat.
type repeats struct {
	counts   map[string]int
	denied   map[string]int // of counts
	effected map[string]bool
}

func newRepeats() repeats { return repeats{map[string]int{}, map[string]int{}, map[string]bool{}} }

// count notes call, and returns how often it has been made since the last progress.
func (r repeats) count(call llm.Call) int {
	key := signature(call)
	r.counts[key]++
	return r.counts[key]
}

// settle notes how call ended, and returns its count anew: once it is allowed,
// the times that it was denied are no repeats.
func (r repeats) settle(call llm.Call, denied bool) int {
	key := signature(call)
	if denied {
		r.denied[key]++
	} else {
		r.counts[key] -= r.denied[key]
		delete(r.denied, key)
	}
	return r.counts[key]
}

// forget has the next call like this one count as the first.
func (r repeats) forget(call llm.Call) { delete(r.counts, signature(call)) }

// restart follows a change to the project, after which any call is fair again.
func (r repeats) restart() {
	clear(r.counts)
	clear(r.denied)
}

// tookEffect notes that call may have changed the project.
func (r repeats) tookEffect(call llm.Call) {
	if key := signature(call); !r.effected[key] {
		r.restart()
		r.effected[key], r.counts[key] = true, 1
	}
}

// signature ignores the order of the arguments and the space between them.
func signature(call llm.Call) string {
	var arguments any
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil {
		return call.Name + " " + call.Arguments
	}
	canonical, _ := json.Marshal(arguments) // what decoded will encode
	return call.Name + " " + string(canonical)
}
