package rerank_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

var update = flag.Bool("update", false, "rewrite testdata/ranking.golden")

func searcherOf(t *testing.T, dir string, reranker retrieve.Reranker) *retrieve.Searcher {
	t.Helper()
	embedder := testenv.Embedder(t)
	ix, err := index.Open(dir, index.Options{Dir: t.TempDir(), Embedder: func(context.Context) (embed.Embedder, error) { return embedder, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return &retrieve.Searcher{Source: &retrieve.Local{Index: ix}, Reranker: reranker}
}

// cobra is a real repository with code, tests, docs and configuration, which
// go.sum pins and every build has at hand.
func cobra(t *testing.T) *retrieve.Searcher {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/spf13/cobra").Output()
	if err != nil || len(dir) < 2 {
		t.Fatalf("cannot find cobra's source: %v", err)
	}
	return searcherOf(t, strings.TrimSpace(string(dir)), rerank.Features{})
}

func search(t *testing.T, s *retrieve.Searcher, req retrieve.Request) []retrieve.Result {
	t.Helper()
	results, err := s.Search(t.Context(), req)
	if err != nil || len(results) == 0 {
		t.Fatalf("%q: %d results, %v", req.Query, len(results), err)
	}
	return results
}

func TestRankingGolden(t *testing.T) {
	const golden = "testdata/ranking.golden"
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	s := cobra(t)
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		query, isQuery := strings.CutPrefix(line, "? ")
		if !isQuery {
			continue
		}
		got.WriteString(line)
		for _, r := range search(t, s, retrieve.Request{Query: strings.ReplaceAll(query, `\n`, "\n"), Limit: 3}) {
			fmt.Fprintln(&got, strings.TrimRight(fmt.Sprintf("    %s:%d %s", r.Path, r.StartLine, r.Symbol), " "))
		}
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := udiff.Unified(golden, "now", string(want), got.String()); diff != "" {
		t.Errorf("the order has changed; if that is meant, run go test ./rerank -update\n%s", diff)
	}
}

func TestAQueryGetsTheKindOfFileThatItAsksFor(t *testing.T) {
	s := cobra(t)
	for query, want := range map[string]string{
		"mutually exclusive flags":             "flag_groups.go",
		"tests for mutually exclusive flags":   "flag_groups_test.go",
		"is the minimum number of args tested": "args_test.go",
		"TestValidateFlagGroups":               "flag_groups_test.go",
		"active help":                          "active_help.go",
		"documentation on active help":         "site/content/active_help.md",
		"docs for generating man pages":        "site/content/docgen/man.md",
		"how to contribute a pull request":     "CONTRIBUTING.md",
		"README.md":                            "README.md",
		"Makefile":                             "Makefile",
		"which go versions does CI run":        ".github/workflows/test.yml",
		"golangci linter configuration":        ".golangci.yml",
		"requires at least %d arg(s), only":    "args.go",
		"Unknown help topic":                   "command.go",
		"Did you mean this?":                   "command.go",
	} {
		if got := search(t, s, retrieve.Request{Query: query})[0].Path; got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

func TestANameGivesItsDefinition(t *testing.T) {
	s := cobra(t)
	for query, want := range map[string]string{
		"Command": "type Command struct", "Command.ExecuteC": ") ExecuteC(", "MinimumNArgs": "func MinimumNArgs(", "stripFlags": "func stripFlags(",
	} {
		if first := search(t, s, retrieve.Request{Query: query})[0]; !strings.Contains(first.Text, want) {
			t.Errorf("%q: got %s:%d", query, first.Path, first.StartLine)
		}
	}
}

func TestGibberishFindsNothing(t *testing.T) {
	s := cobra(t)
	for _, query := range []string{"xyzzyplugh", "zzqqxxjj qwrtplk", "asdfghjkl", "bashzzshqq"} {
		if results, err := s.Search(t.Context(), retrieve.Request{Query: query}); len(results) > 0 || err != nil {
			t.Errorf("%q: %d results, %v", query, len(results), err)
		}
	}
}

func TestSharesExplainTheOrderOfFiles(t *testing.T) {
	var previous, previousScore float64
	for i, r := range search(t, cobra(t), retrieve.Request{Query: "generate shell completion", Explain: true, OnePerFile: true, Limit: 4}) {
		sum := 0.0
		for _, f := range r.Explanation.Features {
			if strings.HasPrefix(f.Name, "file.") {
				sum += f.Share
			}
		}
		if odds := math.Log(previousScore / r.Score); i > 0 && math.Abs(previous-sum-odds) > 0.03 {
			t.Errorf("%s: the shares differ by %.3f, the scores by %.3f", r.Path, previous-sum, odds)
		}
		if r.Explanation.Arms["chunks"] == 0 || r.Explanation.Arms["vectors"] == 0 {
			t.Errorf("%s: arms %v", r.Path, r.Explanation.Arms)
		}
		previous, previousScore = sum, r.Score
	}
}
