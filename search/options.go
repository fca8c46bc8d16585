package search

import (
	"slices"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
)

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
