package retrieve_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/proptest"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

// newSearcher takes a nil embedder for BM25 alone.
func newSearcher(t *testing.T, e embed.Embedder, files map[string]string) *retrieve.Searcher {
	t.Helper()
	dir, opts := t.TempDir(), index.Options{Dir: t.TempDir()}
	testenv.Write(t, dir, files)
	if e != nil {
		opts.Embedder = func(context.Context) (embed.Embedder, error) { return e, nil }
	}
	ix, err := index.Open(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return &retrieve.Searcher{Source: &retrieve.Local{Index: ix}}
}

// found gives the results' paths in alphabetical order.
func found(t *testing.T, s *retrieve.Searcher, req retrieve.Request) string {
	t.Helper()
	results, err := s.Search(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, r := range results {
		paths = append(paths, r.Path)
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

func TestGlobsAndLanguages(t *testing.T) {
	s := newSearcher(t, nil, map[string]string{"a.go": "walrus", "a_test.go": "walrus", "src/b.py": "walrus", "src/deep/c.go": "walrus", "web/src/d.tsx": "walrus"})
	for _, c := range []struct{ globs, langs, want string }{
		{"*.go", "", "a.go a_test.go src/deep/c.go"},
		{"*.go !*_test.go", "", "a.go src/deep/c.go"},
		{"!*.go", "", "src/b.py web/src/d.tsx"},
		{"src", "", "src/b.py src/deep/c.go web/src/d.tsx"},
		{"./src/", "", "src/b.py src/deep/c.go"},
		{"src/*.py web/**", "", "src/b.py web/src/d.tsx"},
		{"*.{py,tsx}", "", "src/b.py web/src/d.tsx"},
		{"*.rs", "", ""},
		{"", "py TypeScript", "src/b.py web/src/d.tsx"},
		{"src/**", "go", "src/deep/c.go"},
	} {
		if got := found(t, s, retrieve.Request{Query: "walrus", Globs: strings.Fields(c.globs), Langs: strings.Fields(c.langs)}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAFilterComesBeforeTheLimit(t *testing.T) {
	files := map[string]string{"z.py": "walrus " + strings.Repeat("and other words ", 50)}
	for i := range 450 {
		files["walrus/"+strings.Repeat("a", i/20+1)+"/"+strings.Repeat("b", i%20+1)+".go"] = "func walrus() {}"
	}
	s := newSearcher(t, nil, files)
	if got := found(t, s, retrieve.Request{Query: "walrus", Limit: 1, Langs: []string{"python"}}); got != "z.py" {
		t.Errorf("got %q", got)
	}
	for limit, want := range map[int]int{0: 10, 3: 3, retrieve.MaxLimit: 451} {
		if got := len(strings.Fields(found(t, s, retrieve.Request{Query: "walrus", Limit: limit}))); got != want {
			t.Errorf("limit %d: %d results", limit, got)
		}
	}
}

func TestModes(t *testing.T) {
	s := newSearcher(t, testenv.Embedder(t), map[string]string{"a.py": "def delete_image(photo): pass\n", "b.py": "def parse_number(digits): pass\n"})
	for mode, want := range map[retrieve.Mode]string{retrieve.BM25: "", retrieve.Dense: "a.py", retrieve.Hybrid: "a.py"} {
		if got := found(t, s, retrieve.Request{Query: "remove photograph picture", Mode: mode, Limit: 1}); got != want {
			t.Errorf("%s finds %q", mode, got)
		}
	}
	if _, err := newSearcher(t, nil, nil).Search(t.Context(), retrieve.Request{Query: "picture", Mode: retrieve.Dense}); !errors.Is(err, index.ErrNoVectors) {
		t.Errorf("dense without an embedder: %v", err)
	}
}

var oddSources = map[string]string{
	"a.cpp": "Out& operator<<(Out& out, Line line) {\n  return out;\n}\n",
	"b.py":  "def foo(bar):\n    return alpha.beta(bar)\n",
	"c.md":  "# Notes\n\n从磁盘加载缓存\n",
}

func TestOddQueriesAreText(t *testing.T) {
	s := newSearcher(t, nil, oddSources)
	for query, want := range map[string]string{
		"operator<<": "a.cpp", "foo(": "b.py", "alpha.beta::gamma": "b.py", `"foo`: "b.py", "-foo": "b.py", "+foo AND body:*": "b.py",
		"\xfffoo\x00": "b.py", `"`: "", "-x": "", "a.b::c": "", "```": "",
		"It crashes\n\n" + strings.Repeat("when foo is called twice\n", 4000): "b.py",
		"foo" + strings.Repeat("`", retrieve.MaxQueryBytes-3):                 "b.py",
	} {
		if got := found(t, s, retrieve.Request{Query: query}); got != want {
			t.Errorf("%.40q finds %q", query, got)
		}
	}
}

func TestAnyQueryGivesTheFilesOwnLines(t *testing.T) {
	s := newSearcher(t, testenv.Embedder(t), oddSources)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"foo", "out", "缓存", "b.py:2", " ", "\n", "`", "```", "(", ".", "::", "_", "\xff", strings.Repeat("and the ", 20)}))
	proptest.Check(t, 300, func(r *rapid.T) {
		query := strings.Join(rapid.SliceOf(piece).Draw(r, "pieces"), "")
		results, err := s.Search(t.Context(), retrieve.Request{Query: query, Mode: rapid.SampledFrom([]retrieve.Mode{retrieve.Hybrid, retrieve.BM25, retrieve.Dense}).Draw(r, "mode")})
		if (err != nil) != (strings.TrimSpace(query) == "") {
			r.Fatal(err)
		}
		above := 1.0
		for _, result := range results {
			want := strings.Join(strings.Split(oddSources[result.Path], "\n")[result.StartLine-1:result.EndLine], "\n")
			if result.Text != want || !(result.Score >= 0 && result.Score <= above) {
				r.Fatalf("got %+v", results)
			}
			above = result.Score
		}
	})
}

func TestBadRequests(t *testing.T) {
	s := newSearcher(t, nil, nil)
	for want, req := range map[string]retrieve.Request{
		"empty":            {Query: " \n"},
		"1 MiB":            {Query: strings.Repeat("a", retrieve.MaxQueryBytes+1)},
		"not -1":           {Query: "a", Limit: -1},
		"not 1001":         {Query: "a", Limit: 1001},
		"unknown mode":     {Query: "a", Mode: "fuzzy"},
		"not a valid glob": {Query: "a", Globs: []string{"[a"}},
		"unknown language": {Query: "a", Langs: []string{"klingon"}},
	} {
		if _, err := s.Search(t.Context(), req); !errors.Is(err, retrieve.ErrBadRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
