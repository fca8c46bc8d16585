package memory

import (
	"context"
	_ "embed" // for the prompt
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/text/textsize"
)

//go:embed learn.txt
var learnPrompt string

const (
	maxLearned = 5  // facts from one reply
	maxKnown   = 12 // facts that the model may say are replaced
)

// Lesson is what came of reading the user's words.
type Lesson struct {
	Facts []Fact `json:"facts"`
	// Refused says why each of the model's other candidates was not kept, without quoting it.
	Refused []string `json:"refused,omitempty"`
}

// candidate is a fact as the model proposes it.
type candidate struct {
	Quote    string
	Scope    Scope
	Always   bool
	Replaces string
}

// proposal is a candidate that the user did say.
type proposal struct {
	Fact
	source source
}

// Learn keeps what is lasting in the user's own words and approved plans in h,
// and sees nothing else of it. It asks once, about up to so many tokens, or not
// at all if there is plainly nothing new. The model only points: a fact is
// always a passage of those words. After an error nothing has changed.
func (s *Store) Learn(ctx context.Context, h session.History, tokens int, ask func(llm.Request) (llm.Reply, error)) (Lesson, error) {
	v, err := s.load()
	if err != nil || v.isOff() {
		return Lesson{}, err
	}
	sources := s.sources(v, h, tokens*3/4)
	if sources == nil {
		return Lesson{}, nil
	}
	request, known := s.request(ctx, v, sources, tokens/4)
	reply, err := ask(request)
	if err != nil {
		return Lesson{}, err
	}
	candidates, err := parseCandidates(reply)
	if err != nil {
		for _, source := range sources {
			s.tried.Store(source.digest, true)
		}
		return Lesson{}, err
	}
	var proposals []proposal
	var refused []string
	for _, c := range candidates[:min(len(candidates), maxLearned)] {
		p, why := s.check(c, sources, known)
		p.Session = h.Header().Session
		if why == "" {
			proposals = append(proposals, p)
		} else {
			refused = append(refused, why)
		}
	}
	lesson, err := s.keep(ctx, proposals, sources)
	lesson.Refused = append(refused, lesson.Refused...)
	return lesson, err
}

// request also returns the facts that it shows, in up to so many tokens.
func (s *Store) request(ctx context.Context, v *view, sources []source, tokens int) (llm.Request, []Fact) {
	var said, shown strings.Builder
	var texts []string
	for _, source := range sources {
		tag := "message"
		if source.plan {
			tag = "plan"
		}
		fmt.Fprintf(&said, "<%s>\n%s\n</%[1]s>\n", tag, source.text)
		texts = append(texts, source.text)
	}
	var known []Fact
	for _, fact := range s.newMatcher(ctx, v.live("")).nearest(ctx, strings.Join(texts, "\n"), -1, maxKnown) {
		line := fmt.Sprintf("<known id=%q>%s</known>\n", fact.ID, fact.Text)
		tokens -= textsize.EstimateTokens(line)
		if tokens >= 0 {
			shown.WriteString(line)
			known = append(known, fact)
		}
	}
	return llm.Request{System: strings.TrimSpace(learnPrompt), Messages: []llm.Message{{Role: llm.User, Text: shown.String() + said.String()}}}, known
}

// parseCandidates takes the first list in a reply, as models put words and fences round it.
func parseCandidates(reply llm.Reply) ([]candidate, error) {
	text := reply.Text
	if _, answer, thought := strings.Cut(text, "</think>"); thought {
		text = answer
	}
	if at := strings.IndexByte(text, '['); at >= 0 {
		var candidates []candidate
		if json.NewDecoder(strings.NewReader(text[at:])).Decode(&candidates) == nil {
			return candidates, nil
		}
	}
	return nil, errors.New("the model's reply was not a list of facts")
}

// check holds a candidate against the user's words, and says why if it fails.
func (s *Store) check(c candidate, sources []source, known []Fact) (p proposal, refusal string) {
	for _, source := range slices.Backward(sources) {
		text, ok := quoted(source.text, c.Quote)
		if !ok {
			continue
		}
		if secret.HasMask(text) {
			return p, "it holds a secret"
		}
		draft := Draft{Text: text, Scope: Project, Always: new(!source.plan && (c.Always || isAboutAnswers(text)))}
		if c.Scope == User && !source.plan {
			draft.Scope = User
		}
		fact, err := s.newFact(draft)
		if err != nil || len(gistOf(text).terms) == 0 {
			return p, "it is too long, or says nothing"
		}
		fact.Time = source.time
		if slices.Contains(IDs(known), c.Replaces) {
			fact.Replaces = []string{c.Replaces}
		}
		return proposal{fact, source}, ""
	}
	return p, "it is not in your words"
}

// keep judges by the log as it is now, since a fact may have been forgotten while the model was asked.
func (s *Store) keep(ctx context.Context, proposals []proposal, sources []source) (lesson Lesson, err error) {
	err = s.update(func(v *view) (*record, error) {
		if v.isOff() {
			return nil, nil
		}
		slices.SortStableFunc(proposals, func(a, b proposal) int { return a.source.time.Compare(b.source.time) })
		for _, p := range proposals {
			if _, held := v.holds(p.Fact); held || v.outdates(p) {
				continue
			}
			if !p.source.time.After(v.learnAfter) || v.hasForgotten(p) {
				lesson.Refused = append(lesson.Refused, "it may be one that you had lode forget; `lode memory add` keeps it all the same")
			} else if err := v.admit(&p.Fact); err != nil {
				return nil, err
			} else {
				lesson.Facts = append(lesson.Facts, p.Fact)
			}
		}
		r := &record{Op: opAdd, Project: s.project(), Facts: lesson.Facts}
		for _, source := range sources {
			r.Read = append(r.Read, source.digest)
		}
		return r, ctx.Err()
	})
	if err != nil {
		return Lesson{}, err
	}
	return lesson, nil
}

// outdates holds if p would replace a fact that came after its words, as when an old session is read late.
func (v *view) outdates(p proposal) bool {
	gist := gistOf(p.Text)
	return slices.ContainsFunc(v.facts, func(f Fact) bool {
		return f.Time.After(p.source.time) && (slices.Contains(p.Replaces, f.ID) || gist.sameTerms(gistOf(f.Text)))
	})
}
