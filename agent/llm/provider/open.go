// Package provider turns the user's choice of a chat model into one that is ready to use:
// it knows the providers, where their keys are, and what their models can do.
//
// Its names may change in any release.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

const (
	// defaultWindow is assumed of a model that lode knows nothing about.
	defaultWindow = 16384
	// minWindow is where the fixed prompt, a pack and one result stop fitting.
	minWindow = 4000
	// maxWindow is beyond any model. A server that names more has named nothing.
	maxWindow = 100_000_000
	// lookupTimeout bounds the questions to a server that come before any request.
	lookupTimeout = 30 * time.Second
)

// Options is the user's choice of a chat model. Any field may be empty.
type Options struct {
	Name         string // provider:model, or a provider alone for its usual model
	BaseURL      string // of that model, and of no fallback
	Window       int
	Thinking     string
	Fallbacks    []string
	StallTimeout time.Duration
	ReadOnly     bool // opening sends the model no request, and nothing is cached

	Settings *config.Settings
	Notify   func(string)
}

// NewOptions takes the choice from v, and profiles, keys and the place for notices from settings.
func NewOptions(v config.Values, settings *config.Settings) Options {
	return Options{
		Name: v.Model, BaseURL: v.BaseURL, Window: v.Window, Thinking: v.Thinking,
		Fallbacks: v.Fallback, StallTimeout: v.StallTimeout, Settings: settings, Notify: settings.Notify,
	}
}

// Model is a chat model that is ready to use, with its retries and fallbacks.
type Model struct {
	llm.Model
	Name         string // provider:model
	Window       int    // the smallest of its own and its fallbacks'
	WindowSource Source
	Vision       bool
	Thinking     string
	Scarce       bool              // it is local or on a free tier
	Settings     map[string]string // what a resumed session is to get back
	Priced       bool              // its price is known, and so is every fallback's
	KeyVariables []string          // all that may hold a provider's key; commands do not get them
}

// ChoiceError means that the options name no usable model, as opposed to
// a server that failed.
type ChoiceError string

func (e ChoiceError) Error() string { return string(e) }

// Is makes it a bad setting.
func (ChoiceError) Is(target error) bool { return target == config.ErrBadSetting }

func badChoice(format string, args ...any) error {
	return ChoiceError(fmt.Sprintf(format, args...))
}

// IsBadChoice reports whether err holds a [ChoiceError].
func IsBadChoice(err error) bool {
	_, ok := errors.AsType[ChoiceError](err)
	return ok
}

// ParseWindow reads a window as the user types it. The text may be a key, so an error does not repeat it.
func ParseWindow(text string) (int, error) {
	window, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "", "k", "000", "K", "000").Replace(text))
	if err != nil || window < minWindow || window > maxWindow {
		return 0, badChoice("a window is a number of tokens from %d to %d, such as 32768 or 128k", minWindow, maxWindow)
	}
	return window, nil
}

// Open resolves options. With no name it picks a model that is set up, and says which.
func Open(ctx context.Context, options Options) (Model, error) {
	options.Settings = cmp.Or(options.Settings, &config.Settings{})
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	switch {
	case options.Window != 0 && options.Window < minWindow:
		return Model{}, badChoice("--window %d is too small: the least is %d tokens, and real tasks need 8000", options.Window, minWindow)
	case options.Thinking != "" && !slices.Contains(config.ThinkingLevels, options.Thinking):
		return Model{}, badChoice("unknown --thinking %q: use one of %s", options.Thinking, strings.Join(config.ThinkingLevels, ", "))
	case options.Name == "":
		name, reason, err := pickModel(ctx, options.Settings, options.BaseURL)
		if err != nil {
			return Model{}, err
		}
		options.Name = name
		options.Notify(fmt.Sprintf("using %s (%s); -m chooses another", name, reason))
	}
	main, err := options.link(ctx, options.Name, true)
	if err != nil {
		return Model{}, err
	}
	chain := &llm.Chain{Links: []llm.Link{main.Link}}
	model := Model{
		Model: chain, Name: main.Name, Window: main.window, WindowSource: main.source, Vision: main.Vision,
		Thinking: options.Thinking, Priced: main.priced, KeyVariables: KeyVariables(options.Settings),
	}
	smallest := ""
	for _, name := range options.Fallbacks {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		link, err := options.link(ctx, name, false)
		if err != nil {
			return Model{}, fmt.Errorf("--fallback: %w", err)
		}
		chain.Links, model.Priced = append(chain.Links, link.Link), model.Priced && link.priced
		if link.window < model.Window { // so that the conversation can move there at any point
			model.Window, model.WindowSource, smallest = link.window, FromFallback, link.Name
		}
	}
	model.Scarce = slices.ContainsFunc(chain.Links, func(link llm.Link) bool { return link.Scarce })
	if smallest != "" {
		options.Notify(fmt.Sprintf("keeping to a window of %d tokens, which is that of the fallback %s", model.Window, smallest))
	}
	return model, nil
}

// opened is one model of the chain.
type opened struct {
	llm.Link
	window int
	source Source
	priced bool // the cost of each reply will be known
}

