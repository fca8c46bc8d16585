package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/httpurl"
)

// probeTimeout bounds a question that a server need not answer.
const probeTimeout = 5 * time.Second

// facts is what is known of a model. Zero is unknown.
type facts struct {
	known             bool // from the catalog, a profile or the server
	window, maxOutput int
	price             *llm.Price
	vision, thinks    bool
	levels            []string // of thinking
}

// catalog takes milliseconds to decode, so it waits until it is needed.
var catalog = sync.OnceValue(embedded.GetAll)

func catalogModels(preset string) []catwalk.Model {
	for _, p := range catalog() {
		if string(p.ID) == preset {
			return p.Models
		}
	}
	return nil
}

// listed gives the catalog's facts, overridden by those of a profile.
func (e endpoint) listed(name string) facts {
	var f facts
	if e.catalog != "" {
		f = catalogFacts(catalogModels(e.catalog), name)
	}
	if e.window > 0 {
		f.window = min(cmp.Or(f.window, e.window), e.window)
	}
	if !f.known && httpurl.IsLoopback(e.base) {
		f.price = &llm.Price{}
	}
	own, ok := e.models[name]
	if !ok {
		return f
	}
	f.known, f.vision, f.thinks = true, f.vision || own.Vision, f.thinks || own.Thinking
	f.window, f.maxOutput = cmp.Or(own.Window, f.window), cmp.Or(own.MaxOutput, f.maxOutput)
	if own.InputPrice != nil && own.OutputPrice != nil {
		f.price = &llm.Price{
			Input: *own.InputPrice, Output: *own.OutputPrice,
			CacheRead: *cmp.Or(own.CachedPrice, own.InputPrice), CacheWrite: *own.InputPrice,
		}
		if e.format == anthropicFormat {
			f.price.CacheWrite *= 1.25
		}
	}
	return f
}

func catalogFacts(models []catwalk.Model, name string) facts {
	at := slices.IndexFunc(models, func(m catwalk.Model) bool {
		date, dated := strings.CutPrefix(m.ID, name+"-20")
		return m.ID == name || dated && len(date) == len("yymmdd")
	})
	if at < 0 {
		return facts{}
	}
	m := models[at]
	f := facts{
		known: true, window: int(m.ContextWindow), maxOutput: int(m.DefaultMaxTokens),
		vision: m.SupportsImages, thinks: m.CanReason, levels: m.ReasoningLevels,
	}
	if m.CostPer1MIn <= 0 && !strings.HasSuffix(name, ":free") { // a subscription's, or missing
		return f
	}
	// The catalog's two prices for caching mean different things for different
	// providers. The one below the input's is for reading, and only the first is ever for writing.
	f.price = &llm.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: max(m.CostPer1MIn, m.CostPer1MInCached)}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 {
			f.price.CacheRead = min(f.price.CacheRead, cached)
		}
	}
	return f
}

// describe adds what the server itself says of the model.
func (e endpoint) describe(ctx context.Context, name string) (facts, error) {
	f := e.listed(name)
	switch {
	case e.format == ollamaFormat:
		return e.describeOllama(ctx, name, f)
	case e.format == openAIFormat && f.window == 0 && !e.hosted:
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		abilities := llm.OpenAI{BaseURL: e.base, Key: e.key}.Abilities(ctx)
		f.window, f.vision = abilities.Window, f.vision || abilities.Vision
	}
	return f, nil
}

func (e endpoint) describeOllama(ctx context.Context, name string, f facts) (facts, error) {
	abilities, err := llm.Ollama{BaseURL: e.base, Key: e.key, Name: name}.Abilities(ctx)
	switch {
	case errors.Is(err, llm.ErrUnknownModel):
		return f, badChoice("the Ollama at %s has no model %q: get it with `ollama pull %s`", e.base.Redacted(), name, name)
	case err != nil:
		return f, err
	case !abilities.Tools:
		return f, badChoice("the model %q cannot call tools: choose one for which `ollama show` lists them", name)
	}
	f.known, f.window, f.vision, f.thinks = true, abilities.Window, abilities.Vision, abilities.Thinking
	switch {
	case e.models[name].InputPrice != nil:
	case abilities.Remote || e.base.Hostname() == "ollama.com":
		f.price = nil
	default:
		f.price = &llm.Price{}
	}
	return f, nil
}

// windowOf is the window to work in. asked is the user's figure, or 0.
func (e endpoint) windowOf(name string, f facts, asked int) int {
	if e.format != ollamaFormat {
		return cmp.Or(asked, f.window, defaultWindow)
	}
	// Ollama sets memory aside for all of it, and gives no more than the model was trained for.
	window := cmp.Or(asked, e.models[name].Window, defaultWindow)
	return min(window, cmp.Or(f.window, window))
}

func (e endpoint) installed(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return llm.Ollama{BaseURL: e.base, Key: e.key}.Models(ctx)
}
