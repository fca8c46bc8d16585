package opensearch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

// must is for calls that fail only if the test's surroundings are broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// tree is the text of files, by path.
type tree = map[string]string

// commit is a real one, ready to publish.
type commit struct {
	Publication
	files tree
	index *index.Index
}

// history makes a commit of each tree, an hour apart.
func history(t *testing.T, e embed.Embedder, trees ...tree) (commits []commit) {
	t.Helper()
	dir, options := t.TempDir(), index.Options{Dir: t.TempDir(), Embedder: giving(e)}
	testenv.Git(t, dir, "init", "-q")
	for i, files := range trees {
		if i > 0 {
			for path := range trees[i-1] {
				check(t, os.Remove(filepath.Join(dir, path)))
			}
		}
		testenv.Write(t, dir, files)
		testenv.Git(t, dir, "add", "-A")
		testenv.Git(t, dir, "commit", "-q", "--allow-empty", "-m", "change")
		id := testenv.Git(t, dir, "rev-parse", "HEAD")
		ix := must(index.OpenCommit(t.Context(), index.Commit{Repository: dir, Revision: id}, options))
		t.Cleanup(ix.Close)
		snapshot := must(ix.Update(t.Context()))
		t.Cleanup(snapshot.Close)
		made := time.Date(2024, 1, 1, i, 0, 0, 0, time.UTC)
		commits = append(commits, commit{Publication{Name: "team/zoo", Commit: id, Committed: made, Snapshot: snapshot, Embedder: e}, files, ix})
	}
	return commits
}

func (c commit) as(name string) commit {
	c.Name = name
	return c
}

// editions are n commits, each of which keeps a file, changes two and replaces one.
func editions(t *testing.T, n int) []commit {
	var trees []tree
	for i := range n {
		edition := fmt.Sprint("walrus edition ", i)
		trees = append(trees, tree{"same.txt": "walrus as ever", "a.txt": edition, "b.txt": edition + " too", fmt.Sprintf("only%d.txt", i): "walrus alone"})
	}
	return history(t, nil, trees...)
}

func numbered(n int, text string) tree {
	files := tree{}
	for i := range n {
		files[fmt.Sprintf("f%d.txt", i)] = text
	}
	return files
}

func giving(e embed.Embedder) func(context.Context) (embed.Embedder, error) {
	if e == nil {
		return nil
	}
	return func(context.Context) (embed.Embedder, error) { return e, nil }
}

// site is a test's own indexes on a real node.
type site struct {
	*Cluster
	node string
}

func newSite(t *testing.T) site {
	node, name := testenv.OpenSearch(t)
	return site{must(Open(node + "/" + name)), node}
}

func publish(t *testing.T, c *Cluster, what commit) Receipt {
	t.Helper()
	what.Notify = func(notice string) {
		if !strings.Contains(notice, "takes the place of") {
			t.Error(notice)
		}
	}
	receipt, err := c.Publish(t.Context(), what.Publication)
	check(t, err)
	return receipt
}

func search(ctx context.Context, c *Cluster, req retrieve.Request) ([]retrieve.Result, error) {
	return (&retrieve.Searcher{Source: &Source{Cluster: c}}).Search(ctx, req)
}

// showing gives the position of the commit that a search finds all of, and nothing else.
func showing(ctx context.Context, c *Cluster, commits ...commit) (int, error) {
	results, err := search(ctx, c, retrieve.Request{Query: "walrus", Limit: 200, Repos: []string{commits[0].Name}})
	if err != nil {
		return -1, err
	}
	files, ids := tree{}, map[string]bool{}
	for _, r := range results {
		files[r.Path], ids[r.Commit] = files[r.Path]+r.Text, true
	}
	i := slices.IndexFunc(commits, func(c commit) bool { return len(ids) == 1 && ids[c.Commit] && maps.Equal(files, c.files) })
	if i < 0 {
		return i, fmt.Errorf("a search shows %q of the commits %v", files, ids)
	}
	return i, nil
}

func (s site) documents(t *testing.T, index, repo string) int {
	t.Helper()
	var reply struct {
		Count int `json:"count"`
	}
	check(t, s.do(t.Context(), http.MethodPost, "/"+index+"/_count", object{"query": term("repo", keyOf(repo))}, &reply))
	return reply.Count
}

// wantOnly checks that a commit is what searches find, and all that is stored of its repository.
func (s site) wantOnly(t *testing.T, want commit) {
	t.Helper()
	_, err := showing(t.Context(), s.Cluster, want)
	check(t, err)
	check(t, s.refresh(t.Context()))
	m := must(s.published(t.Context(), want.Name)).Manifest
	if files, chunks := s.documents(t, s.files(), want.Name), s.documents(t, s.chunks(), want.Name); files != len(want.files) || chunks != m.Chunks || len(m.Retired) > 0 {
		t.Errorf("%d files and %d chunks are stored and %d retired, want %d, %d and none", files, chunks, len(m.Retired), len(want.files), m.Chunks)
	}
}

// exchange is a request on its way to the node.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	body    []byte
	node    http.Handler
}

func (x *exchange) is(part string) bool { return strings.Contains(x.request.URL.String(), part) }

// apply lets the node have the request, whether or not its sender is still there.
func (x *exchange) apply(reply http.ResponseWriter) {
	r := x.request.Clone(context.Background())
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(x.body)), int64(len(x.body))
	x.node.ServeHTTP(reply, r)
}

func (x *exchange) pass() { x.apply(x.ResponseWriter) }

func (x *exchange) hangUp() { panic(http.ErrAbortHandler) }

func (s site) proxy(t *testing.T, handle func(*exchange)) *httptest.Server {
	node := httputil.NewSingleHostReverseProxy(must(url.Parse(s.node)))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			handle(&exchange{w, r, body, node})
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// through gives the site's indexes behind a proxy.
func (s site) through(t *testing.T, handle func(*exchange)) *Cluster {
	server := s.proxy(t, handle)
	server.Start()
	return must(Open(server.URL + "/" + s.name))
}

// pausing holds up the nth request that has part in its URL, while meanwhile runs.
func (s site) pausing(t *testing.T, part string, n int, meanwhile func()) (c *Cluster, paused func() bool) {
	var mu sync.Mutex
	seen := 0
	c = s.through(t, func(x *exchange) {
		func() {
			mu.Lock()
			defer mu.Unlock()
			if x.is(part) {
				if seen++; seen == n {
					meanwhile()
				}
			}
		}()
		x.pass()
	})
	return c, func() bool {
		mu.Lock()
		defer mu.Unlock()
		return seen >= n
	}
}

// strand leaves a commit's documents on the cluster, as a publisher does that is killed just too soon.
func (s site) strand(t *testing.T, what commit) {
	t.Helper()
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	c := s.through(t, func(x *exchange) {
		if x.is("/_refresh") {
			x.apply(httptest.NewRecorder())
			kill()
			x.hangUp()
		}
		x.pass()
	})
	if _, err := c.Publish(ctx, what.Publication); ctx.Err() == nil {
		t.Fatal("the publisher was not stopped:", err)
	}
}

// closedPort gives the address of a server that has stopped.
func closedPort() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func places(results []retrieve.Result) (names []string) {
	for _, r := range results {
		if r.Commit != "" {
			r.Path = r.Repo + ":" + r.Path
		}
		names = append(names, r.Path)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
