// Package retrieve answers a query with ranked pieces of code, and packs them
// into a budget of tokens.
//
// Its names may change in any release.
package retrieve

import (
	"cmp"
	"context"
	"errors"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
)

// Mode says which arms take part.
type Mode string

// The modes.
const (
	Hybrid Mode = "hybrid"
	BM25   Mode = "bm25"
	Dense  Mode = "dense"
)

// Request is a search. Only Query is required.
type Request struct {
	Query string
	Limit int  // 10 if zero
	Mode  Mode // the Searcher's if empty, or else Hybrid
	// Globs keep matching paths, or with a leading ! leave them out. One without
	// a slash matches a name at any depth. For brackets, see [EscapeNames].
	Globs []string
	Langs []string
	// Repos narrows a source of several repositories, as Globs do paths.
	Repos []string
	// OnePerFile gives each file's best piece only.
	OnePerFile bool
	// Deep lets the best files give several pieces even for a short query, as
	// suits a reader who will open no file.
	Deep bool
	// ForPack reads the query as a task, and orders the results for [NewPack].
	// Each Score is then the chance that the task needs that piece.
	ForPack bool
	// Like, in place of Query, finds code similar to that at a line.
	Like *Location
	// Explain fills in each Result's Explanation. It does not go with ForPack.
	Explain bool
}

// Location is a line of a file.
type Location struct {
	Path string
	Line int
}

// Result is a piece of a file. Lines are 1-based and inclusive.
type Result struct {
	Origin
	Path      string  `json:"path"`
	StartLine int     `json:"start_line"`
	EndLine   int     `json:"end_line"`
	Symbol    string  `json:"symbol"`
	Language  string  `json:"language"`
	Score     float64 `json:"score"` // from 0 to 1, comparable within one search
	Text      string  `json:"text"`
	// Weak says that the search found nothing that is likely to be what was asked for.
	Weak bool `json:"weak,omitempty"`
	// Corrected is the query as it was searched for, if some of its words seemed mistyped.
	Corrected   string       `json:"corrected,omitempty"`
	Explanation *Explanation `json:"explain,omitempty"`
	// Relation, such as "caller" or "possible use", is set in the answer to a query such as "who calls X".
	Relation string `json:"relation,omitempty"`

	file *Candidate // from which a Pack takes the lines around it; nil for a Result made elsewhere
}

// Explanation says why a result ranks where it does.
type Explanation struct {
	Reasons  []string       `json:"reasons"` // the few that mattered, as sentences
	Arms     map[string]int `json:"arms"`    // the file's rank in each arm that found it
	Features []Share        `json:"features"`
}

// Share is what one feature added to a score. Those of the fusion have no Name, and a Reranker replaces them.
type Share struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Share float64 `json:"share"` // the value times its weight
	// Reason is a noun phrase for what is measured, which features of one kind have in common.
	Reason string `json:"-"`
	// Penalty says that the weight is below zero.
	Penalty bool `json:"-"`
}

// Source is a body of code that can be searched.
type Source interface {
	// Use calls use with a view of the code as it is now. It may first try one
	// that turns out to be stale; only the last call counts.
	Use(ctx context.Context, use func(context.Context, View) error) error
}

// View serves one query.
type View interface {
	// ChunkAt returns the chunk that holds a line, as a Result.
	ChunkAt(ctx context.Context, at Location) (Result, error)
	// Rank gives each arm's best files, and fills in q's statistics.
	Rank(ctx context.Context, q *Query) ([]Arm, error)
	// Describe fills in candidates of which the FileRef is known.
	Describe(ctx context.Context, q *Query, candidates []*Candidate) error
}

// Reranker sets the Score of each candidate, and of each of its pieces. Scores
// are logarithms of odds: only their differences count.
type Reranker interface {
	Rerank(ctx context.Context, q *Query, candidates []*Candidate) error
}

// Searcher is safe for concurrent use if its parts are.
type Searcher struct {
	Source   Source
	Reranker Reranker // nil keeps the order of the fusion
	Mode     Mode     // for requests that name none
}

// Search returns the best results first, and none if nothing matches.
func (s *Searcher) Search(ctx context.Context, req Request) (results []Result, err error) {
	const attempts = 3
	req.Mode = cmp.Or(req.Mode, s.Mode)
	if err := req.Check(); err != nil {
		return nil, err
	}
	for range attempts {
		err = s.Source.Use(ctx, func(ctx context.Context, view View) (err error) {
			results, err = s.search(ctx, req, view)
			return err
		})
		if err == nil {
			break
		}
		if errors.Is(err, index.ErrNoEmbedder) {
			return nil, badRequestf("%w, so search by meaning alone (mode dense) cannot work", err)
		} else if !errors.Is(err, index.ErrChanged) {
			return nil, err
		}
	}
	return results, nil // at worst without the files that keep changing
}

func (s *Searcher) search(ctx context.Context, req Request, view View) ([]Result, error) {
	q, err := newQuery(ctx, req, view)
	if err != nil {
		return nil, err
	}
	q, candidates, err := gather(ctx, view, q)
	if err != nil {
		return nil, err
	}
	scoreByFusion(q, candidates)
	if s.Reranker != nil && q.Like == nil && len(candidates) > 0 {
		if err := s.Reranker.Rerank(ctx, q, candidates); err != nil {
			return nil, err
		}
	}
	return Results(q, candidates)
}

// Candidate is a file that the arms put forward, with all that a Reranker may go by.
type Candidate struct {
	FileRef
	Role  Role
	Ranks map[string]int // by arm
	Fused float64

	// These are set by View.Describe.
	Size                                int
	NamedBy                             int // see the function of that name
	Generated                           bool
	BodyLength, NamesLength, PathLength int // in terms
	Symbols                             []chunker.Symbol
	Pieces                              []Piece
	Hits                                []Hit // ordered by field, then by term
	// Text gives what the pieces point into. It reads the file once.
	Text func() (string, error)

	Score  float64
	Shares []Share // if the request asks for an explanation
}

// Piece is one of a candidate's chunks.
type Piece struct {
	chunker.Chunk
	Length     int // in terms
	BM25       float64
	Similarity float64 // 0 without vectors

	Score  float64
	Shares []Share
	Chance float64 // that a task needs it, if the Reranker can tell and the request is ForPack
}

// Hit says how often one of the query's terms stands in a field of a piece.
type Hit struct {
	Field              index.Field
	Term, Piece, Count int32
}
