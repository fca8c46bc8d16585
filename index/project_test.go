package index_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

type files = map[string]string

// project is a folder and its index. Each call opens the index anew, as a command does.
type project struct {
	*testing.T
	root    string
	opts    index.Options
	notices *noticeBoard
}

type noticeBoard struct {
	mu    sync.Mutex
	lines []string
}

func (b *noticeBoard) add(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = append(b.lines, line)
}

func newFolder(t *testing.T, content files) project {
	t.Helper()
	testenv.ForgetGitSettings(t)
	p := project{T: t, root: t.TempDir(), notices: &noticeBoard{}}
	p.opts = index.Options{Dir: t.TempDir(), Notify: p.notices.add}
	p.write(content)
	return p
}

func newRepository(t *testing.T, content files) project {
	t.Helper()
	p := newFolder(t, content)
	p.git("init", "--quiet", "--initial-branch=main")
	p.commit()
	return p
}

// inAndOutOfGit runs test on both ways of listing files.
func inAndOutOfGit(t *testing.T, content files, test func(project)) {
	t.Run("repository", func(t *testing.T) { test(newRepository(t, content)) })
	t.Run("folder", func(t *testing.T) { test(newFolder(t, content)) })
}

func (p project) at(root string) project {
	p.root = root
	return p
}

func (p project) embeddedBy(name, url string) project {
	p.opts.Embedder = func(ctx context.Context) (embed.Embedder, error) {
		return embed.Open(ctx, name, embed.Options{URL: url})
	}
	return p
}

func (p project) withVectors() project {
	e := testenv.Embedder(p.T)
	p.opts.Embedder = func(context.Context) (embed.Embedder, error) { return e, nil }
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) path(name string) string { return filepath.Join(p.root, name) }

func (p project) write(content files) {
	p.Helper()
	testenv.Write(p.T, p.root, content)
}

func (p project) git(args ...string) string {
	p.Helper()
	return testenv.Git(p.T, p.root, args...)
}

func (p project) commit() {
	p.Helper()
	p.git("add", "--all")
	p.git("commit", "--quiet", "--allow-empty", "--message=change")
}

func (p project) open() *index.Index {
	p.Helper()
	ix, err := index.Open(p.root, p.opts)
	p.must(err)
	return ix
}

func search(ctx context.Context, ix *index.Index, query string, notify func(string)) ([]retrieve.Result, error) {
	searcher := retrieve.Searcher{Source: &retrieve.Local{Index: ix, Notify: notify}}
	return searcher.Search(ctx, retrieve.Request{Query: query, Limit: retrieve.MaxLimit})
}

func (p project) search(query string) []retrieve.Result {
	p.Helper()
	results, err := search(p.Context(), p.open(), query, p.opts.Notify)
	p.must(err)
	return results
}

func pathsOf(results []retrieve.Result) (paths []string) {
	for _, r := range results {
		paths = append(paths, r.Path)
	}
	slices.Sort(paths)
	return paths
}

// finds checks the results' paths, in any order.
func (p project) finds(query string, want ...string) {
	p.Helper()
	if got := pathsOf(p.search(query)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.Errorf("%q finds %q, want %q", query, got, want)
	}
}

// update does what `lode index` does.
func (p project) update() index.Status {
	p.Helper()
	snapshot, err := p.open().Update(p.Context())
	p.must(err)
	defer snapshot.Close()
	if p.opts.Embedder != nil {
		p.must(snapshot.Embed(p.Context()))
	}
	return snapshot.Status()
}

func reasons(list []index.Exception) map[string]string {
	byPath := map[string]string{}
	for _, e := range list {
		byPath[e.Path] = e.Reason
	}
	return byPath
}

func (p project) equal(what string, got, want any) {
	p.Helper()
	if !reflect.DeepEqual(got, want) {
		p.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// noticed checks that one notice for each phrase, and no other, was given since the last call.
func (p project) noticed(phrases ...string) {
	p.Helper()
	if !slices.EqualFunc(p.notices.lines, phrases, strings.Contains) {
		p.Errorf("notices %q, want %q", p.notices.lines, phrases)
	}
	p.notices.lines = nil
}

// differenceFromFresh compares results, scores included, with those of a new index.
func (p project) differenceFromFresh(query string) error {
	p.Helper()
	got := p.search(query)
	p.opts.Dir = filepath.Join(p.opts.Dir, "fresh")
	defer os.RemoveAll(p.opts.Dir)
	if want := p.search(query); !reflect.DeepEqual(got, want) {
		return fmt.Errorf("%q gives\n%+v\nbut from a fresh index\n%+v", query, got, want)
	}
	return nil
}

func (p project) stored(pattern string) []string {
	p.Helper()
	paths, err := filepath.Glob(filepath.Join(p.opts.Dir, "*", pattern))
	p.must(err)
	return paths
}

var vocabulary = strings.Fields("parse duration retry socket cache render token queue ledger invoice planet harbour")

// source makes a Python file of so many functions, which differ with seed.
func source(seed, functions int) string {
	var b strings.Builder
	word := func(n int) string { return vocabulary[(seed*7+n*n+seed/5)%len(vocabulary)] }
	for i := range functions {
		fmt.Fprintf(&b, "def %s_%s(value):\n", word(i), word(i+3))
		for line := range 5 + (seed+i)%4 {
			fmt.Fprintf(&b, "    value = %s(value, %s, limit=%d)\n", word(i+line), word(i*line), 100+seed)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func sources(count, functions int) files {
	content := files{}
	for i := range count {
		content[fmt.Sprintf("part%d.py", i)] = source(i, functions)
	}
	return content
}
