package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// Offer is a provider, and whether it can be used as things are.
type Offer struct {
	Name      string    `json:"name"`
	BaseURL   string    `json:"base_url"`
	Ready     bool      `json:"ready"`
	KeySource string    `json:"key_source,omitempty"`
	Problem   string    `json:"problem,omitempty"` // why it is not ready
	Models    []Listing `json:"models"`

	Unreachable bool `json:"-"` // the problem is that its server does not answer
}

// Listing is a model as lode would use it.
type Listing struct {
	Name     string     `json:"name"` // provider:model
	Window   int        `json:"window"`
	Assumed  bool       `json:"window_assumed,omitempty"`
	Price    *llm.Price `json:"price"` // nil if unknown
	Vision   bool       `json:"vision"`
	Thinking bool       `json:"thinking"`
	Default  bool       `json:"default,omitempty"` // the provider's name alone means this one
}

// List lists every provider. It asks no server but Ollama.
func List(ctx context.Context, settings *config.Settings) ([]Offer, error) {
	var listings []Offer
	for _, p := range providers(settings) {
		listing := Offer{Name: p.name, Models: []Listing{}}
		e, err := p.locate(settings, "")
		if e.base != nil {
			shown := *e.base
			shown.User, shown.RawQuery = nil, "" // either may hold a secret
			listing.BaseURL, listing.KeySource = shown.String(), e.keySource
			if e.format == ollamaFormat && err == nil {
				err = listing.addInstalled(ctx, e)
			} else {
				listing.addListed(e)
			}
		}
		listing.Ready = err == nil
		if err != nil {
			listing.Problem, listing.Unreachable = err.Error(), errors.Is(err, llm.ErrUnreachable)
		}
		listings = append(listings, listing)
	}
	return listings, ctx.Err()
}

func (l *Offer) addInstalled(ctx context.Context, e endpoint) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	names, err := e.installed(ctx)
	for _, name := range names {
		if f, err := e.describe(ctx, name); err == nil && e.windowOf(name, f, 0) >= minWindow {
			if e.model == "" {
				e.model = name
			}
			l.add(e, name, f)
		}
	}
	if err == nil && len(l.Models) == 0 {
		return badChoice("it has no model that can call tools: run `ollama pull qwen3:8b`")
	}
	return err
}

func (l *Offer) addListed(e endpoint) {
	names := append(slices.Collect(maps.Keys(e.models)), e.model)
	if e.preset {
		for _, m := range catalogModels(e.catalog) {
			names = append(names, m.ID)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			l.add(e, name, e.listed(name))
		}
	}
}

func (l *Offer) add(e endpoint, name string, f facts) {
	l.Models = append(l.Models, Listing{
		Name: e.name + ":" + name, Window: e.windowOf(name, f, 0), Assumed: f.window == 0,
		Price: f.price, Vision: f.vision, Thinking: f.thinks, Default: name == e.model,
	})
}

// Ready lists the models that can be used as things are. It leaves out the usual models of a provider that o points elsewhere.
func (o Options) Ready(ctx context.Context) (models []Listing, err error) {
	listings, err := List(ctx, cmp.Or(o.Settings, &config.Settings{}))
	for _, listing := range listings {
		if listing.Ready && (o.BaseURL == "" || listing.Name != config.ProviderOf(o.Name)) {
			models = append(models, listing.Models...)
		}
	}
	if o.BaseURL != "" && o.Name != "" {
		models = Including(models, Listing{Name: o.Name, Window: cmp.Or(o.Window, defaultWindow), Assumed: o.Window == 0})
	}
	return models, err
}

// Including puts model at the head of models, unless it is among them.
func Including(models []Listing, model Listing) []Listing {
	if slices.ContainsFunc(models, func(m Listing) bool { return m.Name == model.Name }) {
		return models
	}
	return slices.Insert(models, 0, model)
}
