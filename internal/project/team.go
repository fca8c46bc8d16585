package project

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

// HasRemote reports whether searches reach a cluster.
func (r Retrieval) HasRemote() bool { return r.Remote != "" && r.Remote != "off" }

// Cluster opens the remote.
func (r Retrieval) Cluster() (*opensearch.Cluster, error) {
	if !r.HasRemote() {
		return nil, fmt.Errorf("%w: no remote is set: give --remote URL, or set remote", config.ErrBadSetting)
	}
	return opensearch.Open(r.Remote)
}

// RemoteSearcher searches what is published on the cluster, and no folder.
func (r Retrieval) RemoteSearcher() (*retrieve.Searcher, *opensearch.Cluster, error) {
	source, err := r.remoteSource(cached(r.IndexOptions().Embedder))
	if err != nil {
		return nil, nil, err
	}
	reranker, err := r.reranker()
	return &retrieve.Searcher{Source: source, Reranker: reranker, Mode: r.Mode}, source.Cluster, err
}

// SearchRemote is [Project.SearchAll] where there is no project.
func (r Retrieval) SearchRemote(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	searcher, _, err := r.RemoteSearcher()
	if err != nil {
		return nil, err
	}
	req.Repos = withoutCommits(req.Repos)
	return searcher.Search(ctx, req)
}

type openEmbedder = func(context.Context) (embed.Embedder, error)

// cached returns an open that keeps its first success.
func cached(open openEmbedder) openEmbedder {
	var mu sync.Mutex
	var kept embed.Embedder
	return func(ctx context.Context) (_ embed.Embedder, err error) {
		mu.Lock()
		defer mu.Unlock()
		if kept == nil {
			kept, err = open(ctx)
		}
		return kept, err
	}
}

func (r Retrieval) remoteSource(embedder openEmbedder) (*opensearch.Source, error) {
	if r.EmbedderName() == NoEmbedder {
		embedder = nil
	}
	cluster, err := r.Cluster()
	return &opensearch.Source{Cluster: cluster, Embedder: embedder, Notify: r.Notify}, err
}

// Team is a project among the repositories of a remote.
type Team struct {
	*opensearch.Joined
	local *retrieve.Searcher
}

func (r Retrieval) teamOf(p *Project) (*Team, error) {
	remote, err := r.remoteSource(p.Index.Embedder)
	if err != nil {
		return nil, err
	}
	joined := &opensearch.Joined{Local: p.Searcher.Source, Remote: remote, Name: r.RepoName, HasFiles: func(ctx context.Context) bool {
		paths, _ := p.Index.Paths(ctx)
		return len(paths) > 0
	}}
	root, err := filepath.EvalSymlinks(p.Root)
	if top := git.Top(root); top != "" {
		joined.Name = r.nameOf(context.Background(), top)
		joined.Folder = strings.TrimLeft(strings.TrimPrefix(root, top)+"/", "/")
	}
	return &Team{joined, p.Searcher}, err
}

// PublishedName is the name that the repository which holds dir is published under.
func (r Retrieval) PublishedName(ctx context.Context, dir string) (string, error) {
	top, _, err := topOf(ctx, dir)
	if err != nil {
		return "", err
	}
	return r.nameOf(ctx, top), nil
}

func (r Retrieval) nameOf(ctx context.Context, top string) string {
	if r.RepoName != "" {
		return r.RepoName
	}
	return git.Name(ctx, top)
}

// Search covers the project and the remote.
func (t *Team) Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	req.Repos = withoutCommits(req.Repos)
	searcher := *t.local
	searcher.Source = t.For(req)
	return searcher.Search(ctx, req)
}

// withoutCommits accepts repositories as results name them.
func withoutCommits(repos []string) (names []string) {
	for _, repo := range repos {
		if origin, _, ok := retrieve.CutOrigin(repo); ok {
			repo = origin.Repo
		}
		names = append(names, repo)
	}
	return names
}

// Names reports whether text has the form of a published file's name.
func (t *Team) Names(text string) bool { return opensearch.IsPlace(text) }
