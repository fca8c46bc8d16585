package memory

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxRecalled = 5    // facts for one task, beside those for every task
	maxQuery    = 2000 // bytes of a task: a long one would share words with every fact
	factFraming = 6    // tokens
)

// The least score of a fact that bears on a task, with vectors and without.
// Both were chosen on testdata/relevance.txt.
const leastScore, leastWords = 0.4, 0.1

// subject is the start of task, without the words that any task may have.
func subject(task string) string {
	common := strings.Fields("add write fix make create implement change update remove new code function file")
	return strings.Join(slices.DeleteFunc(strings.Fields(textsize.Head(task, maxQuery)), func(word string) bool {
		return slices.Contains(common, strings.ToLower(word))
	}), " ")
}

// InForce lists the facts that a model may be told, which are none while memory is off.
func (s *Store) InForce() ([]Fact, error) {
	v, err := s.load()
	if err != nil || v.isOff() {
		return nil, err
	}
	return v.live(""), nil
}

// Relevant picks from facts the few that bear on task and fit in so many tokens, and keeps their order.
func (s *Store) Relevant(ctx context.Context, facts []Fact, task string, tokens int) []Fact {
	var general, particular []Fact
	for _, fact := range facts {
		if fact.Always {
			general = append(general, fact)
		} else {
			particular = append(particular, fact)
		}
	}
	slices.Reverse(general)
	m, least := s.newMatcher(ctx, particular), leastScore
	if m.vectors == nil {
		least = leastWords
	}
	near := m.nearest(ctx, subject(task), least, maxRecalled)

	picked, used := map[string]bool{}, 0
	take := func(facts []Fact, limit int) {
		for _, fact := range facts {
			if size := textsize.EstimateTokens(fact.Text) + factFraming; !picked[fact.ID] && used+size <= limit {
				picked[fact.ID], used = true, used+size
			}
		}
	}
	take(general, tokens/2) // neither kind crowds the other out
	take(near, tokens)
	take(general, tokens)
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return !picked[f.ID] })
}
