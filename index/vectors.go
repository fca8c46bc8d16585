package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/parallel"
)

// queryPatience is how long a query lets a model server catch up.
const queryPatience = 3 * time.Second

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
	asking, cancel := context.WithTimeout(ctx, queryPatience)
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
