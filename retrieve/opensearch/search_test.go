package opensearch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

func goFile(topics ...string) string {
	text := "package shop\n"
	for _, topic := range topics {
		name, comment, _ := strings.Cut(topic, " ")
		text += fmt.Sprintf("\n// %s %s.\nfunc %[1]s(input string) error {\n%[3]s\treturn nil\n}\n", name, comment, strings.Repeat("\tstep(input, \""+comment+"\")\n", 12))
	}
	return text
}

var shop = tree{
	"net/retry.go":     goFile("RetryRequest sends a failed request again after a delay", "Backoff doubles the waiting time"),
	"net/cookies.go":   goFile("ParseCookie reads a browser's cookie header", "ExpireSession logs the visitor out"),
	"auth/password.go": goFile("HashPassword salts and hashes a user's password", "CheckToken verifies a signed token"),
	"store/cache.go":   goFile("EvictOldest drops the least recently used cache entry", "OpenDatabase connects to the database"),
	"image/resize.py":  "def resize_picture(image, width):\n    \"\"\"Scale a photo to a thumbnail.\"\"\"\n    return image.scale(width)\n",
	"README.md":        "# Shop\n\nA shop that sells photos.\n\n## Install\n\nRun make, then open the database.\n",
}

// witness keeps what a reranker is given.
type witness struct {
	query      *retrieve.Query
	candidates map[string]*retrieve.Candidate
}

func (w *witness) Rerank(ctx context.Context, q *retrieve.Query, candidates []*retrieve.Candidate) error {
	w.query, w.candidates = q, map[string]*retrieve.Candidate{}
	for _, c := range candidates {
		w.candidates[c.Path] = c
	}
	return rerank.Features{}.Rerank(ctx, q, candidates)
}

func TestResultsAreTheEmbeddedIndexs(t *testing.T) {
	t.Parallel()
	s, e := newSite(t), testenv.Embedder(t)
	c := history(t, e, shop)[0]
	publish(t, s.Cluster, c)
	for _, mode := range []retrieve.Mode{retrieve.Hybrid, retrieve.BM25, retrieve.Dense} {
		for query, best := range map[string]string{
			"send a failed request again": "net/retry.go", "HashPassword": "auth/password.go", "scale a photo to a thumbnail": "image/resize.py", "evict cache entry from database": "store/cache.go",
		} {
			t.Run(string(mode)+" "+query, func(t *testing.T) {
				var here, there witness
				req := retrieve.Request{Query: query, Mode: mode}
				want := must((&retrieve.Searcher{Source: &retrieve.Local{Index: c.index}, Reranker: &here}).Search(t.Context(), req))[0]
				got := must((&retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Embedder: giving(e)}, Reranker: &there}).Search(t.Context(), req))[0]
				if want.Origin, want.Score = (retrieve.Origin{Repo: c.Name, Commit: c.Commit}), got.Score; got != want || got.Path != best {
					t.Errorf("the best is %+v, want %+v in %s", got, want, best)
				}
				if got, want := slices.Sorted(maps.Keys(there.candidates)), slices.Sorted(maps.Keys(here.candidates)); !slices.Equal(got, want) {
					t.Fatalf("the candidates are %q, want %q", got, want)
				}
				if there.query.Corpus != here.query.Corpus || !slices.Equal(there.query.Terms, here.query.Terms) {
					t.Errorf("the statistics are\n%+v %+v, want\n%+v %+v", there.query.Corpus, there.query.Terms, here.query.Corpus, here.query.Terms)
				}
				for path, want := range here.candidates {
					wantAlike(t, there.candidates[path], want)
				}
			})
		}
	}
}

func wantAlike(t *testing.T, got, want *retrieve.Candidate) {
	t.Helper()
	facts := func(c *retrieve.Candidate) string {
		return fmt.Sprint(c.Path, c.Language, c.Size, c.NamedBy, c.Generated, c.BodyLength, c.NamesLength, c.PathLength, c.Symbols, c.Hits)
	}
	if facts(got) != facts(want) || !slices.EqualFunc(got.Pieces, want.Pieces, func(a, b retrieve.Piece) bool {
		return a.Chunk == b.Chunk && a.Length == b.Length && math.Abs(a.BM25-b.BM25) < 1e-3 && math.Abs(a.Similarity-b.Similarity) < 0.01
	}) {
		t.Errorf("got\n%s %+v, want\n%s %+v", facts(got), got.Pieces, facts(want), want.Pieces)
	}
}

