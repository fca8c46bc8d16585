package memory

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
)

// With -v it prints the table from which the thresholds were chosen.
func TestRelevance(t *testing.T) {
	data, err := os.ReadFile("testdata/relevance.txt")
	if err != nil {
		t.Fatal(err)
	}
	var facts []Fact
	tasks := map[string][]string{}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		} else if id, text, ok := strings.Cut(line, " = "); ok {
			facts = append(facts, Fact{ID: id, Text: text})
		} else if task, ids, ok := strings.Cut(line, " ->"); ok {
			tasks[task] = strings.Fields(ids)
		}
	}
	embedder := testenv.Embedder(t)
	vectors := (&Store{embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil }}).newMatcher(t.Context(), facts)
	words := (&Store{}).newMatcher(t.Context(), facts)
	score := func(m *matcher, least float64) (recall, precision float64) {
		var wanted, given, right float64
		for task, want := range tasks {
			wanted += float64(len(want))
			for _, fact := range m.nearest(t.Context(), subject(task), least, maxRecalled) {
				if given++; slices.Contains(want, fact.ID) {
					right++
				}
			}
		}
		t.Logf("vectors %v, least %.2f: %2.0f of %2.0f found, and %2.0f others, for %d tasks", m == vectors, least, right, wanted, given-right, len(tasks))
		return right / wanted, right / given
	}
	for _, least := range []float64{0.3, 0.35, 0.45, 0.5} {
		score(vectors, least)
	}
	for _, least := range []float64{0.05, 0.15, 0.2} {
		score(words, least)
	}
	for m, least := range map[*matcher]float64{vectors: minScore, words: minWordScore} {
		if recall, precision := score(m, least); recall < 0.7 || precision < 0.8 {
			t.Errorf("recall %.2f, precision %.2f", recall, precision)
		}
	}
}
