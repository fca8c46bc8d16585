package eval

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/git"
)

// Corpus is the code that some cases are about.
type Corpus struct {
	index.Commit // without a Revision, Repository is a folder to take as it is
	Cases        []Case
	time         int64
}

// Corpora groups cases by their code, each repository's commits in order of
// time. dir is the current folder, and repos holds the other repositories.
func Corpora(ctx context.Context, cases []Case, dir, repos string) ([]*Corpus, error) {
	var corpora []*Corpus
	known := map[[3]string]*Corpus{}
	for _, c := range cases {
		key := [3]string{c.Repo, c.Commit, c.Root}
		if known[key] == nil {
			corpus, err := locate(ctx, c, dir, repos)
			if err != nil {
				return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %s: %w", ErrBadSet, c.ID, err))
			}
			known[key], corpora = corpus, append(corpora, corpus)
		}
		known[key].Cases = append(known[key].Cases, c)
	}
	slices.SortStableFunc(corpora, func(a, b *Corpus) int {
		return cmp.Or(strings.Compare(a.Repository, b.Repository), cmp.Compare(a.time, b.time))
	})
	return corpora, nil
}

func locate(ctx context.Context, c Case, dir, repos string) (*Corpus, error) {
	corpus := &Corpus{Commit: index.Commit{Repository: dir, Revision: c.Commit, Folder: c.Root}}
	if c.Commit == "" {
		return corpus, nil
	}
	if c.Repo != "" {
		if repos == "" {
			return nil, fmt.Errorf("it is about %s; give --repos, a folder that holds a clone of it", c.Repo)
		}
		if corpus.Repository = findClone(repos, c.Repo); corpus.Repository == "" {
			return nil, fmt.Errorf("no clone of %s in %s; put one at %s", c.Repo, repos, filepath.Join(repos, c.Repo))
		}
	}
	_, made, err := git.Commit(ctx, corpus.Repository, c.Commit)
	if err != nil {
		return nil, fmt.Errorf("%s has no commit %s (%w)", corpus.Repository, c.Commit, err)
	}
	corpus.time = made.Unix()
	return corpus, nil
}

// findClone tries the usual names for a clone of owner/name, and the folders just inside them.
func findClone(repos, repo string) string {
	var names []string
	for _, separator := range []string{"/", "+", "__", "--", "_", "-"} {
		names = append(names, strings.ReplaceAll(repo, "/", separator))
	}
	for _, name := range append(names, path.Base(repo)) {
		places := []string{filepath.Join(repos, name), filepath.Join(repos, name+".git")}
		inside, _ := os.ReadDir(places[0])
		for _, child := range inside {
			places = append(places, filepath.Join(places[0], child.Name()))
		}
		if i := slices.IndexFunc(places, isRepository); i >= 0 {
			return places[i]
		}
	}
	return ""
}

func isRepository(dir string) bool {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	return exists(".git") || exists("HEAD") && exists("objects")
}

// Open returns the corpus's index, which the caller must close.
func (c *Corpus) Open(ctx context.Context, opts index.Options) (*index.Index, error) {
	if c.Revision == "" {
		return index.Open(filepath.Join(c.Repository, c.Folder), opts)
	}
	return index.OpenCommit(ctx, c.Commit, opts)
}
