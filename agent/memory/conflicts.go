package memory

import (
	"context"
	"slices"
)

// Conflict is two facts that disagree, or seem to.
type Conflict struct {
	// Superseded means that only Newer holds. Otherwise both are in force, and lode only suspects them.
	Superseded bool `json:"superseded"`
	Older      Fact `json:"older"`
	Newer      Fact `json:"newer"`
}

// Two facts are suspect from this overlap of their terms, or this cosine.
const rivalWords, rivalMeaning = 0.33, 0.6

// Conflicts lists what has been superseded, and then the facts in force that are so alike that they may contradict each other.
func (s *Store) Conflicts(ctx context.Context) ([]Conflict, error) {
	v, err := s.load()
	if err != nil {
		return nil, err
	}
	conflicts := []Conflict{}
	for _, older := range v.facts {
		if newer, ok := v.successor[older.ID]; ok && !v.forgotten[newer.ID] && !v.forgotten[older.ID] {
			conflicts = append(conflicts, Conflict{true, older, newer})
		}
	}
	m := s.newMatcher(ctx, v.live(""))
	for i, newer := range m.facts {
		for j, older := range m.compare(ctx, newer.Text)[:i] {
			if m.gists[i].rivals(m.gists[j]) || older.meaning >= rivalMeaning {
				conflicts = append(conflicts, Conflict{false, older.Fact, newer})
			}
		}
	}
	return conflicts, ctx.Err()
}

// Rivals lists the facts in force that fact may contradict, going by their words alone.
func (s *Store) Rivals(fact Fact) []Fact {
	facts, _ := s.InForce() // it is only a hint
	gist := gistOf(fact.Text)
	return slices.DeleteFunc(facts, func(other Fact) bool { return other.ID == fact.ID || !gist.rivals(gistOf(other.Text)) })
}

// rivals holds if the two share much, or if just one is negated and one names all that the other is about.
func (g gist) rivals(other gist) bool {
	shared := g.shared(other)
	return g.overlap(other) >= rivalWords || g.negated != other.negated && shared > 0 && shared == min(len(g.terms), len(other.terms))
}
