package plan

import (
	"encoding/json"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

// attempt is what the entry of a milestone's task keeps for [Replay].
type attempt struct {
	Progress
	Begun bool `json:"begun,omitempty"` // an earlier run stopped at it
}

// Replay is [event.Replay], with a [Progress] where each milestone started and ended.
func Replay(h session.History) (past []event.Past) {
	var milestone attempt // of the task; the zero value if it is none
	for _, p := range event.Replay(h) {
		if _, starts := p.Event.(event.Started); starts {
			milestone = attempt{}
			if json.Unmarshal(h.Entry(p.Entry).Detail, &milestone) == nil {
				past = append(past, event.Past{Entry: p.Entry, Time: p.Time, Event: milestone.Progress})
			}
		}
		past = append(past, p)
		if done, ends := p.Event.(event.Done); ends && milestone.Number > 0 {
			ended := milestone.Progress
			ended.end(done, milestone.Begun)
			milestone.Begun = true
			past = append(past, event.Past{Entry: p.Entry, Time: p.Time, Event: ended})
		}
	}
	return past
}
