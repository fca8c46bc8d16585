package memory

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/lode/lode/internal/text/words"
)

// fillers say nothing of what a fact or a task is about.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a about again all also always am an and any anymore are as at avoid be because been but by can cannot could did do does doesn
		don dont each ever every for forward from going had has have here how i if in instead into is isn it its just like ll longer me more
		must my never no not now of on only or our over please prefer preferred prefers rather re remember s shall should shouldn so stop t than that
		the their them then there these they this those to us use used uses using ve want was we were what when where which why will
		with won would you your`) {
		set[word] = true
	}
	return set
})

type expressions struct{ negation, qualifier, lasting, answers, sentence, pasted *regexp.Regexp }

var english = sync.OnceValue(func() expressions {
	const negation = `\b(?:no|not|never|dont|cannot|avoid|stop|without)\b|n['’]t\b`
	return expressions{
		negation:  regexp.MustCompile(`(?i)` + negation),
		qualifier: regexp.MustCompile(`(?i)` + negation + `|\b(?:except|unless|only|but|if|when|whenever|until|instead|rather|for now|this time|this task)\b`),
		lasting: regexp.MustCompile(`(?i)` + negation + `|\b(?:always|prefer\w*|remember|from now|going forward|in (?:the )?future|henceforth|` +
			`decid\w+|decision|chose\w*|agreed|settled|convention\w*|policy|rule|style|standard|default to|by default|instead|rather|every|whenever|` +
			`must|should|only|use|uses|using|keep|stick|we|our|my|I(?:['’]m| am| like| love| hate| want| work)|call me|answers?|repl(?:y|ies)|respond|` +
			`be (?:brief|concise|terse)|this (?:project|repo\w*|codebase))\b`),
		answers: regexp.MustCompile(`(?i)^(?:(?:please|always|never|don['’]t|do not|from now on,?) )*(?:answer|reply|respond|explain|speak|talk|apologi[sz]e|` +
			`be (?:brief|concise|terse|direct|short))\b|\b(?:answers|replies|explanations|call me|ask me|tell me|(?:every|any|each) task|your (?:answer|reply|responses?))\b`),
		sentence: regexp.MustCompile(`[.!?]+\s+|[。！？]|\n`),
		pasted:   regexp.MustCompile("(?ms)^[ \t]*```.*?(?:^[ \t]*```|\\z)|^[ \t]*~~~.*?(?:^[ \t]*~~~|\\z)|^[ \t]*>[^\n]*"),
	}
})

// isAboutAnswers knows a preference for how to be answered, which bears on any task.
func isAboutAnswers(text string) bool { return english().answers.MatchString(text) }

// plain is text without what two copies of it may differ in.
func plain(text string) string {
	return strings.TrimRight(strings.ToLower(strings.Join(strings.Fields(text), " ")), ".!")
}

// gist is what a text is about.
type gist struct {
	terms   map[string]bool
	negated bool
}

func gistOf(text string) gist {
	g := gist{map[string]bool{}, english().negation.MatchString(text)}
	for _, word := range contentWords(text) {
		g.terms[words.Stem(word)] = true
	}
	// Signs tell C from C++ and C#.
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		field = strings.TrimRight(field, ".,;")
		if strings.ContainsAny(field, "+#=") && !unicode.IsPunct(rune(field[0])) {
			g.terms[field] = true
		}
	}
	return g
}

func (g gist) shared(other gist) (n int) {
	for term := range g.terms {
		if other.terms[term] {
			n++
		}
	}
	return n
}

// overlap is the share of the terms of either text that both have.
func (g gist) overlap(other gist, shared int) float64 {
	return float64(shared) / float64(max(len(g.terms)+len(other.terms)-shared, 1))
}

// sameTerms holds for texts that differ only in order, fillers and negation.
func (g gist) sameTerms(other gist) bool {
	return len(g.terms) > 0 && maps.Equal(g.terms, other.terms)
}

func contentWords(text string) (all []string) {
	for _, identifier := range words.Identifiers(text) {
		all = words.Split(all, identifier)
	}
	return slices.DeleteFunc(all, func(word string) bool { return fillers()[word] })
}

// gistText is what is embedded of text. Fillers would make all preferences look alike.
func gistText(text string) string { return strings.Join(contentWords(text), " ") }

// Conflict is two facts that disagree, or seem to.
type Conflict struct {
	// Superseded means that only Newer holds. Otherwise both are in force, and lode only suspects them.
	Superseded bool `json:"superseded"`
	Older      Fact `json:"older"`
	Newer      Fact `json:"newer"`
}

// Two facts are suspect from this overlap of their terms, or this cosine.
const conflictWords, conflictMeaning = 0.33, 0.6

// Conflicts lists what has been superseded, and then the facts in force that are so alike that they may contradict each other.
func (s *Store) Conflicts(ctx context.Context) ([]Conflict, error) {
	v, err := s.load()
	if err != nil {
		return nil, err
	}
	conflicts := []Conflict{}
	for _, older := range v.facts {
		if newer, ok := v.successor[older.ID]; ok && !v.forgotten[newer.ID] && !v.forgotten[older.ID] && !older.isErased() && !newer.isErased() {
			conflicts = append(conflicts, Conflict{true, older, newer})
		}
	}
	m := s.newMatcher(ctx, v.live(""))
	holders := map[string][]int{} // the facts so far, by their terms
	for i, newer := range m.facts {
		shared := make([]int, i)
		for term := range m.gists[i].terms {
			for _, j := range holders[term] {
				shared[j]++
			}
			holders[term] = append(holders[term], i)
		}
		for j, meaning := range m.meanings(ctx, newer.Text)[:i] {
			if m.gists[i].mayContradict(m.gists[j], shared[j]) || meaning >= conflictMeaning {
				conflicts = append(conflicts, Conflict{false, m.facts[j], newer})
			}
		}
	}
	return conflicts, ctx.Err()
}

// Rivals lists the facts in force that fact may contradict, going by their words alone.
func (s *Store) Rivals(fact Fact) []Fact {
	facts, _ := s.InForce() // it is only a hint
	gist := gistOf(fact.Text)
	return slices.DeleteFunc(facts, func(other Fact) bool {
		theirs := gistOf(other.Text)
		return other.ID == fact.ID || !gist.mayContradict(theirs, gist.shared(theirs))
	})
}

// mayContradict holds if the two share much, or if just one is negated and one names all that the other is about.
func (g gist) mayContradict(other gist, shared int) bool {
	return g.overlap(other, shared) >= conflictWords || g.negated != other.negated && shared > 0 && shared == min(len(g.terms), len(other.terms))
}
