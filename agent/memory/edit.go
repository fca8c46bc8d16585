package memory

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxLength = 500  // of a fact, in characters
	maxFacts  = 2000 // in force in one project
)

// Listing is the memory of a project.
type Listing struct {
	Facts    []Fact `json:"facts"`         // those in force, oldest first
	Off      Scope  `json:"off,omitempty"` // the widest scope in which memory is turned off
	Snapshot string `json:"snapshot"`      // the path of the page that lists every project's
}

// List returns the facts in force.
func (s *Store) List(scope Scope) (Listing, error) {
	v, err := s.load()
	if err = cmp.Or(scope.check(), err); err != nil {
		return Listing{}, err
	}
	listing := Listing{Facts: v.live(scope), Snapshot: s.snapshotPath()}
	if v.off[User] {
		listing.Off = User
	} else if v.off[Project] {
		listing.Off = Project
	}
	return listing, nil
}

// Draft is a fact that the user wants kept.
type Draft struct {
	Text  string
	Scope Scope // Project unless it is set
	// Always says whether it bears on every task. By default one about how to answer does.
	Always   *bool
	Replaces []string // ids, or their starts
}

// Add keeps a fact, even one that was forgotten. If it is in force already, that one is returned.
func (s *Store) Add(draft Draft) (fact Fact, err error) {
	if fact, err = s.newFact(draft); err != nil {
		return Fact{}, err
	}
	err = s.update(func(v *view) (*record, error) {
		for _, id := range draft.Replaces {
			old, err := v.find(id)
			if err != nil {
				return nil, err
			}
			fact.Replaces = append(fact.Replaces, old.ID)
		}
		if same, ok := v.holds(fact); ok && fact.Replaces == nil && (draft.Always == nil || same.Always == fact.Always) {
			fact = same
			return nil, nil
		}
		err := v.admit(&fact)
		return &record{Op: opAdd, Facts: []Fact{fact}}, err
	})
	return fact, err
}

func (s *Store) newFact(draft Draft) (Fact, error) {
	text := strings.Join(strings.Fields(draft.Text), " ")
	switch length := utf8.RuneCountInString(text); {
	case length > maxLength:
		return Fact{}, badInputf("the fact has %d characters, and the limit is %d: split it, or put it in AGENTS.md", length, maxLength)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return Fact{}, badInputf("the fact has control characters or is not UTF-8: give it as plain text")
	case !strings.ContainsFunc(text, unicode.IsLetter):
		return Fact{}, badInputf("the fact has no words")
	}
	if found := slices.Concat(s.secrets().Find(draft.Text), s.secrets().Find(text)); len(found) > 0 {
		return Fact{}, badInputf("the fact seems to hold %s, and no secret is stored: name the variable or file that has it", found[0].Kind)
	}
	fact := Fact{Text: text, Scope: cmp.Or(draft.Scope, Project), Always: isAboutAnswers(text), Time: time.Now().UTC()}
	if draft.Always != nil {
		fact.Always = *draft.Always
	}
	fact.Project = s.owner(fact.Scope)
	return fact, fact.Scope.check()
}

// holds finds a fact in force that says the same, as widely.
func (v *view) holds(fact Fact) (Fact, bool) {
	for _, old := range v.live("") {
		if plain(old.Text) == plain(fact.Text) && (old.Scope == User || fact.Scope == Project) {
			return old, true
		}
	}
	return Fact{}, false
}

// admit gives fact its id, and has it supersede those that it restates or negates.
func (v *view) admit(fact *Fact) error {
	live, gist := v.live(""), gistOf(fact.Text)
	for _, old := range live {
		if plain(old.Text) == plain(fact.Text) || gist.sameTerms(gistOf(old.Text)) {
			fact.Replaces = append(fact.Replaces, old.ID)
		}
	}
	if len(live) >= maxFacts && fact.Replaces == nil {
		return badInputf("the memory has %d facts, which is its limit: forget some", len(live))
	}
	slices.Sort(fact.Replaces)
	fact.ID, fact.Replaces = strings.ToLower(rand.Text()[:8]), slices.Compact(fact.Replaces)
	v.add(*fact)
	return nil
}

// Turn switches recalling and learning on or off: for the Project, or else everywhere. The facts stay.
func (s *Store) Turn(on bool, scope Scope) error {
	if err := scope.check(); err != nil {
		return err
	}
	return s.update(func(v *view) (*record, error) {
		switch {
		case v.off[cmp.Or(scope, User)] != on:
			return nil, nil
		case on:
			return &record{Op: opOn, Project: s.owner(scope)}, nil
		}
		return &record{Op: opOff, Project: s.owner(scope)}, nil
	})
}
