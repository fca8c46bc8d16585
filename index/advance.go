package index

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/internal/text/textfile"
)

const (
	maxSegmentBytes  = 4 << 20   // of source; it bounds a worker's memory
	minBatchBytes    = 256 << 10 // less is not worth another core
	tinySegmentBytes = 32 << 10  // a smaller segment always joins the next
	maxDeadShare     = 0.1
)

// advance writes the segments that take the index from old to entries, and
// returns the manifest that names them, with the number of files that changed.
func (ix *Index) advance(ctx context.Context, old *manifest, entries []files.Entry) (*manifest, int, error) {
	next := &manifest{records: make([]record, 0, len(entries))}
	var doubted []int
	for r, e := range old.pairs(entries) {
		switch {
		case e == nil:
		case r == nil || e.Skip != files.Indexable || r.Skip != files.Indexable || r.Size != e.Size || r.refused == files.Unreadable && !r.isCurrent(*e):
			next.records = append(next.records, record{Entry: *e})
		default:
			if !r.isCurrent(*e) {
				doubted = append(doubted, len(next.records))
			}
			next.records = append(next.records, *r)
			next.records[len(next.records)-1].Entry = *e
		}
	}
	parallel.Ranges(len(doubted), 16, func(start, end int) {
		for _, i := range doubted[start:end] {
			r := &next.records[i]
			if raw, err := ix.tree.Read(r.Path); err != nil || xxhash.Sum64(raw) != r.hash {
				*r = record{Entry: r.Entry}
			}
		}
	})

	var changed []*record
	for i := range next.records {
		if r := &next.records[i]; r.Skip == files.Indexable && r.hash == 0 && r.refused == files.Indexable {
			changed = append(changed, r)
		}
	}
	kept, moved := compact(old.segments, next.records, totalSize(changed))
	batchBytes := min(max(totalSize(changed)/int64(parallel.Workers()), 2*totalSize(moved), minBatchBytes), maxSegmentBytes)
	added, err := ix.build(ctx, batches(slices.Concat(changed, moved), batchBytes))
	next.segments = slices.Concat(kept, added)
	return next, len(changed), err
}

// compact picks segments to give up, and returns the others with the files
// that must be indexed again. A new segment takes in those no larger than
// itself, which keeps their number logarithmic in the number of edits; and the
// emptiest go while too much of the index is dead.
func compact(segments []segmentInfo, records []record, incoming int64) (kept []segmentInfo, moved []*record) {
	live := map[uint64]int64{}
	var allLive, allDead int64
	for i := range records {
		if r := &records[i]; r.isIndexed() {
			live[r.segment] += r.Size
			allLive += r.Size
		}
	}
	kept = slices.DeleteFunc(slices.Clone(segments), func(s segmentInfo) bool { return live[s.id] == 0 })
	slices.SortStableFunc(kept, func(a, b segmentInfo) int { return cmp.Compare(live[a.id], live[b.id]) })
	for incoming > 0 && len(kept) > 0 && live[kept[0].id] <= max(incoming, tinySegmentBytes) && incoming+live[kept[0].id] <= maxSegmentBytes {
		incoming += live[kept[0].id]
		kept = kept[1:]
	}

	deadShare := func(s segmentInfo) float64 { return 1 - float64(live[s.id])/float64(s.bytes) }
	slices.SortStableFunc(kept, func(a, b segmentInfo) int { return cmp.Compare(deadShare(b), deadShare(a)) })
	for _, s := range kept {
		allDead += s.bytes - live[s.id]
	}
	for float64(allDead) > maxDeadShare*float64(allLive)+minBatchBytes {
		allDead -= kept[0].bytes - live[kept[0].id]
		kept = kept[1:]
	}

	for _, s := range kept {
		delete(live, s.id)
	}
	for i := range records {
		if r := &records[i]; r.isIndexed() && live[r.segment] > 0 {
			moved = append(moved, r)
		}
	}
	return kept, moved
}

func totalSize(records []*record) (size int64) {
	for _, r := range records {
		size += r.Size
	}
	return size
}

// batches cuts records into even parts of about size bytes. Neighbours stay
// together, as they share most of their terms.
func batches(records []*record, size int64) (parts [][]*record) {
	slices.SortFunc(records, func(a, b *record) int { return strings.Compare(a.Path, b.Path) })
	total := totalSize(records)
	count := max((total+size/2)/size, 1)
	start, sum := 0, int64(0)
	for i, r := range records {
		sum += r.Size
		if i == len(records)-1 || sum*count > total*int64(len(parts)+1) {
			parts, start = append(parts, records[start:i+1]), i+1
		}
	}
	return parts
}

// build makes a segment of each batch, and fills in the batches' records.
func (ix *Index) build(ctx context.Context, batches [][]*record) ([]segmentInfo, error) {
	total := totalSize(slices.Concat(batches...))
	var done atomic.Int64
	segments := make([]segmentInfo, len(batches))
	err := parallel.Each(ctx, len(batches), func(ctx context.Context, i int) (err error) {
		w := newSegmentWriter()
		for _, r := range batches[i] {
			if err := ctx.Err(); err != nil {
				return err
			}
			listedSize := r.Size
			w.add(r, ix.load(r))
			ix.opts.Progress("indexing", done.Add(listedSize), total)
		}
		segments[i], err = w.finish(ix.store)
		return err
	})
	return slices.DeleteFunc(segments, func(s segmentInfo) bool { return s.chunks == 0 }), err
}

// load reads a file's text, and notes in r what it learns of the file.
func (ix *Index) load(r *record) (text []byte) {
	*r = record{Entry: r.Entry, refused: files.Unreadable}
	if raw, err := ix.tree.Read(r.Path); err == nil {
		r.hash = xxhash.Sum64(raw)
		if int64(len(raw)) != r.Size {
			// It changed since it was listed. Listed as empty, it would make its segment look unused.
			r.Size, r.Stamp = int64(len(raw)), 0
		}
		text, r.refused = textOf(r.Path, raw)
		if isCells := chunker.IsNotebook(r.Path) && len(text) < len(raw); !isCells { // which may all share one line
			r.demoted = demotion(r.Path, text)
		}
	}
	return text
}

// MaxDataBytes is the size of the largest file that is indexed though it is neither code nor prose.
const MaxDataBytes = 1 << 20

// textOf returns what is indexed of a file, or why nothing is.
func textOf(file string, raw []byte) ([]byte, files.Reason) {
	if chunker.IsNotebook(file) {
		if cells, ok := chunker.Cells(raw); ok {
			raw = cells
		}
	}
	if len(raw) > files.MaxFileBytes {
		return nil, files.TooLarge
	}
	text, _, ok := textfile.Decode(raw)
	switch {
	case !ok:
		return nil, files.BinaryFile
	case len(text) > MaxDataBytes && !isCodeOrProse(file, text):
		return nil, files.LargeData
	case files.IsBundle(file, text):
		return nil, files.Bundle
	}
	if shown, hidden := WithoutSecrets(file, text); shown != nil || !hidden {
		return shown, files.Indexable
	}
	return nil, files.Secret
}

func isCodeOrProse(file string, text []byte) bool {
	class := chunker.ClassOf(chunker.LanguageOf(file, text))
	return class == chunker.Code || class == chunker.Prose
}
