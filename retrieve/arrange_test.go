package retrieve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/retrieve"
)

// scored is a file whose pieces, on lines 1, 2 and so on, all have a word of the query.
func scored(path string, score float64, pieces ...float64) *retrieve.Candidate {
	c := &retrieve.Candidate{FileRef: retrieve.FileRef{Path: path}, Score: score, Pieces: make([]retrieve.Piece, len(pieces))}
	for i, score := range pieces {
		c.Pieces[i].StartLine, c.Pieces[i].BM25, c.Pieces[i].Score = i+1, 1, score
	}
	return c
}

func TestWhereAShortQueryPutsAFilesFurtherPieces(t *testing.T) {
	wordless := scored("a", 0, 5, 5)
	wordless.Pieces[1].BM25 = 0
	for name, c := range map[string]struct {
		files []*retrieve.Candidate
		want  string
	}{
		"after a likely file":                 {[]*retrieve.Candidate{scored("a", 0, 5, 5), scored("b", -3, 5)}, "a1 b1 a2"},
		"a strong one before an unlikely one": {[]*retrieve.Candidate{scored("a", 0, 4.5, 5), scored("b", -6, 5)}, "a2 a1 b1"},
		"a weak one after it":                 {[]*retrieve.Candidate{scored("a", 0, 5, 1), scored("b", -6, 5)}, "a1 b1 a2"},
		"however many are strong":             {[]*retrieve.Candidate{scored("a", 0, 5, 5, 5, 5, 5, 5), scored("b", -5, 5)}, "a1 a2 a3 a4 a5 a6 b1"},
		"nowhere without a word of the query": {[]*retrieve.Candidate{wordless, scored("b", -6, 5)}, "a1 b1"},
	} {
		var got []string
		for _, choice := range retrieve.Arrange(&retrieve.Query{Request: retrieve.Request{Query: "two words"}}, c.files) {
			got = append(got, fmt.Sprint(choice.File.Path, choice.Piece.StartLine))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
