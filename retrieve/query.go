package retrieve

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/internal/text/words"
)

// Query is a Request taken apart.
type Query struct {
	Request
	// Long marks a text such as an issue, as against a question or a name.
	Long bool
	// Loose marks a short query that does not use the code's names, and so has Related terms.
	Loose bool
	// Title is the first line of a long query, and all of a short one.
	Title string
	Terms []Term
	// WantsTests says that a query for a pack asks for tests beside its work.
	WantsTests bool

	// Weak is set by a Reranker that finds no candidate likely to be what was asked for.
	Weak bool

	// These are set by View.Rank.
	Corpus Corpus
	// Similarity gives the cosine of the title with each text. It is nil if that is not to be had cheaply.
	Similarity func(texts []string) []float32

	like         Result
	asked        Request // which a View may not change
	spellChecked bool
	corrected    string            // the text, if its spelling is not as it was typed
	vector       []float32         // kept, so that a second pass asks no server again
	unknownWords bool              // the embedder knows none of its words
	isWord       func(string) bool // tells a word of the embedder's vocabulary, if it has one
}

// Corpus holds the counts and mean lengths that BM25 needs.
type Corpus struct {
	Files, Chunks                int
	ChunkBody, Body, Names, Path float64
}

const (
	longQueryWords = 30
	maxTitleBytes  = 300
)

func newQuery(ctx context.Context, req Request, view View) (*Query, error) {
	if req.Like == nil {
		return parseQuery(req), nil
	}
	like, err := view.ChunkAt(ctx, *req.Like)
	req.Query = like.Text
	q := parseQuery(req)
	q.like = like
	return q, err
}

func parseQuery(req Request) *Query {
	q := &Query{Request: req, asked: req}
	if text, _, ok := textfile.Decode([]byte(req.Query)); ok {
		q.Query = string(text)
	}
	q.Query = strings.TrimSpace(strings.ToValidUTF8(q.Query, " "))
	if req.Like == nil && (req.ForPack || countWords(q.Query) > longQueryWords) {
		q.Query, q.WantsTests = withoutChores(q.Query)
	}
	q.Title, q.Long = q.Query, countWords(q.Query) > longQueryWords
	if q.Long && req.Like == nil {
		q.Query = proseFirst(q.Query)
		q.Title, _, _ = strings.Cut(textsize.Head(q.Query, maxTitleBytes), "\n")
		q.Query = withoutBoilerplate(q.Query)
	}
	q.Terms = termsOf(q, true)
	if len(q.Terms) == 0 {
		q.Terms = termsOf(q, false)
	}
	return q
}

// IsName reports a query of one word, perhaps with signs in it, as in operator<< or --dry-run.
func (q *Query) IsName() bool { return !q.Long && !strings.ContainsAny(q.Query, " \n") }

func (q *Query) has(term string) bool {
	return slices.ContainsFunc(q.Terms, func(t Term) bool { return t.Text == term })
}

// forReading reports that the results are to be read as they are, and not to point to files.
func (q *Query) forReading() bool { return q.Long || q.Deep || q.ForPack }

func countWords(text string) (n int) {
	for range strings.FieldsSeq(text) {
		n++
		if n > longQueryWords {
			break
		}
	}
	return n
}

// Term is a term of the index that the query asks for.
type Term struct {
	Text     string
	Kind     TermKind
	Count    int // in the query
	InTitle  bool
	InProse  bool    // outside an example, a trace or a dump
	CodeLike bool    // written as code: in camel case, in backticks, before a bracket
	Strength float64 // of a Related term

	// These are set by View.Rank.
	ChunkIDF, FileIDF float64 // of the body; for a Definition, of the names
	NameIDF, PathIDF  float64
}

// TermKind says how a term came from the query.
type TermKind uint8

// The kinds of term.
const (
	Word       TermKind = iota
	Compound            // an identifier of several words
	Pair                // two neighbouring words, joined as an identifier would join them
	Definition          // matches the chunks that define a name
	Related             // not in the query, which may describe it
)

// Weight grows slowly with the term's count in the query.
func (t *Term) Weight() float64 {
	if t.Kind == Related {
		return min(t.Strength, 2) / 2
	}
	weight := 1 + math.Log(float64(t.Count))
	if t.InTitle {
		weight++
	}
	if t.Kind == Pair {
		weight /= 2
	}
	return weight
}

// maxTerms keeps the first ones; the rest of a longer query is left out.
const maxTerms = 1500

