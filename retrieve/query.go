package retrieve

import (
	"context"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/text/textsize"
)

// Query is a Request taken apart.
type Query struct {
	Request
	// Long marks a text such as an issue, as against a question or a name.
	Long bool
	// Title is the first line of a long query, and all of a short one.
	Title string
	Terms []Term

	// These are set by View.Rank.
	Corpus Corpus
	// Similarity gives the cosine of the title with each text. It is nil if that is not to be had cheaply.
	Similarity func(texts []string) []float32

	like      Result
	gibberish bool // the embedder knows none of its words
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
	q := &Query{Request: req}
	if text, _, ok := textfile.Decode([]byte(req.Query)); ok {
		q.Query = string(text)
	}
	q.Query = strings.TrimSpace(strings.ToValidUTF8(q.Query, " "))
	q.Title, q.Long = q.Query, countWords(q.Query) > longQueryWords
	if q.Long && req.Like == nil {
		q.Title, _, _ = strings.Cut(textsize.Head(q.Query, maxTitleBytes), "\n")
		q.Query = withoutBoilerplate(q.Query)
	}
	if q.Terms = termsOf(q, true); len(q.Terms) == 0 {
		q.Terms = termsOf(q, false)
	}
	return q
}

func countWords(text string) (n int) {
	for range strings.FieldsSeq(text) {
		if n++; n > longQueryWords {
			break
		}
	}
	return n
}
