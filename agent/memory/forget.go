package memory

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/text/erase"
)

// Forget erases facts, by their ids or the starts of them. If one is wrong, none is forgotten.
func (s *Store) Forget(ids ...string) ([]Fact, error) {
	return s.forget(func(v *view) (facts []Fact, err error) {
		for _, id := range ids {
			fact, err := v.find(id)
			if err != nil {
				return nil, err
			}
			facts = append(facts, fact)
		}
		return facts, nil
	})
}

// Clear erases every fact of a scope, superseded ones too. It leaves those of other projects.
func (s *Store) Clear(scope Scope) ([]Fact, error) {
	return s.forget(func(v *view) ([]Fact, error) {
		return v.where(func(f Fact) bool { return f.in(scope) }), scope.check()
	})
}

// forget returns those of the picked facts that were not yet forgotten. The log loses a text last,
// so that the next call finishes what a crash, a failure or an older release has left.
func (s *Store) forget(pick func(*view) ([]Fact, error)) (forgotten []Fact, err error) {
	var erased []Fact
	err = s.update(func(v *view) (*record, error) {
		picked, err := pick(v)
		if err != nil {
			return nil, err
		}
		ids := IDs(picked)
		forgotten = v.where(func(f Fact) bool { return !v.forgotten[f.ID] && !f.isErased() && slices.Contains(ids, f.ID) })
		r := &record{Op: opForget, IDs: IDs(forgotten), Hashes: map[string]string{}}
		for _, fact := range v.where(func(f Fact) bool { return !f.isErased() && (v.forgotten[f.ID] || slices.Contains(ids, f.ID)) }) {
			v.forgotten[fact.ID], r.Hashes[fact.ID] = true, hashOf(termsOf(fact.Text))
		}
		erased = v.where(func(f Fact) bool { return !f.isErased() && v.isLost(f) })
		if len(r.Hashes) == 0 {
			return nil, nil
		}
		return r, nil
	})
	if err != nil || len(erased) == 0 {
		return forgotten, err
	}
	err = errors.Join(s.eraseFromJournals(erased), s.eraseFromTyped(erased), s.eraseFromPlans(erased))
	if err == nil {
		err = s.update(func(*view) (*record, error) { return nil, s.eraseFromLog(erased) })
	}
	if err != nil {
		return forgotten, fmt.Errorf("it is forgotten, but its text is not erased yet: %w; mend that, and forget it again", err)
	}
	return forgotten, nil
}

// isLost holds for a forgotten fact, and for its earlier wordings, which no command shows any more.
// A fact for every project stays, though one project has replaced it.
func (v *view) isLost(f Fact) bool {
	for range v.facts { // a log that was edited by hand may lead in a circle
		newer, superseded := v.successor[f.ID]
		if v.forgotten[f.ID] || !superseded || newer.Project != f.Project && newer.Project != "" {
			break
		}
		f = newer
	}
	return v.forgotten[f.ID]
}

// isErased knows the asterisks that are left of a text. No fact has so few words.
func (f Fact) isErased() bool { return strings.Trim(f.Text, "*") == "" }

func (s *Store) eraseFromJournals(facts []Fact) error {
	if s.sessions == "" {
		return nil
	}
	texts, learnedFrom := map[string]string{}, map[string]bool{}
	for _, fact := range facts {
		texts[fact.ID], learnedFrom[fact.Session] = fact.Text, true
	}
	all, err := s.sessions.All()
	for _, saved := range all {
		err = errors.Join(err, saved.Erase(texts, learnedFrom[saved.ID]))
	}
	return err
}

func (s *Store) eraseFromPlans(facts []Fact) error {
	if s.plans == nil {
		return nil
	}
	projects := map[string]string{} // by folder, as git has to be asked
	return s.plans(func(root string) (texts []string) {
		if projects[root] == "" {
			projects[root] = projectOf(root)
		}
		for _, fact := range facts {
			if fact.Project == "" || fact.Project == projects[root] {
				texts = append(texts, fact.Text)
			}
		}
		return texts
	})
}

func (s *Store) eraseFromTyped(facts []Fact) (err error) {
	var texts []string
	for _, fact := range facts {
		texts = append(texts, fact.Text)
	}
	lists, _ := os.ReadDir(s.typed) // there may be none
	for _, list := range lists {
		if filepath.Ext(list.Name()) == ".json" {
			err = errors.Join(err, disk.Overwrite(filepath.Join(s.typed, list.Name()), func(content []byte) {
				_, messages, _ := bytes.Cut(content, []byte("["))
				erase.Find(texts).From(messages)
			}))
		}
	}
	return err
}

// eraseFromLog writes in place, as other processes wait for a lock on this very file.
func (s *Store) eraseFromLog(facts []Fact) error {
	ids := IDs(facts)
	field := regexp.MustCompile(`"id":\s*"([^"]+)",\s*"text":\s*"(` + erase.Inside + `)`)
	return disk.Overwrite(s.logPath(), func(log []byte) {
		for _, m := range field.FindAllSubmatch(log, -1) {
			if slices.Contains(ids, string(m[1])) {
				erase.All(m[2])
			}
		}
	})
}

// termsOf are the same for texts that differ only in order, endings, fillers and negation.
func termsOf(text string) []string { return slices.Sorted(maps.Keys(gistOf(text).terms)) }

func hashOf(terms []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(terms, " "))))
}

const (
	// A new fact is a forgotten one if this share of its terms has that one's hash.
	// For a plan less is enough, as the model that wrote it may have been told the fact.
	forgottenShare, forgottenShareOfPlan = 0.6, 0.33
	// maxSubsetTerms bounds the search among subsets. A longer fact is compared whole.
	maxSubsetTerms = 16
)

// hasForgotten reports whether p says again what was forgotten.
func (v *view) hasForgotten(p proposal) bool {
	terms, share := termsOf(p.Text), forgottenShare
	if p.source.plan {
		share = forgottenShareOfPlan
	}
	if len(terms) > maxSubsetTerms || len(v.hashes) == 0 {
		return v.hashes[hashOf(terms)]
	}
	for chosen := range 1 << len(terms) {
		var subset []string
		for i, term := range terms {
			if chosen>>i&1 == 1 {
				subset = append(subset, term)
			}
		}
		if float64(len(subset)) >= share*float64(len(terms)) && v.hashes[hashOf(subset)] {
			return true
		}
	}
	return false
}
