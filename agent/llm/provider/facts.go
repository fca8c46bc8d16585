package provider

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lode/lode/agent/llm"
)

const (
	// probeTimeout bounds a question that a server need not answer.
	probeTimeout = 5 * time.Second
	// ollamaWindow is what Ollama's manual recommends for a coding agent.
	ollamaWindow = 64000
)

// Source says where the size of a window comes from.
type Source string

// The sources.
const (
	FromSetting   Source = "setting"
	FromProfile   Source = "profile"
	FromServer    Source = "server"
	FromCatalog   Source = "catalog"
	FromDefault   Source = "default"
	FromRateLimit Source = "rate_limit"
	FromMemory    Source = "memory"
	FromFallback  Source = "fallback"
	Assumed       Source = "assumed"
)

// Phrase is s as it follows a number of tokens.
func (s Source) Phrase() string {
	return map[Source]string{
		FromSetting: "as set", FromProfile: "from your profile", FromServer: "from its server",
		FromCatalog: "from the built-in catalog", FromDefault: "as Ollama recommends for agents",
		FromRateLimit: "all that this key may send in a minute", FromMemory: "all that fits in Ollama's memory",
		FromFallback: "that of a fallback", Assumed: "assumed",
	}[s]
}

// facts is what is known of a model. Zero is unknown.
type facts struct {
	known             bool // whether it thinks is known
	window, maxOutput int
	source            Source // of window
	price             *llm.Price
	vision, thinks    bool
	levels            []string // of thinking

	adaptive, canStopThinking *bool // nil unless the server says
	allocated                 int   // the window that a local Ollama is set to give it
	inMemory                  bool  // Ollama sets memory aside for its whole window
}

func (f facts) usable() bool { return f.window == 0 || f.window >= minWindow }

// describe finds the facts of one model, and asks its server if need be.
func (e endpoint) describe(ctx context.Context, name string) (facts, error) {
	if e.format == ollamaFormat {
		return e.describeOllama(ctx, name)
	}
	list, err := e.served(ctx, name) // a server need have no list, and the first request tells of one that is down
	// A server may drop the tools without a word, and the task would then seem done.
	if err == nil && list.find(name).lacksTools() {
		return facts{}, badChoice("%s says that the model %q cannot call tools: choose another, or serve it with a chat template that has them", e.base.Host, name)
	}
	return e.facts(name, list), nil
}

// facts lays the server's list over the catalog, and the user's profile over both.
func (e endpoint) facts(name string, list cards) facts {
	c := list.find(name)
	f := catalogFacts(e.catalog, name)
	if f.window == 0 && !c.RunsWeights {
		f = familyFacts(name)
	}
	if c.Window > 0 {
		f.window, f.source = c.Window, FromServer
	}
	f.maxOutput, f.price = cmp.Or(c.MaxOutput, f.maxOutput), cmp.Or(c.Price, f.price)
	f.vision, f.thinks = *cmp.Or(c.Vision, &f.vision), *cmp.Or(c.Thinks, &f.thinks)
	f.known, f.adaptive, f.canStopThinking = f.known || c.Thinks != nil, c.Adaptive, c.CanStopThinking
	if c.Levels != nil {
		f.levels = c.Levels
	}
	if c.RunsWeights && e.nearby() { // elsewhere the same programs serve paying customers
		f.price = &llm.Price{}
	}
	return e.withProfile(name, f)
}

func (e endpoint) withProfile(name string, f facts) facts {
	own, ok := e.models[name]
	if !ok {
		return f
	}
	f.known, f.vision, f.thinks = true, f.vision || own.Vision, f.thinks || own.Thinking
	f.maxOutput = cmp.Or(own.MaxOutput, f.maxOutput)
	if own.Window > 0 {
		f.window, f.source = own.Window, FromProfile
	}
	if own.InputPrice != nil && own.OutputPrice != nil {
		f.price = &llm.Price{
			Input: *own.InputPrice, Output: *own.OutputPrice,
			CacheRead: *cmp.Or(own.CachedPrice, own.InputPrice), CacheWrite: *own.InputPrice,
		}
		if route, _ := e.route(name); route.format == anthropicFormat {
			f.price.CacheWrite *= cacheWriteFactor
		}
	}
	return f
}

// describeOllama gives the length that the model was trained for as its window, as Ollama gives no more.
func (e endpoint) describeOllama(ctx context.Context, name string) (facts, error) {
	server := llm.Ollama{BaseURL: e.base, Key: e.key, Name: name}
	abilities, err := server.Abilities(ctx)
	f := facts{inMemory: !abilities.Remote && e.base.Hostname() != "ollama.com"}
	if f.inMemory {
		f.price = &llm.Price{}
	}
	f = e.withProfile(name, f)
	switch {
	case errors.Is(err, llm.ErrUnknownModel):
		return f, badChoice("the Ollama at %s has no model %q: get it with `ollama pull %s`", e.base.Redacted(), name, name)
	case err != nil:
		return f, err
	case !abilities.Tools:
		return f, badChoice("the model %q cannot call tools: choose one for which `ollama show` lists them", name)
	}
	f.known, f.vision, f.thinks = true, abilities.Vision, abilities.Thinking
	f.window, f.source = abilities.Window, FromServer
	switch {
	case !f.inMemory:
	case abilities.Configured >= defaultWindow: // a smaller one was chosen for chatting
		f.allocated = abilities.Configured
	case f.window > ollamaWindow:
		if loaded := server.Loaded(ctx); loaded > ollamaWindow { // so it has the memory, and need not load again
			f.allocated = loaded
		}
	}
	return f, nil
}

// windowOf is the window to work in. asked is the user's figure, or 0.
func (e endpoint) windowOf(name string, f facts, asked int) (window int, source Source) {
	switch own := e.models[name].Window; {
	case asked > 0:
		window, source = asked, FromSetting
	case own > 0:
		window, source = own, FromProfile
	case f.allocated > 0:
		window, source = f.allocated, FromServer
	case f.inMemory || e.format == ollamaFormat && f.window == 0:
		window, source = ollamaWindow, FromDefault
	case f.window > 0:
		window, source = f.window, f.source
	default:
		window, source = defaultWindow, Assumed
	}
	chosen := source == FromSetting || source == FromProfile
	if e.format == ollamaFormat && f.source == FromServer && 0 < f.window && f.window < window {
		window, source = f.window, FromServer
	}
	if met := e.limitMet(name); !chosen && met.Tokens > 0 && met.Tokens < window {
		return met.Tokens, met.Source
	}
	return window, source
}

func (e endpoint) installed(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return llm.Ollama{BaseURL: e.base, Key: e.key}.Models(ctx)
}
