package index

import (
	"context"
	"os"
	"slices"
	"sync/atomic"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/ml/simd"
	"github.com/lode/lode/internal/parallel"
)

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
			if batch = batch[:0]; err != nil {
				break
			}
		}
	}
	if err := draft.write(path); err != nil {
		return s.index.store.cannotWrite(err)
	}
	seg.vectors.close()
	if seg.vectors = openVectors(path, seg.chunks, e.Dimensions()); seg.vectors == nil {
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
