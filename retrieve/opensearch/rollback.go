package opensearch

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrRollback is wrapped by the error for a commit that comes before the published one.
var ErrRollback = errors.New("publishing it would roll the repository back: give --force to do that")

// History is what a publisher's clone knows of a commit's place, which in CI is often little.
type History struct {
	// Ancestors are ids of commits before it, the nearest first.
	Ancestors []string
	// Precedes reports whether it is an ancestor of another commit, and whether the clone can tell.
	Precedes func(commit string) (precedes, known bool)
}

// A manifest keeps the starts of the ids of some commits before its own, for clones that lack that one.
// Every search reads it, so they are few.
const (
	MaxEarlier = 40
	shortID    = 12
)

func short(id string) string { return id[:min(len(id), shortID)] }

// checkOrder refuses to put p in the place of a later commit. It asks git, then the manifest, and last the dates.
func (p *Publication) checkOrder(m *manifest) error {
	if p.History == nil || p.Force || m.Commit == "" || m.Commit == p.Commit || slices.Contains(p.History.Ancestors, m.Commit) {
		return nil
	}
	precedes, known := p.History.Precedes(m.Commit)
	switch {
	case precedes || !known && slices.Contains(m.Earlier, short(p.Commit)):
		return fmt.Errorf("%s is published at %.7s, which comes after commit %.7s; %w", m.Name, m.Commit, p.Commit, ErrRollback)
	case !known && m.Committed.After(p.Committed):
		return fmt.Errorf("%s is published at %.7s of %s, and commit %.7s is older; %w",
			m.Name, m.Commit, m.Committed.Format(time.DateTime), p.Commit, ErrRollback)
	}
	return nil
}

// earlierThan lists the commits before p, once it has taken the place of m's.
func (p *Publication) earlierThan(m *manifest) (earlier []string) {
	if p.History == nil {
		return nil
	}
	ids := p.History.Ancestors
	if !p.Force && m.Commit != "" {
		ids = slices.Concat([]string{m.Commit}, ids, m.Earlier)
	}
	for _, id := range ids {
		id = short(id)
		if len(earlier) < MaxEarlier && id != short(p.Commit) && !slices.Contains(earlier, id) {
			earlier = append(earlier, id)
		}
	}
	return earlier
}
