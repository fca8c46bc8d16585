package retrieve

import (
	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index"
)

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
}

// Hit says how often one of the query's terms stands in a field of a piece.
type Hit struct {
	Field              index.Field
	Term, Piece, Count int32
}
