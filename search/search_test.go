package search_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/search"
)

func TestMain(m *testing.M) { testenv.RunAsNewUser(m) }

func open(t *testing.T, options search.Options) (*search.Index, string) {
	t.Helper()
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"a/retry.go": "package a\n\nfunc Retry() {}\n", "b/retry.py": "def retry():\n    pass\n"})
	index, err := search.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { index.Close() })
	return index, dir
}

func wantPaths(t *testing.T, index *search.Index, query search.Query, want ...string) {
	t.Helper()
	results, err := index.Search(t.Context(), query)
	var got []string
	for _, r := range results {
		got = append(got, r.Path)
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		t.Errorf("%+v: got %v, %v; want %v", query, got, err, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestAQueryIsNarrowedAndSeesChanges(t *testing.T) {
	for _, watch := range []bool{false, true} {
		index, dir := open(t, search.Options{Watch: watch})
		wantPaths(t, index, search.Query{Text: "retry", Languages: []string{"python"}}, "b/retry.py")
		wantPaths(t, index, search.Query{Text: "retry", Globs: []string{"!b/**"}}, "a/retry.go")
		wantPaths(t, index, search.Query{Text: "zebra"})
		testenv.Write(t, dir, map[string]string{"zoo.py": "def zebra():\n    pass\n"})
		wantPaths(t, index, search.Query{Text: "zebra", Mode: search.BM25}, "zoo.py")

		if err := errors.Join(index.Close(), index.Close()); err != nil {
			t.Error(err)
		}
		if _, err := index.Search(t.Context(), search.Query{Text: "retry"}); !errors.Is(err, search.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	}
}

func TestTheJSONIsTheCommands(t *testing.T) {
	index, dir := open(t, search.Options{})
	project, err1 := project.Open(dir, project.Retrieval{Embedder: project.NoEmbedder})
	inner, err2 := project.SearchAll(t.Context(), retrieve.Request{Query: "retry"})
	results, err3 := index.Search(t.Context(), search.Query{Text: "retry"})
	pack, err4 := index.Context(t.Context(), search.Query{Text: "retry"}, 500)
	got, err5 := json.Marshal([]any{results, pack})
	want, err6 := json.Marshal([]any{inner, retrieve.NewPack(inner, retrieve.PackOptions{Tokens: 500})})
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil || len(results) != 2 || string(got) != string(want) {
		t.Errorf("%v\ngot  %s\nwant %s", err, got, want)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	index, dir := open(t, search.Options{})
	for words, query := range map[string]search.Query{
		"empty": {Text: " "}, "-1": {Text: "x", Limit: -1}, "fuzzy": {Text: "x", Mode: "fuzzy"},
		`"["`: {Text: "x", Globs: []string{"["}}, "klingon": {Text: "x", Languages: []string{"klingon"}},
	} {
		_, err := index.Search(t.Context(), query)
		wantError(t, err, words)
	}
	_, err := index.Context(t.Context(), search.Query{Text: "x"}, 0)
	wantError(t, err, "at least 1 token")
	_, err = search.Open("", search.Options{})
	wantError(t, err, "no folder")
	_, err = search.Open(filepath.Join(dir, "absent"), search.Options{})
	wantError(t, err, "absent")
	_, err = search.Open(dir, search.Options{Rerank: "best"})
	wantError(t, err, `"best"`)
}

func TestSettingsAreReadAndYieldToOptions(t *testing.T) {
	t.Setenv("LODE_HOME", t.TempDir())
	testenv.Write(t, os.Getenv("LODE_HOME"), map[string]string{"config.toml": "rerank = 'best'\nmax_turns = 'many'\n"})
	_, err := search.Open(t.TempDir(), search.Options{})
	wantError(t, err, "config.toml:1: rerank")
	index, _ := open(t, search.Options{Rerank: "none"})
	wantPaths(t, index, search.Query{Text: "retry"}, "a/retry.go", "b/retry.py")
}

func TestExactModes(t *testing.T) {
	index, _ := open(t, search.Options{Embedder: "none"})
	wantPaths(t, index, search.Query{Text: "Retry(", Mode: search.Literal}, "a/retry.go")
	wantPaths(t, index, search.Query{Text: `(?i)retry\(`, Mode: search.Regex}, "a/retry.go", "b/retry.py")
	_, err := index.Search(t.Context(), search.Query{Text: "Retry(", Mode: search.Regex})
	wantError(t, err, "missing closing )")
}
