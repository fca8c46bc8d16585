package agent

import (
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// sighted is the output's sightings, for the journal: there they outlast the process, and follow a rewind.
func sighted(output tools.Output) (sightings []session.Sighting) {
	for _, s := range output.Sighted {
		sightings = append(sightings, session.Sighting(s))
	}
	return sightings
}

func (r *run) sighting(path string) tools.Sighting {
	return tools.Sighting(r.journal.History().Sighting(path))
}
