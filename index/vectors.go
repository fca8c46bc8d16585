package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/parallel"
)

// catchUpTimeout is how long a query lets a model server catch up.
const catchUpTimeout = 3 * time.Second

// ErrNoVectors is wrapped by errors that leave BM25 working.
var ErrNoVectors = errors.New("no vectors")

// ErrNoEmbedder means that Options.Embedder is not set.
var ErrNoEmbedder = fmt.Errorf("%w: the embedder is turned off", ErrNoVectors)

func noVectors(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, embed.ErrUnknown) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNoVectors, err)
}

// Embedder returns the embedder of the index, and opens it if need be.
func (ix *Index) Embedder(ctx context.Context) (embed.Embedder, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.opts.Embedder == nil {
		return nil, ErrNoEmbedder
	}
	if ix.embedder == nil {
		e, err := ix.opts.Embedder(ctx)
		if err != nil {
			return nil, noVectors(ctx, err)
		}
		ix.embedder = e
	}
	return ix.embedder, nil
}

// Embed gives every chunk its vector, however long that takes. It holds no
// lock, and what it has done is kept if it is stopped.
func (s *Snapshot) Embed(ctx context.Context) error {
	e, err := s.index.Embedder(ctx)
	if err != nil {
		return err
	}
	return noVectors(ctx, s.fill(ctx, ctx, e))
}

// Vectors are a snapshot's chunks as its embedder sees them.
type Vectors struct {
	embed.Embedder
	snapshot *Snapshot
}

// Vectors embeds the chunks that lack a vector. It gives a model server only a
// few seconds, and then goes on with what there is.
func (s *Snapshot) Vectors(ctx context.Context) (*Vectors, error) {
	e, err := s.index.Embedder(ctx)
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if err := s.fill(ctx, asking, e); err != nil && (ctx.Err() != nil || asking.Err() == nil || !e.Costly()) {
		return nil, noVectors(ctx, err)
	}
	if missing := s.missingVectors(); missing > 0 && e.Costly() {
		s.index.notify(fmt.Sprintf("%d chunks have no vector yet and are ranked by BM25 alone; `lode index` embeds them", missing))
	}
	return &Vectors{e, s}, nil
}

// Similarities returns the cosine of query with each chunk, or 0 where a chunk has no vector.
func (v *Vectors) Similarities(query []float32) []float32 {
	quantized := make([]int8, simd.Padded(len(query)))
	step := simd.Quantize(quantized, query)
	similarities, segments := make([]float32, v.snapshot.ChunkLimit()), v.snapshot.segments
	parallel.Ranges(len(segments), 1, func(i, _ int) {
		seg := segments[i]
		if seg.vectors == nil {
			return
		}
		dots := make([]int32, seg.chunks)
		simd.Dots(dots, seg.vectors.rows, quantized)
		for chunk, dot := range dots {
			similarities[seg.firstChunk+chunk] = float32(dot) * step * max(seg.vectors.steps[chunk], 0)
		}
	})
	return similarities
}

func (s *Snapshot) lacksVectors(f *File) bool {
	v := f.segment.vectors
	return v == nil || slices.Contains(v.steps[f.record.firstChunk:][:f.Chunks], noVector)
}

func (s *Snapshot) missingVectors() (chunks int) {
	for i := range s.Files {
		if s.lacksVectors(&s.Files[i]) {
			chunks += s.Files[i].Chunks
		}
	}
	return chunks
}

func (s *Snapshot) openVectors(e embed.Embedder) {
	for _, seg := range s.segments {
		if seg.vectors == nil {
			seg.vectors = openVectors(vectorPath(s.index.store, seg, e), seg.chunks, e.Dimensions())
		}
	}
}

// fill embeds what lacks a vector. Once asking ends, a model server is asked no more.
func (s *Snapshot) fill(ctx, asking context.Context, e embed.Embedder) error {
	s.openVectors(e)
	total := int64(s.missingVectors())
	if total == 0 {
		return nil
	}
	var source vectorSource = direct{e}
	if e.Costly() {
		source = newVectorCache(asking, s.index.store, e)
	}
	var done atomic.Int64
	progress := func(chunks int) { s.index.opts.Progress("embedding", done.Add(int64(chunks)), total) }
	defer s.index.opts.Progress("embedding", total, total)
	failures := make([]error, len(s.segments))
	err := parallel.Each(ctx, len(s.segments), func(ctx context.Context, i int) error {
		failures[i] = s.fillSegment(ctx, s.segments[i], e, source, progress)
		return ctx.Err()
	})
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); err == nil && i >= 0 {
		return failures[i]
	}
	return err
}

func (s *Snapshot) fillSegment(ctx context.Context, seg *openSegment, e embed.Embedder, source vectorSource, progress func(int)) error {
	const batchChunks = 256
	files := slices.DeleteFunc(slices.Clone(seg.files), func(i int32) bool { return !s.lacksVectors(&s.Files[i]) })
	if len(files) == 0 {
		return nil
	}
	path, draft := vectorPath(s.index.store, seg, e), draftVectors(seg.vectors, seg.chunks, e.Dimensions())
	for _, other := range otherVectors(s.index.store, seg, path) {
		s.index.notify("the embedder has changed; making new vectors with " + e.ID())
		_ = os.Remove(other)
	}
	var batch []vectorJob
	var err error
	for i, number := range files {
		batch = s.appendJobs(batch, &s.Files[number], draft)
		if len(batch) >= batchChunks || i == len(files)-1 {
			err = source.fill(ctx, batch, progress)
			batch = batch[:0]
			if err != nil {
				break
			}
		}
	}
	if err := draft.write(path); err != nil {
		return s.index.store.cannotWrite(err)
	}
	seg.vectors.close()
	seg.vectors = openVectors(path, seg.chunks, e.Dimensions())
	if seg.vectors == nil {
		seg.vectors = draft
	}
	return err
}

// vectorJob is a chunk, and where its vector goes.
type vectorJob struct {
	doc  embed.Document
	row  []int8
	step *float32
}

func (s *Snapshot) appendJobs(jobs []vectorJob, f *File, into *vectorFile) []vectorJob {
	text, err := s.Text(f)
	if err != nil {
		return jobs // the next update indexes it anew
	}
	for i, doc := range Documents(f.Path, text, s.Outline(f)) {
		jobs = append(jobs, vectorJob{doc, into.row(f.record.firstChunk + i), &into.steps[f.record.firstChunk+i]})
	}
	return jobs
}

// Documents gives what is embedded of each of a file's chunks.
func Documents(file, text string, outline chunker.File) []embed.Document {
	docs := make([]embed.Document, len(outline.Chunks))
	for i, chunk := range outline.Chunks {
		docs[i] = embed.Document{Path: file, Text: text[chunk.Start:chunk.End]}
		if chunk.Symbol >= 0 {
			docs[i].Symbol = outline.Symbols[chunk.Symbol].Name
		}
	}
	return docs
}

type vectorSource interface {
	fill(ctx context.Context, jobs []vectorJob, progress func(chunks int)) error
}

// direct asks the embedder for every vector.
type direct struct{ embed.Embedder }

func (d direct) fill(ctx context.Context, jobs []vectorJob, progress func(int)) error {
	docs := make([]embed.Document, len(jobs))
	for i, job := range jobs {
		docs[i] = job.doc
	}
	vectors, err := d.Documents(ctx, docs)
	if err != nil {
		return err
	}
	for i, job := range jobs {
		*job.step = simd.Quantize(job.row, vectors[i])
	}
	progress(len(jobs))
	return nil
}