// termList gathers terms in order of first appearance.
type termList struct {
	terms    []Term
	position map[string]int
	analyzer words.Analyzer
	inProse  bool // of the present line
}

func termsOf(q *Query, dropStopWords bool) []Term {
	l := termList{position: map[string]int{}}
	if q.IsName() {
		l.add(index.DefinitionTerm(q.Query[strings.LastIndexAny(q.Query, ".:#")+1:]), Definition, Term{InTitle: true, CodeLike: true})
	}
	offset, fenced := 0, false
	for line := range strings.Lines(q.Query) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		l.inProse = offset == 0 || !fenced && !hasPrefix(line, "  ", "\t", ">>>", "$ ") && strings.Count(line, " ") >= 4
		l.addLine(line, len(q.Title)-offset, dropStopWords)
		offset += len(line)
	}
	return l.terms
}

func (l *termList) addLine(line string, titleEnd int, dropStopWords bool) {
	previous, previousEnd := "", 0
	for at, identifier := range words.Identifiers(line) {
		use := Term{InTitle: at < titleEnd, CodeLike: looksLikeCode(line, at, identifier)}
		lower := strings.ToLower(identifier)
		terms := l.analyzer.Terms(identifier)
		if len(identifier) == 1 && strings.HasSuffix(line[:at], "-") {
			for _, term := range words.FlagTerms(line, at) {
				l.add(term, Word, Term{InTitle: use.InTitle, CodeLike: true})
			}
		}
		if len(terms) == 0 || dropStopWords && !use.CodeLike && stopWords()[lower] {
			previous = ""
			continue
		}
		for i, text := range terms {
			kind := Word
			if i > 0 && i == len(terms)-1 {
				kind = Compound
			}
			l.add(text, kind, use)
		}
		if use.CodeLike || use.InTitle {
			l.add(index.DefinitionTerm(identifier), Definition, use)
		}
		if use.InTitle && previous != "" && at == previousEnd+1 {
			use.CodeLike = false
			l.add(words.Stem(strings.ReplaceAll(previous+lower, "_", "")), Pair, use)
			l.add(index.DefinitionTerm(previous+lower), Definition, use)
		}
		previous, previousEnd = lower, at+len(identifier)
	}
}

func (l *termList) add(text string, kind TermKind, use Term) {
	i, ok := l.position[text]
	if !ok {
		if len(l.terms) == maxTerms || text == "=" {
			return
		}
		i, l.position[text] = len(l.terms), len(l.terms)
		l.terms = append(l.terms, Term{Text: text, Kind: kind})
	}
	t := &l.terms[i]
	t.Count++
	t.InProse = t.InProse || l.inProse
	t.Kind = min(t.Kind, kind)
	t.InTitle, t.CodeLike = t.InTitle || use.InTitle, t.CodeLike || use.CodeLike
}

func looksLikeCode(line string, at int, identifier string) bool {
	before, after := line[:at], line[at+len(identifier):]
	switch {
	case strings.Contains(identifier, "_"):
		return true
	case strings.ToLower(identifier[1:]) != identifier[1:] && strings.ToUpper(identifier) != identifier:
		return true
	case strings.HasPrefix(after, "(") || strings.HasPrefix(after, "::") || strings.HasPrefix(after, "`") && strings.HasSuffix(before, "`"):
		return true
	case strings.HasSuffix(before, "::") || strings.HasSuffix(before, "->") || strings.HasSuffix(before, ", in ") && strings.TrimSpace(after) == "":
		return true
	}
	isLetter := func(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }
	return len(before) > 1 && (before[at-1] == '.' || before[at-1] == '#') && (isLetter(before[at-2]) || before[at-2] == ')') ||
		len(after) > 1 && after[0] == '.' && isLetter(after[1]) && identifier[0] <= 'Z'
}

// stopWords are common in questions and rare in code, so that idf would take
// them for telling.
var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		about actually also am an and any anyone are aren as at be because been being but by can cannot could couldn did didn
		do does doesn doing don during even for from had happen happens has have having he hello her here hi him his how however
		if in into is isn it its itself just let ll may maybe me might much must my of on or our please quite rather re really
		seem seems shall she should shouldn since so some something still such than thank thanks that the their them then there
		these they thing things think this those though thus to too us ve very via want was wasn we were what whether when where
		which while who whom whose why will with within won would wouldn yet you your`) {
		set[word] = true
	}
	return set
})
