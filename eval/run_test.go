package eval_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/retrieve"
)

// history makes a repository in which the walrus moves from one file to another.
func history(t *testing.T) string {
	testenv.ForgetGitSettings(t)
	dir := t.TempDir()
	testenv.Git(t, dir, "init", "--quiet")
	for _, files := range []map[string]string{{"src/a.txt": "walrus", "src/b.txt": "badger"}, {"src/a.txt": "badger", "src/b.txt": "walrus"}} {
		testenv.Write(t, dir, files)
		testenv.Git(t, dir, "add", "--all")
		testenv.Git(t, dir, "commit", "--quiet", "--message=change")
	}
	return dir
}

func TestEachCaseIsScoredAtItsOwnCommit(t *testing.T) {
	origin := history(t)
	cases := []eval.Case{
		{Repo: "owner/name", Commit: "HEAD", Root: "src", Query: "walrus", Relevant: targets("src/b.txt")},
		{Repo: "owner/name", Commit: "HEAD~", Query: "walrus", Relevant: targets("src/a.txt")},
		{Repo: "owner/name", Commit: "HEAD~", Query: "walrus", Relevant: targets("missing.txt")},
		{Query: "badger", Relevant: targets("src/a.txt")},
	}
	for place, flag := range map[string]string{"owner/name": "--no-checkout", "owner__name": "--bare", "name.git": "--bare", "owner+name/copy": "--bare"} {
		repos := t.TempDir()
		testenv.Git(t, origin, "clone", "--quiet", flag, ".", filepath.Join(repos, place))
		corpora, err := eval.Corpora(t.Context(), cases, origin, repos)
		if err != nil {
			t.Fatal(err)
		}
		report, err := eval.Run(t.Context(), corpora, eval.Options{
			Modes: []retrieve.Mode{retrieve.BM25}, Index: index.Options{Dir: t.TempDir()},
			Searcher: func(_ context.Context, _ *eval.Corpus, ix *index.Index) (eval.Searcher, error) {
				return &retrieve.Searcher{Source: &retrieve.Local{Index: ix}}, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if report.Queries != 4 || report.Unreachable != 1 || report.Modes[0].Recall1 != 0.75 {
			t.Errorf("%s: got %+v", place, report)
		}
		if _, err := os.Stat(filepath.Join(repos, place, "src")); err == nil {
			t.Errorf("%s: files were checked out", place)
		}
	}
}

func TestCodeThatCannotBeFound(t *testing.T) {
	origin := history(t)
	for want, c := range map[string]struct{ repo, commit, repos string }{
		"give --repos":           {"owner/name", "HEAD", ""},
		"no clone of owner/name": {"owner/name", "HEAD", t.TempDir()},
		"has no commit 0123abcd": {"", "0123abcd", ""},
	} {
		_, err := eval.Corpora(t.Context(), []eval.Case{{Repo: c.repo, Commit: c.commit}}, origin, c.repos)
		if !errors.Is(err, eval.ErrBadSet) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
