// Package app wires lode's parts together for its front ends.
package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/retrieve"
)

// Project is a folder with its index.
type Project struct {
	Root     string // absolute
	Index    *index.Index
	Searcher *retrieve.Searcher
}

// Retrieval is how the user wants code indexed and ranked.
type Retrieval struct {
	Embedder, EmbedderURL string
	Force                 bool
	// Insist tries a download even if a recent attempt failed.
	Insist   bool
	Notify   func(string)
	Progress func(what string, done, total int64)
}

// NoEmbedder, as Retrieval.Embedder, leaves vectors out.
const NoEmbedder = "none"

// OpenProject does no work until the project is searched.
func OpenProject(dir string, r Retrieval) (*Project, error) {
	ix, err := index.Open(dir, r.IndexOptions())
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	searcher, err := r.Searcher(ix)
	return &Project{Root: root, Index: ix, Searcher: searcher}, err
}

// EmbedderName is the embedder that the flags or the environment ask for.
func (r Retrieval) EmbedderName() string {
	return cmp.Or(r.Embedder, os.Getenv("LODE_EMBEDDER"), embed.Default)
}

// IndexOptions configure an index accordingly.
func (r Retrieval) IndexOptions() index.Options {
	opts := index.Options{Force: r.Force, Notify: r.Notify, Progress: r.Progress}
	if name := r.EmbedderName(); name != NoEmbedder {
		opts.Embedder = func(ctx context.Context) (embed.Embedder, error) {
			return embed.Open(ctx, name, embed.Options{URL: cmp.Or(r.EmbedderURL, os.Getenv("LODE_EMBEDDER_URL")), Insist: r.Insist, Progress: r.Progress})
		}
	}
	return opts
}

// Searcher searches ix accordingly.
func (r Retrieval) Searcher(ix *index.Index) (*retrieve.Searcher, error) {
	return &retrieve.Searcher{Source: &retrieve.Local{Index: ix, Notify: r.Notify}}, nil
}
