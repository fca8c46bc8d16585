// Package search finds code in a folder by a question, a name or a whole issue,
// as `lode search` and `lode context` do. It needs no chat model.
//
// The index is the one that the command keeps, under LODE_INDEX_DIR or else in the
// user's cache. Each query brings it up to date first, so the first one builds it.
// That one also downloads the default embedder; if it cannot, it gives a notice
// and uses BM25 alone.
//
// # Settings
//
// An option that is left empty has the value that the command would use in the
// folder. So [Open] reads the settings embedder, embedder_url, rerank, rerank_url,
// rerank_model, remote and repo_name, from the user's config.toml, the project's
// as far as it is trusted, and the LODE_* variables.
package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// ErrClosed is the error of a query after [Index.Close].
var ErrClosed = errors.New("the index is closed")

// Index searches one folder. It is safe for concurrent use, and beside other
// processes that search the same folder.
type Index struct {
	project *project.Project
	unwatch func()
	closed  atomic.Bool
}

// Open checks dir and the options. It indexes nothing and asks no server.
func Open(dir string, options Options) (*Index, error) {
	if dir == "" {
		return nil, errors.New(`no folder is named: use "." for the working one`)
	}
	retrieval, err := options.retrieval(dir)
	if err != nil {
		return nil, err
	}
	project, err := project.Open(dir, retrieval)
	if err != nil {
		return nil, err
	}
	ix := &Index{project: project, unwatch: func() {}}
	if options.Watch {
		ix.unwatch = project.Watch()
	}
	return ix, nil
}

// Search returns the pieces of code that match best, the best first. To find none is no error.
func (ix *Index) Search(ctx context.Context, query Query) ([]Result, error) {
	find := ix.find
	if query.Mode == Regex || query.Mode == Literal {
		find = ix.findExactly
	}
	found, err := find(ctx, query.request())
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(found))
	for i, r := range found {
		results[i] = Result{
			Repo: r.Repo, Commit: r.Commit, Path: r.Path, StartLine: r.StartLine, EndLine: r.EndLine,
			Symbol: r.Symbol, Language: r.Language, Score: r.Score, Text: r.Text,
			Weak: r.Weak, Corrected: r.Corrected, Relation: r.Relation,
		}
	}
	return results, nil
}

// Context packs the code that a task needs into at most so many tokens, to put
// before a model. Code is shown while it is likely to be needed, so the pack may be smaller.
func (ix *Index) Context(ctx context.Context, query Query, tokens int) (Pack, error) {
	if tokens < 1 {
		return Pack{}, fmt.Errorf("the budget must be at least 1 token, not %d", tokens)
	}
	request := query.request()
	request.ForPack = true
	if request.Limit == 0 {
		request.Limit = retrieve.PackDepth
	}
	found, err := ix.find(ctx, request)
	if err != nil {
		return Pack{}, err
	}
	pack := retrieve.NewPack(found, retrieve.PackOptions{Tokens: tokens})
	spans := make([]Span, len(pack.Spans))
	for i, s := range pack.Spans {
		spans[i] = Span{Repo: s.Repo, Commit: s.Commit, Path: s.Path, StartLine: s.StartLine, EndLine: s.EndLine, Symbol: s.Symbol}
	}
	return Pack{Text: pack.Text, Tokens: pack.Tokens, Spans: spans}, nil
}

func (ix *Index) find(ctx context.Context, request retrieve.Request) ([]retrieve.Result, error) {
	if ix.closed.Load() {
		return nil, ErrClosed
	}
	return ix.project.SearchAll(ctx, request)
}

func (ix *Index) findExactly(ctx context.Context, request retrieve.Request) ([]retrieve.Result, error) {
	if ix.closed.Load() {
		return nil, ErrClosed
	}
	return ix.project.MatchingLines(ctx, request)
}

// Close ends any watching. The index stays on disk. It may be called more than once.
func (ix *Index) Close() error {
	if !ix.closed.Swap(true) {
		ix.unwatch()
	}
	return nil
}

// Options adjust [Open]. The zero value searches as the command does.
// Each text takes what the flag of the same name takes.
type Options struct {
	// Embedder is "default", "none" for BM25 alone, or a server's model, such as "ollama:NAME" or "openai:NAME".
	Embedder    string
	EmbedderURL string
	// Rerank is "features", "cross-encoder" or "none". A RerankURL is that of a server which reranks with RerankModel.
	Rerank      string
	RerankURL   string
	RerankModel string
	// Remote is the address of a team's cluster, whose repositories are then searched too, or "off".
	Remote string

	// Watch follows changes to the folder until Close. Later queries are then quicker, and no less fresh.
	Watch bool

	// Notify gets a line for each thing that a user should know, such as a download that failed.
	// Progress follows long work. Either may be nil, and may be called from several goroutines at once.
	Notify   func(text string)
	Progress func(what string, done, total int64)
}

// retrieval lays the options over the settings of dir, as flags are.
func (o Options) retrieval(dir string) (project.Retrieval, error) {
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	given := config.Values{
		Embedder: o.Embedder, EmbedderURL: o.EmbedderURL, Remote: o.Remote,
		Rerank: o.Rerank, RerankURL: o.RerankURL, RerankModel: o.RerankModel,
	}
	settings := config.LoadForSearch(dir, given.Overrides())
	settings.Notify = o.Notify
	r := project.NewRetrieval(settings.Values)
	r.Notify, r.Progress = o.Notify, o.Progress
	return r, settings.Vet(func(key string) bool { return slices.Contains(config.SearchKeys(), key) }, false)
}
