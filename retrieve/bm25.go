package retrieve

import (
	"errors"
	"math"
	"sort"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/parallel"
)

var fields = [...]index.Field{index.Body, index.Names, index.Path}

// lexical is a query's BM25 scores over a whole snapshot. Every statistic is
// counted from current chunks only, so scores do not depend on the index's history.
type lexical struct {
	postings [len(fields)][][]index.Posting // by field and term
	chunks   []float32                      // of the body
	files    [len(fields)][]float32         // by field, each file taken whole
}

func scoreTerms(s *index.Snapshot, q *Query) (*lexical, error) {
	l := &lexical{chunks: make([]float32, s.ChunkLimit())}
	if err := l.load(s, q.Terms); err != nil {
		return nil, err
	}
	chunks, means := 0, [len(fields)]float64{}
	var totals [len(fields)]int
	for i := range s.Files {
		chunks += s.Files[i].Chunks
		for _, field := range fields {
			totals[field] += s.Files[i].Length(field)
		}
	}
	for _, field := range fields {
		means[field] = float64(totals[field]+1) / float64(len(s.Files)+1)
		l.files[field] = make([]float32, len(s.Files))
	}
	q.Corpus = Corpus{len(s.Files), chunks, float64(totals[index.Body]+1) / float64(chunks+1), means[index.Body], means[index.Names], means[index.Path]}

	// Each sum is made by one goroutine in order of term, so it is the same every time.
	parallel.Ranges(2, 1, func(part, _ int) {
		if part == 0 {
			l.scoreChunks(s, q, chunks)
		} else {
			l.scoreFiles(s, q, means)
		}
	})
	return l, nil
}

func (l *lexical) scoreChunks(s *index.Snapshot, q *Query, chunks int) {
	for i := range q.Terms {
		t := &q.Terms[i]
		t.ChunkIDF = IDF(len(l.postings[index.Body][i]), chunks)
		if t.Kind == Definition {
			t.ChunkIDF = IDF(len(l.postings[index.Names][i]), chunks)
		}
		weight, perTerm := t.Weight()*t.ChunkIDF, 1/q.Corpus.ChunkBody
		for _, p := range l.postings[index.Body][i] {
			l.chunks[p.Chunk] += float32(weight * Saturate(p.Count, float64(s.ChunkLength(int(p.Chunk)))*perTerm))
		}
	}
}

func (l *lexical) scoreFiles(s *index.Snapshot, q *Query, means [len(fields)]float64) {
	var lengths [len(fields)][]float64
	for _, field := range fields {
		lengths[field] = make([]float64, len(s.Files))
		for i := range s.Files {
			lengths[field][i] = float64(s.Files[i].Length(field)) / means[field]
		}
	}
	var byFile []index.Posting
	for i := range q.Terms {
		t := &q.Terms[i]
		var idf [len(fields)]float64
		for _, field := range fields {
			byFile = sumByFile(byFile[:0], l.postings[field][i])
			idf[field] = IDF(len(byFile), len(s.Files))
			weight := t.Weight() * idf[field]
			for _, p := range byFile {
				l.files[field][p.File] += float32(weight * Saturate(p.Count, lengths[field][p.File]))
			}
		}
		t.FileIDF, t.NameIDF, t.PathIDF = idf[index.Body], idf[index.Names], idf[index.Path]
		if t.Kind == Definition {
			t.FileIDF = t.NameIDF
		}
	}
}

func (l *lexical) load(s *index.Snapshot, terms []Term) error {
	for _, field := range fields {
		l.postings[field] = make([][]index.Posting, len(terms))
	}
	failures := make([]error, len(terms))
	parallel.Ranges(len(terms), 1, func(i, _ int) {
		for _, field := range fields {
			if failures[i] == nil && (terms[i].Kind != Definition || field == index.Names) {
				l.postings[field][i], failures[i] = s.Postings(field, terms[i].Text)
			}
		}
	})
	return errors.Join(failures...)
}

// Saturate is BM25's weight for count uses of a term, in a text that is
// relativeLength times the usual.
func Saturate(count int32, relativeLength float64) float64 {
	const k1, b = 1.2, 0.75
	return float64(count) * (k1 + 1) / (float64(count) + k1*(1-b+b*relativeLength))
}

// IDF is the rarity of a term that holding of all documents have.
func IDF(holding, all int) float64 {
	return math.Log(1 + (float64(all-holding)+0.5)/(float64(holding)+0.5))
}

func sumByFile(dst, postings []index.Posting) []index.Posting {
	for _, p := range postings {
		if n := len(dst); n > 0 && dst[n-1].File == p.File {
			dst[n-1].Count += p.Count
		} else {
			dst = append(dst, p)
		}
	}
	return dst
}

// hits picks one file's postings out.
func (l *lexical) hits(f *index.File) (hits []Hit) {
	first, limit := int32(f.FirstChunk), int32(f.FirstChunk+f.Chunks)
	for _, field := range fields {
		for term, postings := range l.postings[field] {
			for _, p := range postings[sort.Search(len(postings), func(i int) bool { return postings[i].Chunk >= first }):] {
				if p.Chunk >= limit {
					break
				}
				hits = append(hits, Hit{field, int32(term), p.Chunk - first, p.Count})
			}
		}
	}
	return hits
}
