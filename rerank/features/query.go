package features

import (
	"strings"

	"github.com/lode/lode/internal/text/words"
	"github.com/lode/lode/retrieve"
)

// query is a retrieve.Query with its terms ready for lookup.
type query struct {
	*retrieve.Query
	terms                  []term
	byText                 map[string]*term
	titleWords             []*term
	titleIDF, titleNameIDF float64 // sums over titleWords
	isName                 bool    // one word, and no more
	isLiteral              bool    // short, but too long or too odd to stand in a text by chance
	cues                   []heardCue

	analyzer words.Analyzer
	words    []string
}

type term struct {
	*retrieve.Term
	weight float64
	root   string // what every word with this stem begins with
}

func newQuery(source *retrieve.Query) *query {
	q := &query{Query: source, terms: make([]term, len(source.Terms)), byText: map[string]*term{}}
	if !q.Long {
		spaces := strings.Count(q.Title, " ")
		q.isName, q.cues = spaces == 0, cuesIn(q.Title)
		q.isLiteral = spaces >= 3 || strings.ContainsAny(q.Title, `(<=%"'[{`) || spaces > 0 && strings.Contains(q.Title, ":")
	}
	for i := range q.terms {
		t := &q.terms[i]
		*t = term{Term: &source.Terms[i], weight: source.Terms[i].Weight()}
		if q.byText[t.Text], t.root = t, t.Text; len(t.Text) > 3 { // the stem of copy is copi, and of making, make
			t.root = strings.TrimSuffix(strings.TrimSuffix(t.Text, "i"), "e")
		}
		if t.InTitle && t.Kind == retrieve.Word {
			q.titleWords = append(q.titleWords, t)
			q.titleIDF += t.FileIDF
			q.titleNameIDF += t.NameIDF
		}
	}
	return q
}

// defined returns the term that asks for the definition of name, or nil.
func (q *query) defined(name string) *term {
	key := append(make([]byte, 0, 64), '=')
	for _, b := range []byte(name) {
		if b >= 'A' && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != '_' {
			key = append(key, b)
		}
	}
	return q.byText[string(key)]
}

// stems lists the stems of a name's words.
func (q *query) stems(name string) (stems []string) {
	for _, identifier := range words.Identifiers(name) {
		terms := q.analyzer.Terms(identifier)
		if len(terms) > 2 {
			terms = terms[:len(terms)-1]
		}
		stems = append(stems, terms...)
	}
	return stems
}

// resembles reports a word that shortens the other, as "ctx" and "conf" do
// "context" and "configur", or is a part of it, as "group" is of "routergroup".
func resembles(name, asked string) bool {
	if len(asked) >= 4 && strings.Contains(name, asked) || len(name) >= 3 && strings.HasPrefix(asked, name) {
		return true
	}
	if len(name) < 3 || len(name) > 4 || name[0] != asked[0] || strings.ContainsAny(name[1:], "aeiou") {
		return false
	}
	for _, r := range name {
		i := strings.IndexRune(asked, r)
		if i < 0 {
			return false
		}
		asked = asked[i+1:]
	}
	return true
}
