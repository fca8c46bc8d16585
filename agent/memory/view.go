package memory

import (
	"slices"
	"strings"
	"time"
)

// view is what the log comes to for one project.
type view struct {
	facts     []Fact            // the user's and the project's, oldest first
	forgotten map[string]bool   // by id
	hashes    map[string]bool   // of the forgotten facts
	successor map[string]Fact   // by the id of the fact that it superseded
	read      map[string][]Fact // by the digest of words that have been read, what came of that
	off       map[Scope]bool
	// learnAfter is when a fact was last forgotten, or memory last turned on. Nothing
	// is learned from older words, so no wording of them brings a fact back.
	learnAfter time.Time
}

func newView(records []record, project string) *view {
	v := &view{forgotten: map[string]bool{}, successor: map[string]Fact{}, read: map[string][]Fact{}, off: map[Scope]bool{}}
	v.hashes = map[string]bool{}
	known := map[string]Fact{}
	for _, r := range records {
		for _, fact := range r.Facts {
			if (fact.Project == "" || fact.Project == project) && known[fact.ID].ID == "" {
				known[fact.ID] = fact
				v.add(fact)
			}
		}
		for _, id := range r.IDs {
			if fact, ok := known[id]; ok {
				v.forgotten[id], v.learnAfter = true, r.Time
				v.hashes[hashOf(termsOf(fact.Text))] = true // an older release kept the text, and no hash
			}
		}
		for id, hash := range r.Hashes {
			if v.forgotten[id] {
				v.hashes[hash] = true
			}
		}
		if r.Project != "" && r.Project != project {
			continue
		}
		for _, digest := range r.Read {
			v.read[digest] = r.Facts
		}
		scope := Project
		if r.Project == "" {
			scope = User
		}
		if r.Op == opOn || r.Op == opOff {
			v.off[scope], v.learnAfter = r.Op == opOff, r.Time
		}
	}
	return v
}

func (v *view) add(fact Fact) {
	v.facts = append(v.facts, fact)
	for _, id := range fact.Replaces {
		v.successor[id] = fact
	}
}

// hasRead is false for words that were said again after what they taught was superseded.
func (v *view) hasRead(digest string, said time.Time) bool {
	facts, read := v.read[digest]
	return read && !slices.ContainsFunc(facts, func(f Fact) bool {
		newer, superseded := v.successor[f.ID]
		return superseded && said.After(newer.Time)
	})
}

func (v *view) isOff() bool { return v.off[User] || v.off[Project] }

func (v *view) where(keep func(Fact) bool) []Fact {
	facts := []Fact{}
	for _, fact := range v.facts {
		if keep(fact) {
			facts = append(facts, fact)
		}
	}
	return facts
}

// live lists the facts that are neither forgotten nor superseded.
func (v *view) live(scope Scope) []Fact {
	return v.where(func(f Fact) bool { return f.in(scope) && !v.forgotten[f.ID] && v.successor[f.ID].ID == "" })
}

func (f Fact) in(scope Scope) bool { return scope == "" || f.Scope == scope }

// find takes an id, or the start of only one.
func (v *view) find(id string) (Fact, error) {
	if id == "" {
		return Fact{}, badInputf("the id is empty: `lode memory list` shows the ids")
	}
	found := v.where(func(f Fact) bool { return strings.HasPrefix(f.ID, strings.ToLower(id)) })
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(f Fact) bool { return v.forgotten[f.ID] })
	}
	switch len(found) {
	case 0:
		return Fact{}, badInputf("no fact here has the id %q: `lode memory list` shows the ids", id)
	case 1:
		return found[0], nil
	}
	return Fact{}, badInputf("%q begins the ids %s: give more of it", id, strings.Join(IDs(found), ", "))
}

// IDs lists the ids of facts.
func IDs(facts []Fact) []string {
	var ids []string
	for _, fact := range facts {
		ids = append(ids, fact.ID)
	}
	return ids
}
