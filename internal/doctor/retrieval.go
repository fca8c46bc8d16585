package doctor

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/ml/hub"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/opensearch"
)

func (x examination) checkRemote(ctx context.Context) []Finding {
	const fix = "start the cluster, or correct remote and the LODE_REMOTE_* variables"
	r := x.retrieval
	cluster, err := r.Cluster()
	if err != nil {
		return found(fail(err.Error(), fix))
	}
	repositories, err := cluster.List(ctx)
	if err != nil {
		return found(fail(err.Error(), fix))
	}
	// A search says what a listing cannot: that the plugin is missing, or the embedder is another.
	source := &opensearch.Source{Cluster: cluster}
	if name := r.EmbedderName(); name != project.NoEmbedder && !x.mayCharge(r) {
		source.Embedder = func(ctx context.Context) (embed.Embedder, error) {
			return embed.Open(ctx, name, embed.Options{URL: r.EmbedderURL, ReadOnly: true})
		}
	}
	switch _, err := (&retrieve.Searcher{Source: source}).Search(ctx, retrieve.Request{Query: "main", Limit: 1}); {
	case err != nil && len(repositories) == 0:
		return found(warn(err.Error(), "do that, or set remote to off"))
	case err != nil:
		return found(fail(err.Error(), "correct that, or set remote to off"))
	}
	return found(pass("%d published at %s", len(repositories), r.Remote))
}

// mayCharge reports a hosted embedder, which is asked only with --request.
func (x examination) mayCharge(r project.Retrieval) bool {
	address, err := url.Parse(r.EmbedderURL)
	return strings.HasPrefix(r.EmbedderName(), "openai:") && !x.Request && err == nil && !httpurl.IsLoopback(address)
}

func (x examination) checkEmbedder(ctx context.Context) []Finding {
	r := x.retrieval
	name := r.EmbedderName()
	if name == project.NoEmbedder {
		return found(pass("turned off, so searches use BM25 alone"))
	} else if x.mayCharge(r) {
		return found(skip(name+" may charge for an answer, so it was not asked", tryRequest))
	}
	embedder, err := embed.Open(ctx, name, embed.Options{URL: r.EmbedderURL, ReadOnly: true})
	switch {
	case errors.Is(err, hub.ErrAbsent) && hub.Offline() && !app.IsFolder(name):
		return found(warn(name+" is not downloaded and HF_HUB_OFFLINE is set, so searches use BM25 alone", "run `lode index` once without HF_HUB_OFFLINE, or set embedder to none"))
	case errors.Is(err, hub.ErrAbsent):
		return found(warn(name+" is not in the model cache yet", "run `lode index`, or the first search fetches it"))
	case err != nil:
		return found(fail(err.Error(), "start its server or correct embedder and embedder_url; the embedder default needs neither"))
	}
	return found(pass("%s gives vectors of %d dimensions", name, embedder.Dimensions()))
}

func (x examination) checkIndex(ctx context.Context) (findings []Finding) {
	ix, err := index.Open(x.dir, index.Options{Notify: func(fault string) {
		findings = append(findings, warn(fault, "run `lode index`"))
	}})
	if errors.Is(err, index.ErrBadRoot) {
		return found(warn(err.Error(), "run lode in a project's folder, or name one with -C"))
	} else if err != nil {
		return found(fail(err.Error(), "set LODE_INDEX_DIR"))
	}
	defer ix.Close()
	switch status, err := ix.Status(ctx); {
	case err != nil:
		return found(fail(err.Error(), "make the project's folder readable"))
	case findings != nil:
		return findings
	case status.Files == 0:
		return found(pass("none yet; the first search builds it"))
	case status.Stale > 0:
		return found(pass("%s; the next search takes in %s", amount.Of(status.Files, "file"), amount.Of(status.Stale, "possible change")))
	default:
		return found(pass("%s, up to date", amount.Of(status.Files, "file")))
	}
}
