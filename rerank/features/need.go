package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/lode/lode/retrieve"
)

// needFeatures tell whether a task will need a piece. They build on the scores of all the files and pieces,
// so they see what the pieces around it, and those that it calls or resembles, have going for them.
var needFeatures = []struct {
	name    string
	measure func(*need) float64
}{
	{"constant", func(*need) float64 { return 1 }},

	// What the ranking made of it.
	{"odds", func(n *need) float64 { return logOf(n.odds) }},
	{"rank", func(n *need) float64 { return math.Log1p(float64(n.rank)) }},
	{"file_odds", func(n *need) float64 { return logOf(n.file.odds) }},
	{"file_rank", func(n *need) float64 { return math.Log1p(float64(n.file.rank)) }},

	// And of the pieces that it is tied to.
	{"same_function", func(n *need) float64 { return logOf(n.file.byOwner[n.Symbol] * is(n.Symbol >= 0)) }},
	{"near_to", func(n *need) float64 { return logOf(n.file.oddsAround(n.row.Piece, 4)) }},
	{"callee", func(n *need) float64 { return logOf(n.links.callee(n.likely, &n.row.linked)) }},
	{"caller", func(n *need) float64 { return logOf(n.links.caller(n.likely, &n.row.linked)) }},
	{"twin", func(n *need) float64 { return logOf(n.twin()) }},
	{"file_tied", func(n *need) float64 { return logOf(n.file.tied) }},

	// What it is.
	{"branches", func(n *need) float64 { return n.row.branches }},
	{"prose", func(n *need) float64 { return n.row.prose }},
	{"is_first", func(n *need) float64 { return is(n.row.Piece == 0) }},
	{"is_unnamed", func(n *need) float64 { return is(n.Symbol < 0) }},
	{"position", func(n *need) float64 { return float64(n.row.Piece) / float64(len(n.file.Pieces)) }},

	// How well anything matches, which the features that are relative to the best hide.
	{"literals", func(n *need) float64 { return math.Sqrt(n.row.literals) }},
	{"file_literals", func(n *need) float64 { return math.Sqrt(n.file.literals) }},
	{"prose_words", func(n *need) float64 { return n.row.inProse }},
	{"cosine", func(n *need) float64 { return n.Similarity }},
	{"query_words", func(n *need) float64 { return math.Log1p(n.asked.words) }},
	{"query_code", func(n *need) float64 { return math.Log1p(n.asked.code) }},
	{"query_unknown", func(n *need) float64 { return ratio(n.asked.unknown, n.asked.words) }},
	{"query_covered", func(n *need) float64 { return n.asked.covered }},
	{"query_cosine", func(n *need) float64 { return n.asked.cosine }},
}

// NeedNames lists the measures of a [NeedRow]: its own, then those of the piece and of its file.
func NeedNames() (list []string) {
	for _, f := range needFeatures {
		list = append(list, f.name)
	}
	for _, name := range PieceNames() {
		list = append(list, "piece_"+name)
	}
	for _, name := range FileNames() {
		list = append(list, "file_"+name)
	}
	return list
}

// NeedRow is a piece that a pack may hold, with its measures in the order of NeedNames.
type NeedRow struct {
	File   *retrieve.Candidate
	Piece  *retrieve.Piece
	Values []float64

	linked
}

type scoredFile struct {
	*retrieve.Candidate
	row      *FileRow
	odds     float64 // those of all files sum to one, as do those of all pieces
	rank     int
	byPiece  []float64
	byOwner  map[int]float64
	literals float64
	tied     float64 // the most that reaches any of its pieces through calls
}

type need struct {
	*Table
	*retrieve.Piece
	likely flow // from all the pieces, by their odds
	file   *scoredFile
	row    *PieceRow
	odds   float64
	rank   int
}

// needsJudged is how many pieces are. A pack has room for a tenth of them.
const needsJudged = 150

// Needs measures the likelier pieces of the candidates, which [Table.Apply] has scored. The query must be for a pack.
func (t *Table) Needs(candidates []*retrieve.Candidate) []NeedRow {
	needs := t.share(candidates)
	slices.SortStableFunc(needs, func(a, b *need) int { return cmp.Compare(b.odds, a.odds) })
	promise := make([]float64, len(needs))
	for i, n := range needs {
		callee := t.links.callee(n.likely, &n.row.linked)
		n.rank, n.file.tied = i, max(n.file.tied, callee+t.links.caller(n.likely, &n.row.linked))
		// A piece without a word of the query may still be the rest of the best one, or its helper.
		tied := callee + n.twin() + n.file.oddsAround(n.row.Piece, 1)
		promise[i] = n.odds + (tied+n.file.odds/20)*n.file.odds/10 + (tied+n.row.literals)/200
	}
	slices.SortStableFunc(needs, func(a, b *need) int { return cmp.Compare(promise[b.rank], promise[a.rank]) })

	rows := make([]NeedRow, min(len(needs), needsJudged))
	for i, n := range needs[:len(rows)] {
		own := make([]float64, len(needFeatures))
		for j, f := range needFeatures {
			own[j] = f.measure(n)
		}
		rows[i] = NeedRow{n.file.Candidate, n.Piece, slices.Concat(own, n.row.Values, n.file.row.Values), n.row.linked}
	}
	return rows
}

// share turns scores into odds.
func (t *Table) share(candidates []*retrieve.Candidate) (needs []*need) {
	fileOdds, likely := softmax(len(candidates), func(i int) float64 { return candidates[i].Score }), t.links.flow()
	for i, c := range candidates {
		f := &scoredFile{Candidate: c, row: &t.Files[i], odds: fileOdds[i], byPiece: make([]float64, len(c.Pieces)), byOwner: map[int]float64{}}
		for _, other := range fileOdds {
			f.rank += int(is(other > f.odds))
		}
		for j, odds := range softmax(len(f.row.Pieces), func(j int) float64 { return c.Pieces[f.row.Pieces[j].Piece].Score }) {
			row := &f.row.Pieces[j]
			n := &need{Table: t, Piece: &c.Pieces[row.Piece], likely: likely, file: f, row: row, odds: f.odds * odds}
			f.byPiece[row.Piece] = n.odds
			f.byOwner[n.Symbol] += n.odds
			f.literals += row.literals
			likely.add(&row.linked, n.odds)
			needs = append(needs, n)
		}
	}
	return needs
}

func (f *scoredFile) oddsAround(piece, reach int) (sum float64) {
	for _, odds := range f.byPiece[max(piece-reach, 0):min(piece+reach+1, len(f.byPiece))] {
		sum += odds
	}
	return sum - f.byPiece[piece]
}

// twin is the odds of the other definitions of the piece's name, such as a second back end's.
func (n *need) twin() float64 {
	return is(n.row.name != 0) * max(n.likely.defined[n.row.name]-n.file.byOwner[n.Symbol], 0) / math.Sqrt(float64(n.links.definitions[n.row.name]))
}

func softmax(n int, score func(int) float64) []float64 {
	odds, greatest, sum := make([]float64, n), math.Inf(-1), 0.0
	for i := range n {
		greatest = max(greatest, score(i))
	}
	for i := range n {
		odds[i] = math.Exp(score(i) - greatest)
		sum += odds[i]
	}
	for i := range n {
		odds[i] /= sum
	}
	return odds
}

func logOf(odds float64) float64 { return math.Log(max(odds, 0) + 1e-4) }
