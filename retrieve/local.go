package retrieve

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/words"
)

// Local is an index on this machine as a Source.
type Local struct {
	Index *index.Index
	// Notify, if set, is told once when a hybrid search has to do without vectors.
	Notify func(string)

	noticed sync.Once
}

// Use updates the index.
func (l *Local) Use(ctx context.Context, use func(context.Context, View) error) error {
	return l.Index.Use(ctx, func(ctx context.Context, snapshot *index.Snapshot) error {
		return use(ctx, &localView{Local: l, snapshot: snapshot})
	})
}

type localView struct {
	*Local
	snapshot     *index.Snapshot
	lexical      *lexical
	vectors      *index.Vectors
	scanErr      error
	scanned      []float32 // the vector that similarities are of
	similarities []float32 // by chunk
}

func (v *localView) ChunkAt(_ context.Context, at Location) (Result, error) {
	f := v.snapshot.Find(path.Clean(at.Path))
	if f == nil {
		return Result{}, badRequestf("%s is not in the index: %s", at.Path, v.snapshot.WhyAbsent(path.Clean(at.Path)))
	}
	text, err := v.snapshot.Text(f)
	if err != nil {
		return Result{}, err
	}
	return ChunkAt(FileRef{Path: f.Path}, text, v.snapshot.Outline(f), at.Line)
}

func (v *localView) Rank(ctx context.Context, q *Query) (_ []Arm, err error) {
	var scanErr error
	parallel.Both(func() {
		if q.Mode == BM25 {
			v.scanned, v.similarities = nil, nil // those of an earlier pass
		} else {
			scanErr = v.scan(ctx, q)
		}
	}, func() {
		if q.Mode != Dense {
			v.lexical, err = scoreTerms(v.snapshot, q)
		}
	})
	if q.Mode == Hybrid && errors.Is(scanErr, index.ErrNoVectors) {
		if v.Notify != nil && !errors.Is(scanErr, index.ErrNoEmbedder) {
			v.noticed.Do(func() { v.Notify("searching with BM25 only; " + scanErr.Error()) })
		}
		scanErr = nil
	}
	if err := errors.Join(err, scanErr); err != nil {
		return nil, err
	}

	filter := Request{Langs: q.Langs, Globs: EscapeNames(q.Globs, func(text string) bool {
		return slices.ContainsFunc(v.snapshot.Files, func(f index.File) bool { return strings.Contains(f.Path, text) })
	})}
	admitted := make([]bool, len(v.snapshot.Files))
	for i, f := range v.snapshot.Files {
		admitted[i] = filter.Admits(f.Path, f.Language)
	}
	return q.Arms(func(arm string, threshold float32) []FileRef {
		return v.best(v.scores(arm), threshold, admitted, max(armDepth, q.Limit))
	}), nil
}

const armDepth = 200

// scores gives each file's score in an arm, or nil if that arm has not run.
func (v *localView) scores(arm string) []float32 {
	switch {
	case arm == VectorArm && v.similarities != nil:
		return v.bestChunks(v.similarities)
	case arm == VectorArm || v.lexical == nil:
		return nil
	case arm == ChunkArm:
		return v.bestChunks(v.lexical.chunks)
	case arm == NameArm:
		return v.lexical.files[index.Names]
	case arm == PathArm:
		return v.lexical.files[index.Path]
	}
	return v.lexical.files[index.Body]
}

// scan waits for the vectors only once, and does not ask again of an embedder that has failed.
func (v *localView) scan(ctx context.Context, q *Query) error {
	if v.vectors == nil && v.scanErr == nil {
		v.vectors, v.scanErr = v.snapshot.Vectors(ctx)
	}
	if v.scanErr != nil {
		return v.scanErr
	}
	var query []float32
	query, v.scanErr = q.Embed(ctx, v.vectors.Embedder)
	if v.scanErr == nil && !slices.Equal(query, v.scanned) {
		v.scanned, v.similarities = query, v.vectors.Similarities(query)
	}
	return v.scanErr
}

// bestChunks gives each file the score of its best chunk.
func (v *localView) bestChunks(byChunk []float32) []float32 {
	byFile := make([]float32, len(v.snapshot.Files))
	for i, f := range v.snapshot.Files {
		for _, score := range byChunk[f.FirstChunk:][:f.Chunks] {
			if score > byFile[i] {
				byFile[i] = score
			}
		}
	}
	return byFile
}

// best lists the n admitted files that score highest above threshold. Ties go by path.
func (v *localView) best(scores []float32, threshold float32, admitted []bool, n int) []FileRef {
	var top []int
	trim := func() {
		slices.SortFunc(top, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		top = top[:min(len(top), n)]
	}
	for i, score := range scores {
		if score > threshold && admitted[i] {
			top = append(top, i)
			if len(top) == 2*n {
				trim()
				threshold = scores[top[n-1]]
			}
		}
	}
	trim()
	files := make([]FileRef, len(top))
	for i, number := range top {
		files[i] = FileRef{Path: v.snapshot.Files[number].Path, Language: v.snapshot.Files[number].Language}
	}
	return files
}

func (v *localView) Describe(_ context.Context, _ *Query, candidates []*Candidate) error {
	parallel.Ranges(len(candidates), 4, func(start, end int) {
		for _, c := range candidates[start:end] {
			v.describe(c, v.snapshot.Find(c.Path))
		}
	})
	return nil
}

// NamedBy counts the files that have a file's Stem in their text, up to a hundred.
func NamedBy(s *index.Snapshot, file string) int {
	_, stem := Stem(file)
	return s.FilesWith(words.Stem(strings.Join(words.Split(nil, strings.ReplaceAll(stem, "-", "_")), "")), 100)
}

func (v *localView) describe(c *Candidate, f *index.File) {
	outline := v.snapshot.Outline(f)
	c.NamedBy = NamedBy(v.snapshot, f.Path)
	c.Size, c.Generated, c.Symbols = f.Size, f.Generated, outline.Symbols
	c.BodyLength, c.NamesLength, c.PathLength = f.Length(index.Body), f.Length(index.Names), f.Length(index.Path)
	c.Text = sync.OnceValues(func() (string, error) { return v.snapshot.Text(f) })
	c.Pieces = make([]Piece, f.Chunks)
	for i, chunk := range outline.Chunks {
		p := &c.Pieces[i]
		p.Chunk, p.Length = chunk, v.snapshot.ChunkLength(f.FirstChunk+i)
		if v.lexical != nil {
			p.BM25 = float64(v.lexical.chunks[f.FirstChunk+i])
		}
		if v.similarities != nil {
			p.Similarity = float64(v.similarities[f.FirstChunk+i])
		}
	}
	if v.lexical != nil {
		c.Hits = v.lexical.hits(f)
	}
}
