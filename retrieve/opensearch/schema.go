package opensearch

import (
	"cmp"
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

const (
	termFrequencyFilter = "delimited_term_freq"        // came with OpenSearch 2.10
	derivedSource       = "knn.derived_source.enabled" // came with 2.19, and must be off in an index without _source
)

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

const otherNameHint = "or publish under another name, as in https://HOST:9200/NAME"

func (c *Cluster) checkFormat(theirs stamp) error {
	switch theirs.Format {
	case format:
		return nil
	case 0:
		return fmt.Errorf("%s has indexes named %s-* that lode did not make; remove them, %s", c.address, c.name, otherNameHint)
	}
	return fmt.Errorf("the indexes %s-* at %s have format %d, and this lode has format %d; use the lode that made them, %s",
		c.name, c.address, theirs.Format, format, otherNameHint)
}

func (c *Cluster) checkStamp(theirs, ours stamp) error {
	if err := c.checkFormat(theirs); err != nil || theirs == ours {
		return err
	}
	return fmt.Errorf("the indexes %s-* at %s were made with the embedder %s, not %s; choose that one with --embedder, %s",
		c.name, c.address, theirs.Embedder, ours.Embedder, otherNameHint)
}

// stampOn reads an index's stamp.
func (c *Cluster) stampOn(ctx context.Context, index string) (stamp, error) {
	var made map[string]struct {
		Mappings struct {
			Meta stamp `json:"_meta"`
		} `json:"mappings"`
	}
	if err := c.doWithRetries(ctx, http.MethodGet, "/"+index+"/_mapping", nil, &made); err != nil {
		return stamp{}, err
	}
	for _, m := range made { // by its own name, if index is an alias
		return m.Mappings.Meta, nil
	}
	return stamp{}, c.notOpenSearch()
}

// prepare makes the indexes that are missing, unless one was made otherwise.
func (c *Cluster) prepare(ctx context.Context, e embed.Embedder) error {
	check := func(index string) error {
		theirs, err := c.stampOn(ctx, index)
		return cmp.Or(err, c.checkStamp(theirs, stampOf(e)))
	}
	// The catalog is made last and looked for first, so the others are there if it is.
	var missing []string
	for _, index := range []string{c.catalog(), c.files(), c.chunks()} {
		if err := check(index); hasType(err, missingIndex) {
			missing = append(missing, index)
		} else if err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	} else if missing[0] != c.catalog() {
		return c.lost(missing[0])
	} else if err := c.checkUnused(ctx); err != nil {
		return err
	}
	for _, index := range slices.Backward(missing) {
		err := c.create(ctx, index, c.definition(index, e))
		switch {
		case hasType(err, "resource_already_exists_exception"):
			err = check(index)
		case mentions(err, "unknown setting [index.knn]"), err != nil && !errors.Is(err, errUnavailable) && c.lacksPlugin(ctx):
			err = c.noPlugin()
		case mentions(err, termFrequencyFilter), mentions(err, "[data_type]"):
			err = fmt.Errorf("%s is older than OpenSearch 2.10, the oldest that lode can use: %w", c.address, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// create goes by the cluster's refusal and not by its version, which a user may lack the right to ask for.
func (c *Cluster) create(ctx context.Context, index string, definition object) error {
	err := c.doWithRetries(ctx, http.MethodPut, "/"+index, definition, nil)
	if mentions(err, derivedSource) {
		delete(definition["settings"].(object), derivedSource)
		err = c.doWithRetries(ctx, http.MethodPut, "/"+index, definition, nil)
	}
	return err
}

func mentions(err error, words string) bool {
	return err != nil && strings.Contains(err.Error(), words)
}

// checkUnused refuses documents that have outlived their catalog, whose numbers a new one would give out again.
func (c *Cluster) checkUnused(ctx context.Context) error {
	left, err := searchAllShards[struct{}](ctx, c, "/"+c.files()+","+c.chunks()+"/_search?ignore_unavailable=true", object{"size": 1, "stored_fields": "_none_"})
	if len(left) == 0 {
		return err
	}
	if _, err = c.stampOn(ctx, c.catalog()); hasType(err, missingIndex) { // or another publisher has just made all three
		return c.lost(c.catalog())
	}
	return err
}

func (c *Cluster) lost(index string) error {
	return fmt.Errorf("%s has lost the index %s; delete the rest of %s-* and publish every repository again, %s", c.address, index, c.name, otherNameHint)
}

// diagnose looks for the cause when the catalog has given nothing, or err. It
// gives nil if the cluster is fit for use and merely empty. A reader may lack the
// right to ask these things, and then learns no more.
func (c *Cluster) diagnose(ctx context.Context, err error) error {
	switch {
	case hasType(err, missingIndex) && c.lacksPlugin(ctx):
		return c.noPlugin()
	case hasType(err, missingIndex):
		return nil
	case err == nil || hasStatus(err, http.StatusBadRequest):
		if theirs, unknown := c.stampOn(ctx, c.catalog()); unknown == nil {
			return cmp.Or(c.checkFormat(theirs), err)
		}
	}
	return err
}

func (c *Cluster) lacksPlugin(ctx context.Context) bool {
	type plugin struct {
		Name string `json:"component"`
	}
	var plugins []plugin
	return c.do(ctx, http.MethodGet, "/_cat/plugins?format=json", nil, &plugins) == nil && !slices.Contains(plugins, plugin{"opensearch-knn"})
}

func (c *Cluster) noPlugin() error {
	return fmt.Errorf("%s lacks the k-NN plugin; install opensearch-knn on every node", c.address)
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
	settings := object{"analysis": object{"analyzer": object{"counted": object{"tokenizer": "whitespace", "filter": []string{termFrequencyFilter}}}}}
	settings["gc_deletes"] = fmt.Sprintf("%.0fs", requestTimeout.Seconds()) // see firstVersion
	if index == c.files() {
		fields["names"], fields["path_terms"], fields["file"], fields["content"] = terms, terms, object{"type": "keyword"}, object{"type": "binary", "store": true}
	} else {
		settings["knn"], settings[derivedSource] = true, false
	}
	if index == c.chunks() && e != nil {
		fields["vector"] = object{
			"type": "knn_vector", "dimension": e.Dimensions(), "data_type": "byte",
			"method": object{"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"},
		}
	}
	return object{"settings": settings, "mappings": object{"_meta": stampOf(e), "_source": object{"enabled": false}, "dynamic": "strict", "properties": fields}}
}
