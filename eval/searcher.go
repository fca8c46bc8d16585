package eval

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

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
		req.Globs = []string{"/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(f.folder) + "**"}
	}
	results, err := f.searcher.Search(ctx, req)
	for i := range results {
		results[i].Path = strings.TrimPrefix(results[i].Path, f.folder)
	}
	return results, err
}
