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
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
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
		corpus.Repository = findClone(repos, c.Repo)
		if corpus.Repository == "" {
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

// SearcherFor gives the Options.Searcher for r: each corpus's own index
// or, with a remote, its published copy and nothing else.
func SearcherFor(r project.Retrieval) (func(context.Context, *Corpus, *index.Index) (Searcher, error), error) {
	if !r.HasRemote() {
		searcher, err := r.Searcher()
		return func(_ context.Context, _ *Corpus, ix *index.Index) (Searcher, error) {
			return searcher(ix), nil
		}, err
	}
	searcher, cluster, err := r.RemoteSearcher()
	return func(ctx context.Context, corpus *Corpus, _ *index.Index) (Searcher, error) {
		name, folder, err := publishedCopy(ctx, r, cluster, corpus)
		if err != nil {
			return nil, fmt.Errorf("%w: %w; --remote off measures the local index", ErrBadSet, err)
		}
		return publishedFolder{searcher, name, folder}, nil
	}, err
}

// publishedCopy checks that the remote has a corpus at its commit. folder ends in a slash, if it is not the top.
func publishedCopy(ctx context.Context, r project.Retrieval, cluster *opensearch.Cluster, corpus *Corpus) (name, folder string, err error) {
	name, err = r.PublishedName(ctx, corpus.Repository)
	if err != nil {
		return "", "", err
	}
	if given := corpus.Cases[0].Repo; given != "" && corpus.Revision != "" {
		name = given
	}
	published, err := cluster.Find(ctx, name)
	if err != nil {
		return "", "", err
	}
	if corpus.Revision == "" {
		prefix, err := git.Output(ctx, corpus.Repository, "rev-parse", "--show-prefix")
		return name, asFolder(strings.TrimSuffix(string(prefix), "\n") + corpus.Folder), err
	}
	commit, _, err := git.Commit(ctx, corpus.Repository, corpus.Revision+"^{commit}")
	if err == nil && commit != published.Commit {
		err = fmt.Errorf("its queries are about %s at %.7s, and %.7s is published", name, commit, published.Commit)
	}
	return name, asFolder(corpus.Folder), err
}

func asFolder(name string) string { return strings.TrimLeft(path.Clean("/"+name)+"/", "/") }

// publishedFolder searches one folder of a published repository as if it were all there is.
type publishedFolder struct {
	searcher     *retrieve.Searcher
	name, folder string
}

func (f publishedFolder) Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	req.Repos = []string{"/" + f.name, "!/" + f.name + "/*"}
	if f.folder != "" {
		req.Globs = []string{"/" + retrieve.EscapeGlob(f.folder) + "**"}
	}
	results, err := f.searcher.Search(ctx, req)
	for i := range results {
		results[i].Path = strings.TrimPrefix(results[i].Path, f.folder)
	}
	return results, err
}
