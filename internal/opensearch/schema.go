package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lode/lode/index/embed"
)

// format changes with the mappings, the documents, or the terms that a text has.
const format = 1

const noEmbedder = "none"

// stamp says what indexes were made with. It stands in their mappings, and in
// each manifest for those who may only read documents.
type stamp struct {
	Format   int    `json:"format"`
	Embedder string `json:"embedder"`
}

func stampOf(e embed.Embedder) stamp {
	if e == nil {
		return stamp{format, noEmbedder}
	}
	return stamp{format, e.ID()}
}

func (c *Cluster) catalog() string { return c.name + "-catalog" }
func (c *Cluster) files() string   { return c.name + "-files" }
func (c *Cluster) chunks() string  { return c.name + "-chunks" }

const elsewhere = "or publish under another name, as in https://HOST:9200/NAME"

func (c *Cluster) checkFormat(theirs stamp) error {
	switch theirs.Format {
	case format:
		return nil
	case 0:
		return fmt.Errorf("%s has indexes named %s-* that lode did not make; remove them, %s", c.address, c.name, elsewhere)
	}
	return fmt.Errorf("the indexes %s-* at %s have format %d, and this lode has format %d; use the lode that made them, %s",
		c.name, c.address, theirs.Format, format, elsewhere)
}

func (c *Cluster) checkStamp(theirs, ours stamp) error {
	if err := c.checkFormat(theirs); err != nil || theirs == ours {
		return err
	}
	return fmt.Errorf("the indexes %s-* at %s were made with the embedder %s, not %s; choose that one with --embedder, %s",
		c.name, c.address, theirs.Embedder, ours.Embedder, elsewhere)
}

// prepare makes the indexes that are missing, and refuses those made otherwise.
func (c *Cluster) prepare(ctx context.Context, e embed.Embedder) error {
	for _, index := range []string{c.chunks(), c.files(), c.catalog()} {
		var made map[string]struct {
			Mappings struct {
				Meta stamp `json:"_meta"`
			} `json:"mappings"`
		}
		err := c.insist(ctx, http.MethodGet, "/"+index+"/_mapping", nil, &made)
		if hasStatus(err, http.StatusNotFound) {
			if err = c.insist(ctx, http.MethodPut, "/"+index, c.definition(index, e), nil); err != nil && !hasType(err, "resource_already_exists_exception") {
				return c.withoutPlugin(ctx, err)
			}
			err = c.insist(ctx, http.MethodGet, "/"+index+"/_mapping", nil, &made)
		}
		if err != nil {
			return err
		}
		for _, m := range made { // by its own name, if index is an alias
			if err := c.checkStamp(m.Mappings.Meta, stampOf(e)); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutPlugin blames the lack of the k-NN plugin for err, if that is so.
func (c *Cluster) withoutPlugin(ctx context.Context, err error) error {
	type plugin struct {
		Name string `json:"component"`
	}
	var plugins []plugin
	if strings.Contains(err.Error(), "unknown setting [index.knn") || !errors.Is(err, ErrUnavailable) &&
		c.do(ctx, http.MethodGet, "/_cat/plugins?format=json", nil, &plugins) == nil && !slices.Contains(plugins, plugin{"opensearch-knn"}) {
		return fmt.Errorf("%s lacks the k-NN plugin; install opensearch-knn on every node", c.address)
	}
	return err
}

// definition leaves the number of shards and replicas to the cluster's templates.
func (c *Cluster) definition(index string, e embed.Embedder) object {
	keyword := object{"type": "keyword", "doc_values": false}
	if index == c.catalog() {
		return object{
			// Its sequence numbers tell a search what has changed, and only those of one shard compare.
			"settings": object{"number_of_shards": 1},
			"mappings": object{"_meta": stampOf(e), "dynamic": false, "properties": object{"repo": object{"type": "keyword"}, "commit": keyword}},
		}
	}
	terms := object{"type": "text", "analyzer": "counted", "search_analyzer": "whitespace", "index_options": "freqs"}
	fields := object{
		"repo": keyword, "path": keyword, "language": keyword, "file": keyword, "body": terms,
		"born": object{"type": "long"},
		"ref":  object{"type": "keyword", "index": false},
	}
	settings := object{"analysis": object{"analyzer": object{"counted": object{"tokenizer": "whitespace", "filter": []string{"delimited_term_freq"}}}}}
	if index == c.files() {
		fields["names"], fields["path_terms"], fields["file"], fields["content"] = terms, terms, object{"type": "keyword"}, object{"type": "binary", "store": true}
	} else {
		settings["knn"], settings["knn.derived_source.enabled"] = true, false
	}
	if index == c.chunks() && e != nil {
		fields["vector"] = object{
			"type": "knn_vector", "dimension": e.Dimensions(), "data_type": "byte",
			"method": object{"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"},
		}
	}
	return object{"settings": settings, "mappings": object{"_meta": stampOf(e), "_source": object{"enabled": false}, "dynamic": "strict", "properties": fields}}
}
