package opensearch

import (
	"context"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// termVectors has a shard's statistics for the terms of a made-up document.
type termVectors struct {
	Error  *failure                   `json:"error"`
	Fields map[string]fieldStatistics `json:"term_vectors"`
}

func (t termVectors) failed() *failure { return t.Error }

type fieldStatistics struct {
	Totals struct {
		Documents int `json:"doc_count"`
		Terms     int `json:"sum_ttf"`
	} `json:"field_statistics"`
	Terms map[string]struct {
		Documents int `json:"doc_freq"`
	} `json:"terms"`
}

// measure fills in q's statistics. They are those of one shard, which holds a
// fair sample of the whole, and cost the same however much is published.
func (v *view) measure(ctx context.Context, q *retrieve.Query) error {
	var tokens []string
	for _, t := range q.Terms {
		tokens = append(tokens, token(t.Text))
	}
	text := strings.Join(tokens, " ")
	ask := func(index string, fields ...string) object {
		doc := object{}
		for _, field := range fields {
			doc[field] = text
		}
		return object{"_index": index, "routing": "0", "doc": doc, "term_statistics": true, "positions": false, "offsets": false}
	}
	docs, err := each[termVectors](ctx, v.Cluster, "/_mtermvectors", object{"docs": []object{
		ask(v.Cluster.files(), fieldNames[:]...), ask(v.Cluster.chunks(), fieldNames[index.Body]),
	}}, 2)
	if err != nil {
		return err
	}
	inChunks := docs[1].Fields[fieldNames[index.Body]]
	inFiles := func(field index.Field) fieldStatistics { return docs[0].Fields[fieldNames[field]] }
	files, chunks := inFiles(index.Body).Totals.Documents, inChunks.Totals.Documents
	mean := func(s fieldStatistics, documents int) float64 {
		return float64(s.Totals.Terms+1) / float64(documents+1)
	}
	q.Corpus = retrieve.Corpus{
		Files: files, Chunks: chunks, ChunkBody: mean(inChunks, chunks),
		Body: mean(inFiles(index.Body), files), Names: mean(inFiles(index.Names), files), Path: mean(inFiles(index.Path), files),
	}
	for i := range q.Terms {
		t := &q.Terms[i]
		idf := func(s fieldStatistics, all int) float64 {
			return retrieve.IDF(min(s.Terms[tokens[i]].Documents, all), all)
		}
		t.ChunkIDF, t.FileIDF = idf(inChunks, chunks), idf(inFiles(index.Body), files)
		if t.NameIDF, t.PathIDF = idf(inFiles(index.Names), files), idf(inFiles(index.Path), files); t.Kind == retrieve.Definition {
			t.ChunkIDF, t.FileIDF = idf(inFiles(index.Names), chunks), t.NameIDF
		}
	}
	return nil
}
