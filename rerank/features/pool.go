package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// pool is the evidence that features share, worked out once for a query.
type pool struct {
	*query
	files       []*file
	pieces      []*piece // each file's likely ones, in order
	implemented bool     // the query is a name, and an implementation defines it
}

type file struct {
	*retrieve.Candidate
	pool   *pool
	all    []piece
	likely []*piece

	body, names, path match
	spread            match // by the share of the pieces that have each term
	bestLocal         float64
	defines           definitions
	name              fileName
	mention           mention
	testEcho          float64
}

type piece struct {
	*retrieve.Piece
	file   *file
	number int

	body, names match
	local       float64 // BM25 that also asks how rare a term is in this file
	spelled     float64
	hasName     bool // that the query is
	defines     definitions
	text        textMatch
}

// match is BM25 for each part of the query.
type match struct {
	all, title, code float64
	prose            float64 // of the words in the query's own sentences
	rare             float64 // with idf counted twice
	covered          float64 // the idf of the title's words that stand here
	related          float64 // of the terms that the query may describe
}

func (m *match) add(t *term, idf, saturation float64) {
	score := idf * saturation
	if t.Kind == retrieve.Related {
		m.related += t.Strength * score
		return
	}
	m.all += t.weight * score
	m.prose += score * is(t.InProse)
	m.rare += t.weight * score * idf
	if t.InTitle {
		m.title += score
		m.covered += t.FileIDF * is(t.Kind == retrieve.Word)
	}
	if t.CodeLike {
		m.code += t.weight * score
	}
}

// definitions sums the rarity of the query's names that are defined in a place.
type definitions struct{ code, plain float64 }

func (d *definitions) add(t *term) {
	if t.CodeLike {
		d.code += t.NameIDF * t.weight
	} else {
		d.plain += t.NameIDF
	}
}

func gather(q *retrieve.Query, candidates []*retrieve.Candidate) *pool {
	p := &pool{query: newQuery(q), files: make([]*file, len(candidates))}
	for i, c := range candidates {
		p.files[i] = &file{Candidate: c, pool: p}
	}
	p.matchMentions()
	parallel.Ranges(len(candidates), 4, func(start, end int) {
		for _, f := range p.files[start:end] {
			f.countHits()
			f.chooseLikely()
		}
	})
	for _, f := range p.files {
		p.pieces = append(p.pieces, f.likely...)
		p.implemented = p.implemented || f.Role == retrieve.Implementation && f.best(definesQuery) > 0
	}
	p.matchNames()
	p.matchTexts()
	p.creditTested()
	return p
}

func (f *file) countHits() {
	f.all = make([]piece, len(f.Pieces))
	for i := range f.all {
		f.all[i] = piece{Piece: &f.Pieces[i], file: f, number: i}
	}
	for hits := f.Hits; len(hits) > 0; {
		run, total := 0, int32(0)
		for ; run < len(hits) && hits[run].Term == hits[0].Term && hits[run].Field == hits[0].Field; run++ {
			total += hits[run].Count
		}
		f.countTerm(&f.pool.terms[hits[0].Term], hits[:run], total)
		hits = hits[run:]
	}
}

// countTerm takes one term's hits in one field.
func (f *file) countTerm(t *term, hits []retrieve.Hit, total int32) {
	switch corpus, field := f.pool.Corpus, hits[0].Field; {
	case t.Kind == retrieve.Definition:
		f.defines.add(t)
		for _, h := range hits {
			f.all[h.Piece].defines.add(t)
		}
	case field == index.Path:
		f.path.add(t, t.PathIDF, retrieve.Saturate(total, float64(f.PathLength)/corpus.Path))
	case field == index.Names:
		f.names.add(t, t.NameIDF, retrieve.Saturate(total, float64(f.NamesLength)/corpus.Names))
		for _, h := range hits {
			f.all[h.Piece].names.add(t, t.NameIDF, 1)
		}
	default:
		f.body.add(t, t.FileIDF, retrieve.Saturate(total, float64(f.BodyLength)/corpus.Body))
		f.spread.add(t, t.ChunkIDF, math.Sqrt(float64(len(hits))/float64(len(f.all)+2)))
		localIDF := retrieve.IDF(len(hits), len(f.all)+1)
		for _, h := range hits {
			p := &f.all[h.Piece]
			saturation := retrieve.Saturate(h.Count, float64(p.Length)/corpus.ChunkBody)
			p.body.add(t, t.ChunkIDF, saturation)
			p.hasName = p.hasName || t == f.pool.name
			p.local += t.weight * localIDF * t.ChunkIDF * saturation
			f.bestLocal = max(f.bestLocal, p.local)
		}
	}
}

// chooseLikely bounds the work that a huge file causes.
func (f *file) chooseLikely() {
	const likelyPieces = 40
	f.likely = make([]*piece, len(f.all))
	rough := make([]float64, len(f.all))
	for i := range f.all {
		p := &f.all[i]
		f.likely[i], rough[i] = p, p.body.all+2*p.names.all+p.body.related/2+2*p.defines.code+10*p.Similarity+100*(lineNamed(p)+definesQuery(p)+hasName(p))
	}
	if len(f.likely) > likelyPieces {
		slices.SortFunc(f.likely, func(a, b *piece) int { return cmp.Or(cmp.Compare(rough[b.number], rough[a.number]), a.number-b.number) })
		f.likely = f.likely[:likelyPieces]
	}
}

// best is the greatest value among the file's likely pieces.
func (f *file) best(value func(*piece) float64) (best float64) {
	for _, p := range f.likely {
		best = max(best, value(p))
	}
	return best
}
