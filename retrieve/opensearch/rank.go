package opensearch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// How many hits each arm asks for. Several chunks may be of one file.
const (
	fileDepth  = 100
	chunkDepth = 300
	// nearestSought is how many vectors each shard looks for, of which the best are kept.
	nearestSought = 1000
	// unfilteredDepth is for patterns that the cluster cannot apply, and the most that it gives.
	unfilteredDepth = 10_000
)

// maxClauses keeps a long query well under the 1,024 clauses that a cluster allows.
const maxClauses = 256

// hit is a file or a chunk that a search found.
type hit struct {
	sorted
	Score  float32 `json:"_score"`
	Fields struct {
		Ref []string `json:"ref"`
	} `json:"fields"`
}

func (h hit) ref() ref { return parseRef(strings.Join(h.Fields.Ref, "")) }

// refsOnly makes a search return each hit's ref, and read no document.
func refsOnly(search object) object {
	search["stored_fields"], search["docvalue_fields"], search["track_total_hits"] = "_none_", []string{"ref"}, false
	return search
}

func (v *view) Rank(ctx context.Context, q *retrieve.Query) ([]retrieve.Arm, error) {
	arms, err := v.ask(ctx, q)
	// Only the cluster knows which regular expressions are too much work for it.
	v.refused = hasStatus(err, http.StatusBadRequest) && len(q.Globs)+len(q.Repos) > 0
	if v.refused {
		return v.ask(ctx, q)
	}
	return arms, err
}

func (v *view) ask(ctx context.Context, q *retrieve.Query) (arms []retrieve.Arm, err error) {
	var made stamp
	var some bool
	err = v.Cluster.withSearchTimeout(ctx, func(ctx context.Context) (err error) {
		made, some, err = v.readCatalog(ctx, q)
		return err
	})
	if err != nil || !some {
		return nil, err
	}
	if err := v.embed(ctx, q, made); err != nil { // which may download a model, and take its time
		return nil, err
	}
	err = v.Cluster.withSearchTimeout(ctx, func(ctx context.Context) (err error) {
		q.Globs, err = v.escapeNames(ctx, q)
		if err != nil {
			return err
		}
		if q.Mode != retrieve.Dense {
			if err := v.measure(ctx, q); err != nil {
				return err
			}
		}
		arms, err = v.rank(ctx, q)
		return err
	})
	return arms, err
}

// escapeNames asks the cluster which of the brackets in q's globs are part of a path.
func (v *view) escapeNames(ctx context.Context, q *retrieve.Query) (globs []string, err error) {
	repos, _ := repoFilters(q.Repos)
	if v.refused {
		repos = nil
	}
	globs = retrieve.EscapeNames(q.Globs, func(text string) bool {
		if err != nil {
			return false
		}
		hasText := object{"wildcard": object{"path": "*" + retrieve.EscapeGlob(text) + "*"}}
		search := refsOnly(object{"size": 1, "query": allOf(append(repos, hasText)...)})
		var hits []hit
		hits, err = searchAllShards[hit](ctx, v.Cluster, "/"+v.Cluster.files()+"/_search", search)
		return len(hits) > 0
	})
	return globs, err
}

// Bounds on asking again. Each hidden repository adds clauses to the query.
const (
	maxPasses = 4
	maxPinned = 80
)

// rank asks again if documents that do not count, such as those of a publication
// under way, took places from those that do.
func (v *view) rank(ctx context.Context, q *retrieve.Query) ([]retrieve.Arm, error) {
	for pass := 1; ; pass++ {
		hits, err := v.search(ctx, q)
		if err != nil {
			return nil, err
		}
		manifests, crowding, err := v.checkHits(ctx, hits)
		if err != nil {
			return nil, err
		}
		crowding = crowding[:min(len(crowding), maxPinned-len(v.pinned))]
		if len(crowding) > 0 && pass < maxPasses {
			for _, key := range crowding {
				v.hidden, v.pinned = append(v.hidden, manifests[key].Manifest.hidden()), append(v.pinned, key)
			}
			continue
		}
		v.refs = map[retrieve.FileRef]ref{}
		return q.Arms(func(arm string, threshold float32) []retrieve.FileRef {
			return v.best(q, hits[arm], manifests, threshold)
		}), nil
	}
}

// search runs the arms. The score of a vector's hit is its cosine.
func (v *view) search(ctx context.Context, q *retrieve.Query) (map[string][]hit, error) {
	names, body := v.searches(q)
	if len(names) == 0 {
		return nil, nil
	}
	var reply struct {
		Responses []found[hit] `json:"responses"`
	}
	const wanted = "filter_path=responses.status,responses.error,responses.timed_out,responses._shards.failed,responses.hits.hits._score,responses.hits.hits.fields"
	if err := v.Cluster.do(ctx, http.MethodPost, "/_msearch?"+wanted, body, &reply); err != nil {
		return nil, err
	} else if len(reply.Responses) != len(names) {
		return nil, fmt.Errorf("%s answered %d of %d searches", v.Cluster.address, len(reply.Responses), len(names))
	}
	hits := map[string][]hit{}
	for i, name := range names {
		if err := reply.Responses[i].check(v.Cluster); err != nil {
			return nil, err
		}
		hits[name] = reply.Responses[i].Hits.Hits
		if len(hits[name]) == unfilteredDepth && v.Notify != nil {
			v.warned.Do(func() {
				v.Notify(fmt.Sprintf("%s cannot apply a pattern, so only its best %d hits were looked through; a simpler one may find more", v.Cluster.address, unfilteredDepth))
			})
		}
	}
	for i := range hits[retrieve.VectorArm] {
		h := &hits[retrieve.VectorArm][i]
		h.Score = 2*h.Score - 1
	}
	return hits, nil
}

