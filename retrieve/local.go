package retrieve

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/words"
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
	similarities []float32 // by chunk
	gibberish    bool      // the embedder knows none of the query's words
}

func (v *localView) ChunkAt(at Location) (Result, error) {
	f := v.snapshot.Find(path.Clean(at.Path))
	if f == nil {
		return Result{}, badRequestf("%s is not in the index; `lode index --status` lists what is skipped", at.Path)
	}
	text, err := v.snapshot.Text(f)
	if err != nil {
		return Result{}, err
	}
	for _, chunk := range v.snapshot.Outline(f).Chunks {
		if at.Line >= 1 && at.Line <= chunk.EndLine {
			return Result{Path: f.Path, StartLine: chunk.StartLine, EndLine: chunk.EndLine, Text: text[chunk.Start:chunk.End]}, nil
		}
	}
	return Result{}, badRequestf("%s has no code at line %d", at.Path, at.Line)
}

func (v *localView) Rank(ctx context.Context, q *Query) (arms []Arm, err error) {
	var scanning sync.WaitGroup
	var scanErr error
	if q.Mode != BM25 {
		scanning.Go(func() { scanErr = v.scan(ctx, q) })
	}
	if q.Mode != Dense {
		v.lexical, err = scoreTerms(v.snapshot, q)
	}
	scanning.Wait()
	if q.Mode == Hybrid && errors.Is(scanErr, index.ErrNoVectors) {
		if v.Notify != nil && !errors.Is(scanErr, index.ErrNoEmbedder) {
			v.noticed.Do(func() { v.Notify("searching with BM25 only; " + scanErr.Error()) })
		}
		scanErr = nil
	}
	if err := errors.Join(err, scanErr); err != nil {
		return nil, err
	}

	admitted := make([]bool, len(v.snapshot.Files))
	for i, f := range v.snapshot.Files {
		admitted[i] = q.Admits(f.Path, f.Language)
	}
	arm := func(name string, weight float64, scores []float32, floor float32) {
		if files := v.best(scores, floor, admitted, max(armDepth, q.Limit)); len(files) > 0 {
			arms = append(arms, Arm{name, weight, files})
		}
	}
	if l := v.lexical; l != nil {
		arm("chunks", 1, v.bestChunks(l.chunks), 0)
		if q.Like == nil {
			arm("files", 1, l.files[index.Body], 0)
			arm("names", 0.7, l.files[index.Names], 0)
			arm("paths", 0.5, l.files[index.Path], 0)
		}
	}
	switch {
	case v.similarities == nil:
	case len(arms) > 0 || q.Mode == Dense:
		arm("vectors", 1.5, v.bestChunks(v.similarities), similarityFloor)
	case !v.gibberish:
		arm("vectors", 1.5, v.bestChunks(v.similarities), soleSimilarityFloor)
	}
	return arms, nil
}

const (
	armDepth   = 200
	maxNamedBy = 100
	// Something is always nearest, so a vector must be near enough; the more
	// so when none of the query's words stands anywhere.
	similarityFloor     = 0.15
	soleSimilarityFloor = 0.4
)

func (v *localView) scan(ctx context.Context, q *Query) error {
	vectors, err := v.snapshot.Vectors(ctx)
	if err != nil {
		return err
	}
	text := q.Query
	if q.Long && q.Like == nil && !vectors.Costly() {
		text = strings.Repeat(q.Title+"\n", 8) + text
	}
	query, err := vectors.Query(ctx, text)
	if err != nil {
		return err
	}
	v.similarities = vectors.Similarities(query)
	if e, ok := vectors.Embedder.(interface{ Knows(string) bool }); ok {
		v.gibberish = !e.Knows(q.Title)
	}
	if !vectors.Costly() {
		q.Similarity = func(texts []string) []float32 { return compare(ctx, vectors.Embedder, q.Title, texts) }
	}
	return nil
}

func compare(ctx context.Context, e embed.Embedder, title string, texts []string) []float32 {
	docs := []embed.Document{{Text: title}}
	for _, text := range texts {
		docs = append(docs, embed.Document{Text: text})
	}
	cosines := make([]float32, len(texts))
	if vectors, err := e.Documents(ctx, docs); err == nil { // it fails only once the search is cancelled
		for i, vector := range vectors[1:] {
			for j, x := range vector {
				cosines[i] += x * vectors[0][j]
			}
		}
	}
	return cosines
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

// best lists the n admitted files that score highest above floor. Ties go by path.
func (v *localView) best(scores []float32, floor float32, admitted []bool, n int) []FileRef {
	var top []int
	trim := func() {
		slices.SortFunc(top, func(a, b int) int {
			if scores[a] == scores[b] {
				return a - b
			} else if scores[a] > scores[b] {
				return -1
			}
			return 1
		})
		top = top[:min(len(top), n)]
	}
	for i, score := range scores {
		if score > floor && admitted[i] {
			if top = append(top, i); len(top) == 2*n {
				trim()
				floor = scores[top[n-1]]
			}
		}
	}
	trim()
	files := make([]FileRef, len(top))
	for i, number := range top {
		files[i] = FileRef{v.snapshot.Files[number].Path, v.snapshot.Files[number].Language}
	}
	return files
}

func (v *localView) Describe(candidates []*Candidate) {
	parallel.Ranges(len(candidates), 4, func(start, end int) {
		for _, c := range candidates[start:end] {
			v.describe(c, v.snapshot.Find(c.Path))
		}
	})
}

func (v *localView) describe(c *Candidate, f *index.File) {
	outline := v.snapshot.Outline(f)
	_, stem := Stem(f.Path)
	c.NamedBy = v.snapshot.FilesWith(words.Stem(strings.Join(words.Split(nil, strings.ReplaceAll(stem, "-", "_")), "")), maxNamedBy)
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
