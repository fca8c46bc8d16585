package features

import (
	"slices"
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
	titleIDF, titleNameIDF float64  // sums over titleWords
	name                   *term    // all of a query that is one word, or the last part of a qualified name
	isLiteral              bool     // short, but too long or too odd to stand in a text by chance
	flags                  []string // of a command, as in -k and --dry-run
	cues                   []foundCue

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
		q.cues, q.flags = cuesIn(q.Title), flagsIn(q.Title)
		q.isLiteral = spaces >= 3 || strings.ContainsAny(q.Title, `(<=%"'[{`) || spaces > 0 && strings.Contains(q.Title, ":")
	}
	for i := range q.terms {
		t := &q.terms[i]
		*t = term{Term: &source.Terms[i], weight: source.Terms[i].Weight()}
		if t.Kind == retrieve.Related {
			continue
		}
		q.byText[t.Text], t.root = t, words.Root(t.Text)
		if q.IsName() && t.Kind != retrieve.Definition {
			q.name = t // an identifier's compound follows its words
		}
		if t.InTitle && t.Kind == retrieve.Word {
			q.titleWords = append(q.titleWords, t)
			q.titleIDF += t.FileIDF
			q.titleNameIDF += t.NameIDF
		}
	}
	return q
}

func flagsIn(query string) (flags []string) {
	for field := range strings.FieldsSeq(query) {
		flag, _, _ := strings.Cut(strings.Trim(field, "`'\"?.,"), "=")
		if name := strings.TrimLeft(flag, "-"); name != flag && name != "" && name[0] > '9' && isWordByte(name[0]) {
			flags = append(flags, flag)
		}
	}
	return flags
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

// cue tells that a query is after something other than the implementation. A
// hint may as well be about code, and only makes up for the role's handicap; a
// request puts the role first. ^ and $ stand for the query's ends.
type cue struct {
	role            retrieve.Role
	paths           string // if set, only files with one of these in their path
	requests, hints string
}

var cues = []cue{
	{
		role: retrieve.Test,
		requests: "^ tests,tests $,^ test for,^ test that,^ test of,tests for,tests of,tests that,tests cover,test covers,test checks,which test," +
			"unit test,unit tests,integration test,integration tests,regression test,test case for,test cases for,tested $,specs for,^ spec for",
		hints: "^ test,test $,tests,tested,test case,test cases,test suite,test fixture,test fixtures,specs $",
	},
	{
		role: retrieve.Documentation,
		requests: "^ docs,docs $,the docs,docs for,docs on,docs about,^ documentation,documentation $,the documentation,documentation for," +
			"documentation on,documentation about,documented,readme,tutorial,guide,faq,quickstart,getting started,contributing,contribute," +
			"instructions for,instructions $,how to install,i install,code of conduct,user manual",
		hints: "docs,documentation,manual,how do i,how can i,how to,installation,license,licence,security policy,instructions",
	},
	{role: retrieve.Changelog, requests: "changelog,change log,release notes,what changed,what is new,what s new"},
	{
		role: retrieve.Configuration,
		requests: "config file $,configuration file $,config file for,configuration file for,build configuration,build config,build settings," +
			"linter config,linter configuration,linter settings,lint config,project dependencies,package metadata",
		hints: "configuration $,config $,settings $,^ configuration,^ config for,^ settings,configured,linter,linters,dependencies,yaml,toml,manifest",
	},
	{retrieve.Configuration, "workflows/,ci.,ci/,travis,appveyor,pipeline", "ci,github actions,github workflow,continuous integration", "workflow"},
	{retrieve.Configuration, "docker,compose,container", "dockerfile,docker image,docker compose", "docker"},
	{retrieve.Configuration, "makefile", "makefile,make target", ""},
	{role: retrieve.Example, requests: "^ example,^ examples,example $,examples $,example of,an example,examples of,sample code,benchmark for,benchmarks for", hints: "example,demo,benchmark,benchmarks"},
	{role: retrieve.Asset, requests: "stylesheet,css for,css $", hints: "css,styles,html template"},
	{role: retrieve.Vendored, requests: "vendored", hints: "vendor,third party"},
}

// foundCue is a cue that a query gives: with strength 1 for a request, and less for a hint.
type foundCue struct {
	cue
	strength float64
}

func cuesIn(query string) (found []foundCue) {
	const hint = 0.35
	spaced := " ^ "
	for field := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.ContainsAny(strings.Trim(field, "."), "./@") { // example.com asks for no example
			spaced += strings.Join(strings.FieldsFunc(field, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }), " ") + " "
		}
	}
	spaced = strings.Join(strings.Fields(spaced), " ")
	spaced = " " + spaced + " $ "
	says := func(phrases string) bool {
		return slices.ContainsFunc(strings.Split(phrases, ","), func(phrase string) bool { return strings.Contains(spaced, " "+phrase+" ") })
	}
	for _, c := range cues {
		if strength := max(is(says(c.requests)), hint*is(says(c.hints))); strength > 0 {
			found = append(found, foundCue{c, strength})
		}
	}
	return found
}

// askedFor also takes the query's word for it when it names the file, or is a
// name that no implementation defines.
func askedFor(f *file) float64 {
	const byName = 0.4 // of the files of the kind requested, the one that the query names is meant
	if f.Role == retrieve.Implementation {
		return f.mention.strength / 3
	}
	strength := max(f.mention.strength, is(!f.pool.implemented && f.best(definesQuery) > 0))
	for _, c := range f.pool.cues {
		if c.role == f.Role && slices.ContainsFunc(strings.Split(c.paths, ","), func(part string) bool { return strings.Contains(strings.ToLower(f.Path), part) }) {
			strength = max(strength, c.strength+byName*is(c.strength == 1 && f.name.whole))
		}
	}
	return strength
}
