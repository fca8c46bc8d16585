package project

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

// Retrieval is how the user wants code indexed and ranked.
type Retrieval struct {
	Embedder, EmbedderURL          string
	Rerank, RerankURL, RerankModel string
	// Remote is the address of the team's cluster, and RepoName the name that
	// the folder's repository is published under, if not the usual one.
	Remote, RepoName string
	// Mode is that of searches which name none.
	Mode  retrieve.Mode
	Force bool
	// Insist tries a download even if a recent attempt failed.
	Insist   bool
	Notify   func(string)
	Progress func(what string, done, total int64)

	secrets *secret.Masker // the project's, once there is one
}

// NoEmbedder is the Retrieval.Embedder that leaves vectors out.
const NoEmbedder = "none"

// NewRetrieval takes the embedder, the reranker and the remote from v.
func NewRetrieval(v config.Values) Retrieval {
	return Retrieval{
		Embedder: v.Embedder, EmbedderURL: v.EmbedderURL, Remote: v.Remote, RepoName: v.RepoName,
		Rerank: v.Rerank, RerankURL: v.RerankURL, RerankModel: v.RerankModel,
	}
}

// EmbedderName is the embedder that is asked for.
func (r Retrieval) EmbedderName() string {
	return cmp.Or(r.Embedder, embed.Default)
}

// IndexOptions configure an index accordingly.
func (r Retrieval) IndexOptions() index.Options {
	opts := index.Options{Force: r.Force, Notify: r.Notify, Progress: r.Progress}
	if name := r.EmbedderName(); name != NoEmbedder {
		opts.Embedder = func(ctx context.Context) (embed.Embedder, error) {
			return embed.Open(ctx, name, embed.Options{
				URL: r.EmbedderURL, Insist: r.Insist, Notify: r.Notify, Progress: r.Progress, Hide: r.hider(),
			})
		}
	}
	return opts
}

// hider takes the secrets out of text for a server.
func (r Retrieval) hider() func(string) string {
	if r.secrets == nil {
		return secret.NewMasker(nil).Blank
	}
	return r.secrets.Blank
}

// Searcher returns a function that searches any index accordingly, with one reranker for all.
func (r Retrieval) Searcher() (func(*index.Index) *retrieve.Searcher, error) {
	reranker, err := r.reranker()
	return func(ix *index.Index) *retrieve.Searcher {
		return &retrieve.Searcher{Source: &retrieve.Local{Index: ix, Notify: r.Notify}, Reranker: reranker, Mode: r.Mode}
	}, err
}

func (r Retrieval) reranker() (retrieve.Reranker, error) {
	name := r.Rerank
	if r.RerankURL != "" && (name == "" || name == "cross-encoder") {
		server, err := rerank.NewServer(r.RerankURL, r.RerankModel, os.Getenv("LODE_RERANK_KEY"))
		if err != nil {
			return nil, fmt.Errorf("%w: --rerank-url: %w", config.ErrBadSetting, err)
		}
		return &rerank.Blend{Model: server, Notify: r.Notify, Hide: r.hider()}, nil
	} else if r.RerankURL != "" {
		return nil, fmt.Errorf("%w: --rerank-url cannot be used with --rerank %s", config.ErrBadSetting, name)
	}
	switch name {
	case "", "features":
		return rerank.Features{}, nil
	case "none":
		return nil, nil
	case "cross-encoder":
		return &rerank.Blend{Model: &rerank.CrossEncoder{Insist: r.Insist, Progress: r.Progress}, Notify: r.Notify}, nil
	}
	return nil, fmt.Errorf("%w: unknown reranker %q: use none, features or cross-encoder", config.ErrBadSetting, name)
}
