package mcpserver

import (
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/tools"
)

// sight is what another agent has been shown, which keeps write from replacing what it has not.
type sight struct {
	mu        sync.Mutex
	sightings map[string]tools.Sighting
	lines     map[shownLine]uint64
}

type shownLine struct {
	path   string
	number int
}

// scope has a tool that only looks give every line again: what the agent still remembers is not known.
func (s *sight) scope(tool tools.Tool, tokens int) tools.Scope {
	return tools.Scope{
		Tokens: tokens, Vision: true,
		Seen: func(path string, line int, text string) bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return !tool.ReadOnly && s.lines[shownLine{path, line}] == xxhash.Sum64String(text)
		},
		Sighted: func(path string) tools.Sighting {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.sightings[path]
		},
	}
}

func (s *sight) note(output tools.Output) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines == nil {
		s.sightings, s.lines = map[string]tools.Sighting{}, map[shownLine]uint64{}
	}
	for _, sighting := range output.Sighted {
		s.sightings[sighting.Path] = sighting
	}
	for _, span := range output.Shown {
		for i, text := range strings.Split(span.Text, "\n") {
			s.lines[shownLine{span.Path, span.StartLine + i}] = xxhash.Sum64String(text)
		}
	}
}