func TestOddPathsNamesAndQueries(t *testing.T) {
	t.Parallel()
	s, e := newSite(t), testenv.Embedder(t)
	paths := []string{"with space.txt", "new\nline.txt", "海象/牙.txt", "bad\xff.txt", "bad\xfe.txt", `"quoted".txt`, "a:b@c.txt", "404"}
	files := tree{
		"flags.cpp": "Flags operator|(Flags a, Flags b) {\n  return a;\n}\n",
		"shift.cpp": "Stream& operator<<(Stream& s, int n) {\n  return s;\n}\n",
		"long.txt":  strings.Repeat("長", 400) + " " + strings.Repeat("ab", 20_000) + " a|b|3 x\u00a0y\x1fz",
		"signs.txt": "!!! ???",
	}
	for i, path := range paths {
		files[path] = fmt.Sprint("walrus ", i)
	}
	commits := history(t, e, files, tree{})
	c := commits[0]
	publish(t, s.Cluster, c)
	remote := &retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Embedder: giving(e)}, Reranker: rerank.Features{}}
	local := &retrieve.Searcher{Source: &retrieve.Local{Index: c.index}, Reranker: rerank.Features{}}

	got := tree{}
	for _, r := range must(remote.Search(t.Context(), retrieve.Request{Query: "walrus", Mode: retrieve.BM25, Limit: 100})) {
		got[r.Path] = r.Text
	}
	for _, path := range paths {
		if got[path] != files[path] {
			t.Errorf("a search shows %q as %q", path, got[path])
		}
	}
	for path, want := range files {
		if file, text, err := s.Read(t.Context(), retrieve.Origin{Repo: c.Name, Commit: c.Commit}.Place(path)); err != nil || text != want || file.Path != path {
			t.Errorf("reading %q gave %.50q from %q, %v", path, text, file.Path, err)
		}
	}
	if _, _, err := s.Read(t.Context(), c.Name+":none.txt"); !errors.Is(err, retrieve.ErrBadRequest) {
		t.Errorf("reading a missing file gave %v", err)
	}

	var long strings.Builder
	for i := 0; long.Len() < 100_000; i++ {
		fmt.Fprintf(&long, "flags word%c%c%c ", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26)
	}
	for _, query := range []string{`"`, "|", "*", `\`, "operator|", "operator<<", "a|b|3", "body:flags AND (", "\xff\x00", "長長", strings.Repeat("ab", 20_000), long.String()} {
		for _, mode := range []retrieve.Mode{retrieve.BM25, retrieve.Hybrid} {
			req := retrieve.Request{Query: query, Mode: mode, Limit: 1}
			want := must(local.Search(t.Context(), req))
			got, err := remote.Search(t.Context(), req)
			if err != nil || !slices.EqualFunc(got, want, func(a, b retrieve.Result) bool { return a.Path == b.Path || mode == retrieve.Hybrid }) {
				t.Errorf("%s %.30q: found %q, %v; want %q", mode, query, places(got), err, places(want))
			}
		}
	}
	if receipt := publish(t, s.Cluster, commits[1]); receipt.Removed != len(files) || s.documents(t, s.files(), c.Name) > 0 {
		t.Errorf("an empty commit gave the receipt %+v, or left documents", receipt)
	}
}

func TestAsManyResultsAsMayBeAskedFor(t *testing.T) {
	t.Parallel()
	s, e := newSite(t), testenv.Embedder(t)
	files := tree{}
	for i := range retrieve.MaxLimit + 20 {
		files[fmt.Sprintf("f%d.txt", i)] = fmt.Sprint("walrus ", i)
	}
	publish(t, s.Cluster, history(t, e, files)[0])
	searcher := retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Embedder: giving(e)}}
	if found := places(must(searcher.Search(t.Context(), retrieve.Request{Query: "walrus", Limit: retrieve.MaxLimit}))); len(found) != retrieve.MaxLimit {
		t.Errorf("found %d files", len(found))
	}
}

func TestMoreFilesThanOneReplyHolds(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), history(t, nil, numbered(unfilteredDepth+1, "walrus"))[0]
	publish(t, s.Cluster, c)
	if again := publish(t, s.Cluster, c); again.Sent != 0 || again.Files != len(c.files) {
		t.Errorf("publishing again gave %+v", again)
	}
	var notices []string
	searcher := retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Notify: func(notice string) { notices = append(notices, notice) }}}
	for i, glob := range []string{"f5000.*", "f5000**"} { // the second is too odd for the cluster
		found := places(must(searcher.Search(t.Context(), retrieve.Request{Query: "walrus", Globs: []string{glob}})))
		if !slices.Equal(found, []string{"team/zoo:f5000.txt"}) || len(notices) != i {
			t.Errorf("%s found %q, with the notices %q", glob, found, notices)
		}
	}
}

// Statistics come from one shard, which may have nothing.
func TestMoreShardsThanFiles(t *testing.T) {
	t.Parallel()
	s, e := newSite(t), testenv.Embedder(t)
	for _, index := range []string{s.chunks(), s.files()} {
		definition := s.definition(index, e)
		definition["settings"].(object)["number_of_shards"] = 5
		check(t, s.create(t.Context(), index, definition))
	}
	searcher := retrieve.Searcher{Source: &Source{Cluster: s.Cluster, Embedder: giving(e)}, Reranker: rerank.Features{}}
	for _, c := range history(t, e, tree{"net/retry.go": shop["net/retry.go"]}, shop) {
		publish(t, s.Cluster, c)
		found := must(searcher.Search(t.Context(), retrieve.Request{Query: "send a failed request again"}))
		if len(found) == 0 || found[0].Symbol != "RetryRequest" || found[0].Commit != c.Commit || math.IsNaN(found[0].Score) {
			t.Errorf("found %+v", found)
		}
	}
}

func TestEmbedderOutOfReach(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	publish(t, s.Cluster, editions(t, 1)[0])
	var notices []string
	searcher := retrieve.Searcher{Source: &Source{
		Cluster: s.Cluster, Notify: func(notice string) { notices = append(notices, notice) },
		Embedder: func(context.Context) (embed.Embedder, error) { return nil, errors.New("no weights") },
	}}
	for range 2 {
		if found := must(searcher.Search(t.Context(), retrieve.Request{Query: "walrus"})); len(found) != 4 {
			t.Errorf("found %q", places(found))
		}
	}
	if want := []string{"searching " + s.address + " with BM25 only; no weights"}; !slices.Equal(notices, want) {
		t.Errorf("the notices are %q", notices)
	}
	_, err := searcher.Search(t.Context(), retrieve.Request{Query: "walrus", Mode: retrieve.Dense})
	wantError(t, err, "no weights")
}

func TestDamagedDocumentIsNamedWithItsCure(t *testing.T) {
	t.Parallel()
	s, c := newSite(t), history(t, nil, tree{"a.txt": "walrus"})[0]
	for _, stored := range [][]byte{[]byte("not deflated"), must(new(content).encode()), nil} {
		publish(t, s.Cluster, c)
		r, _, err := s.locate(t.Context(), place{repo: c.Name, path: "a.txt"})
		check(t, err)
		method, body := http.MethodPut, any(document{Repo: r.repo, Path: r.path, File: r.id, Ref: r.String(), Content: stored})
		if stored == nil {
			method, body = http.MethodDelete, nil
		}
		check(t, s.do(t.Context(), method, fmt.Sprintf("/%s/_doc/%s?refresh=true", s.files(), r.id), body, nil))
		_, err = showing(t.Context(), s.Cluster, c)
		wantError(t, err, "team/zoo:a.txt at "+s.address+" is damaged")
		wantError(t, err, "lode remote remove team/zoo")
		check(t, s.Remove(t.Context(), c.Name))
	}
	publish(t, s.Cluster, c)
	s.wantOnly(t, c)
}