func (o Options) link(ctx context.Context, choice string, main bool) (opened, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	baseURL := ""
	if main {
		baseURL = o.BaseURL
	}
	e, name, err := resolve(ctx, o.Settings, choice, baseURL)
	if err != nil {
		return opened{}, err
	}
	full := e.name + ":" + name
	e.readOnly = o.ReadOnly
	f, err := e.describe(ctx, name)
	if err != nil {
		if IsBadChoice(err) || len(o.Fallbacks) == 0 || errors.Is(ctx.Err(), context.Canceled) {
			return opened{}, err
		}
		// With fallbacks, one server that is down does not stop the start.
		o.Notify(fmt.Sprintf("%s is not available now: %v", full, err))
		f.known, f.thinks = true, false
	}
	o.measureRate(ctx, e, name, f)
	window, source := e.windowOf(name, f, o.Window)
	if !main && f.window > 0 && f.window < window {
		window, source = f.window, f.source
	}
	switch {
	case window < minWindow:
		return opened{}, badChoice("the model %q has a window of only %d tokens (%s): choose one with 8000 or more", name, window, source.Phrase())
	case source == Assumed && err == nil:
		o.Notify(fmt.Sprintf("assuming a window of %d tokens for %s, as its server names none; --window or a profile gives the real one", window, full))
	}
	if o.Thinking != "" && o.Thinking != "off" && f.thinking(o.Thinking) == "" && err == nil {
		o.Notify(full + " is not known to think, so --thinking does not apply to it")
	}
	link := llm.Link{
		Model: o.limited(e, name, f, window, source), Name: full,
		Vision: f.vision, Scarce: e.scarce(name) || source == FromRateLimit, KeySource: e.keySource,
		Price: f.price, Surcharge: surchargeOf(name), MaxImages: e.maxImages,
	}
	return opened{link, window, source, f.price != nil || e.catalog == "openrouter"}, nil // whose replies state their cost
}

// resolve splits choice at its first colon.
func resolve(ctx context.Context, settings *config.Settings, choice, baseURL string) (endpoint, string, error) {
	prefix, name, _ := strings.Cut(choice, ":")
	var names []string
	for _, p := range providers(settings) {
		names = append(names, p.name)
		if p.name != prefix {
			continue
		}
		e, err := p.locate(settings, baseURL)
		if err == nil && name == "" {
			name = e.usualModel(ctx)
			if name == "" && p.local {
				err = badChoice("%s lists no model at %s: start it and load one, or write %[1]s:NAME", prefix, e.base.Host)
			} else if name == "" {
				err = badChoice("%s has no model to take by default: write %s:NAME", prefix, prefix)
			}
		}
		return e, name, err
	}
	return endpoint{}, "", badChoice("unknown model %q: write ollama:NAME, or PROVIDER:NAME with one of %s", choice, strings.Join(names, ", "))
}

// Switched is o for another model. It keeps a base URL for the provider that it was given for, so that
// no key goes astray, and a window for its model.
func (o Options) Switched(from, to string) Options {
	o.Name = to
	if to != from && from != "" {
		o.Window = 0
	}
	if config.ProviderOf(to) != cmp.Or(config.ProviderOf(from), "ollama") { // with no name, only Ollama is looked for at a base URL
		o.BaseURL = ""
	}
	return o
}

// ErrNoModel means that no model was named, and none was found.
const ErrNoModel = ChoiceError(`no model is set up. Use one of:
  local:  install Ollama (https://ollama.com), then run: ollama pull qwen3:8b
  hosted: run lode login PROVIDER (lode models lists them), or pass -m openai:NAME --base-url URL for any other`)

// pickModel takes the first provider that is ready. At a base URL it looks only
// for Ollama, so that no key goes where the user has not sent it.
func pickModel(ctx context.Context, settings *config.Settings, baseURL string) (name, reason string, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for _, p := range providers(settings) {
		if baseURL != "" && p.name != "ollama" || p.local && p.preset { // any program may listen at its usual port
			continue
		}
		e, err := p.locate(settings, baseURL)
		switch {
		case err != nil && baseURL != "":
			return "", "", err
		case err != nil:
			continue
		case !p.preset:
			reason = "the first profile by name"
		case p.format == ollamaFormat:
			reason = "the newest Ollama model that can call tools"
		case e.key == "":
			continue
		default:
			reason = "its key is in " + e.keySource
		}
		if name := e.usualModel(ctx); name != "" {
			return p.name + ":" + name, reason, nil
		}
		if err := ctx.Err(); err != nil {
			return "", "", err
		}
	}
	if baseURL != "" {
		return "", "", badChoice("a base URL needs a model, unless an Ollama with one is there: pass -m openai:NAME or anthropic:NAME")
	}
	return "", "", ErrNoModel
}

// usualModel is empty if there is none. A local preset takes the first that its server offers.
func (e endpoint) usualModel(ctx context.Context) string {
	switch {
	case e.model != "":
		return e.model
	case e.format == ollamaFormat:
		names, _ := e.installed(ctx) // no server is the same as no model
		for _, name := range names {
			if f, err := e.describe(ctx, name); err == nil && f.usable() {
				return name
			}
		}
	case e.local:
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		list, _ := askAll(ctx, e.lookups())
		return list.usual()
	}
	return ""
}
