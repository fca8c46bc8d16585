package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/git"
	"github.com/lode/lode/retrieve/opensearch"
)

// Publish sends a commit of the repository that holds dir to the remote, all of it and nothing that is uncommitted.
func Publish(ctx context.Context, dir, revision string, r Retrieval) (none opensearch.Receipt, err error) {
	cluster, err := r.Cluster()
	if err != nil {
		return none, err
	}
	p := opensearch.Publication{Progress: r.Progress, Notify: r.Notify, Force: r.Force}
	top, bare, err := topOf(ctx, dir)
	if err != nil {
		return none, fmt.Errorf("%w: only a git repository can be published; run this in one, or name one with -C (%w)", config.ErrBadSetting, err)
	}
	if p.Commit, p.Committed, err = git.Commit(ctx, dir, revision+"^{commit}"); err != nil {
		return none, fmt.Errorf("%w: only a commit can be published, and %s has none called %q", config.ErrBadSetting, top, revision)
	}
	p.Name, r.secrets = r.nameOf(ctx, top), files.NewMasker(top)
	p.Hide = r.secrets.Blank
	p.History = &opensearch.History{Precedes: func(other string) (bool, bool) { return git.Precedes(ctx, top, p.Commit, other) }}
	p.History.Ancestors, err = git.Ancestors(ctx, top, p.Commit, opensearch.MaxEarlier)
	if err != nil {
		return none, err
	}
	if !bare {
		if p.Withhold, err = skippedIn(ctx, top); err != nil {
			return none, err
		}
	}
	ix, err := index.OpenCommit(ctx, index.Commit{Repository: top, Revision: p.Commit}, r.IndexOptions())
	if err != nil {
		return none, err
	}
	defer ix.Close()
	if r.EmbedderName() != NoEmbedder {
		if p.Embedder, err = ix.Embedder(ctx); err != nil {
			return none, err
		}
	}
	if p.Snapshot, err = ix.Update(ctx); err != nil {
		return none, err
	}
	defer p.Snapshot.Close()
	for _, skipped := range p.Snapshot.Status().Skipped {
		if skipped.Reason == "unreadable" {
			return none, fmt.Errorf("%s lacks the content of %s, as a partial clone may; publishing would drop it from the team's searches", top, skipped.Path)
		}
		if skipped.Reason == files.Secret.String() { // the commit's may differ from the work tree's
			content, _ := git.Output(ctx, top, "cat-file", "blob", p.Commit+":"+skipped.Path)
			r.secrets.Learn(skipped.Path, string(content))
		}
	}
	return cluster.Publish(ctx, p)
}

func topOf(ctx context.Context, dir string) (top string, bare bool, err error) {
	out, err := git.Output(ctx, dir, "rev-parse", "--show-toplevel")
	bare = err != nil
	if bare {
		out, err = git.Output(ctx, dir, "rev-parse", "--absolute-git-dir")
	}
	return strings.TrimSuffix(string(out), "\n"), bare, err
}

// skippedIn returns a test for the files that a work tree has and its own index skips,
// perhaps by ignore rules that are not committed.
func skippedIn(ctx context.Context, top string) (func(path string) bool, error) {
	ix, err := index.Open(top, index.Options{Force: true})
	if err != nil {
		return nil, err
	}
	listed, err := ix.Paths(ctx)
	return func(path string) bool {
		if _, ok := slices.BinarySearch(listed, path); ok {
			return false
		}
		_, err := os.Lstat(filepath.Join(top, path))
		return err == nil
	}, err
}