// filters admit at least what the query does, and are whole unless a pattern had to be left out.
func (v *view) filters(q *retrieve.Query) (filters []object, whole bool) {
	if !v.refused {
		repos, allRepos := repoFilters(q.Repos)
		paths, allPaths := globFilters("path", q.Globs)
		filters, whole = slices.Concat(repos, paths), allRepos && allPaths
	}
	if len(q.Langs) > 0 {
		filters = append(filters, terms("language", q.Langs))
	}
	if len(v.hidden) > 0 {
		filters = append(filters, noneOf(v.hidden...))
	}
	return filters, whole
}

func (v *view) searches(q *retrieve.Query) (names []string, body lines) {
	filters, whole := v.filters(q)
	files, chunks := max(fileDepth, q.Limit), max(chunkDepth, 3*q.Limit)
	if !whole {
		files, chunks = unfilteredDepth, unfilteredDepth
	}
	add := func(name, index string, size int, query object) {
		// The same copies answer the same query, as scores differ a little between them.
		header := object{"index": index, "preference": digest(q.Query), "allow_partial_search_results": false}
		// Where the last places tie, every copy must keep the same hits.
		search := refsOnly(object{"size": size, "query": query, "sort": []string{"_score", "ref"}})
		names, body = append(names, name), body.with(header, search)
	}
	matching := func(name, index string, size int, field index.Field) {
		if clauses := clausesOf(q, field); len(clauses) > 0 && q.Mode != retrieve.Dense {
			add(name, index, size, object{"bool": object{"should": clauses, "minimum_should_match": 1, "filter": allOf(filters...)}})
		}
	}
	if row := quantize(v.vector); hasDirection(row) {
		// Each copy builds a graph of its own. Looking further than need be makes them agree more.
		nearest := object{"vector": row, "k": min(max(chunks, nearestSought), unfilteredDepth)}
		if len(filters) > 0 {
			nearest["filter"] = allOf(filters...)
		}
		add(retrieve.VectorArm, v.Cluster.chunks(), chunks, object{"knn": object{"vector": nearest}})
	}
	matching(retrieve.ChunkArm, v.Cluster.chunks(), chunks, index.Body)
	matching(retrieve.FileArm, v.Cluster.files(), files, index.Body)
	matching(retrieve.NameArm, v.Cluster.files(), files, index.Names)
	matching(retrieve.PathArm, v.Cluster.files(), files, index.Path)
	return names, body
}

// clausesOf keeps the weightiest terms of a query that has too many.
func clausesOf(q *retrieve.Query, field index.Field) (clauses []object) {
	asked := slices.DeleteFunc(slices.Clone(q.Terms), func(t retrieve.Term) bool { return !appliesTo(t, field) })
	slices.SortStableFunc(asked, func(a, b retrieve.Term) int { return cmp.Compare(b.Weight()*b.FileIDF, a.Weight()*a.FileIDF) })
	for _, t := range asked[:min(len(asked), maxClauses)] {
		clauses = append(clauses, term(fieldNames[field], object{"value": token(t.Text), "boost": t.Weight()}))
	}
	return clauses
}

func appliesTo(t retrieve.Term, field index.Field) bool {
	return t.Kind != retrieve.Definition || field == index.Names
}

// checkHits reads the manifest of each repository that is pinned or among the hits,
// and names the further ones that crowd them. A manifest that is newer than
// v.sequence may name files that the arms could not yet see, or were told to pass over.
func (v *view) checkHits(ctx context.Context, hits map[string][]hit) (manifests map[string]*stored, crowding []string, err error) {
	ids := map[string][]fileID{}
	for _, h := range slices.Concat(slices.Collect(maps.Values(hits))...) {
		r := h.ref()
		ids[r.repo] = append(ids[r.repo], r.id)
	}
	for _, key := range v.pinned {
		ids[key] = nil
	}
	keys := slices.Sorted(maps.Keys(ids))
	if manifests, err = v.Cluster.manifests(ctx, keys...); err != nil {
		return nil, nil, err
	}
	for _, key := range keys {
		if s := manifests[key]; s.Sequence > v.sequence {
			return nil, nil, errMoved
		} else if slices.ContainsFunc(ids[key], func(id fileID) bool { return !s.Manifest.counts(id) }) {
			crowding = append(crowding, key)
		}
	}
	return manifests, crowding, nil
}

// best lists the files of an arm's hits that count. Ties go by repository and path.
func (v *view) best(q *retrieve.Query, hits []hit, manifests map[string]*stored, threshold float32) (files []retrieve.FileRef) {
	slices.SortStableFunc(hits, func(a, b hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(strings.Compare(a.ref().repo, b.ref().repo), strings.Compare(a.ref().path, b.ref().path))
	})
	listed := map[fileID]bool{}
	for _, h := range hits {
		r := h.ref()
		if m := &manifests[r.repo].Manifest; h.Score > threshold && !listed[r.id] && m.counts(r.id) && q.Admits(r.path, r.language) && q.AdmitsRepo(r.repo) {
			files, listed[r.id], v.refs[r.in(m)] = append(files, r.in(m)), true, r
		}
	}
	return files
}
