package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"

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
	Source   Source     `json:"window_source,omitempty"`
	Assumed  bool       `json:"window_assumed,omitempty"`
	Price    *llm.Price `json:"price"` // nil if unknown
	Vision   bool       `json:"vision"`
	Thinking bool       `json:"thinking"`
	Default  bool       `json:"default,omitempty"` // the provider's name alone means this one
}

// List lists every provider, and asks those that are set up for their models. Any program may listen
// at the usual address of a local preset, so that is asked only once a setting, a variable or named names it.
func List(ctx context.Context, settings *config.Settings, named ...string) ([]Offer, error) {
	for _, choice := range append([]string{settings.Model}, settings.Fallback...) {
		named = append(named, config.ProviderOf(choice))
	}
	named = slices.AppendSeq(named, maps.Keys(settings.Profiles))
	all := providers(settings)
	offers := make([]Offer, len(all))
	var group sync.WaitGroup
	for i, p := range all {
		e, err := p.locate(settings, "")
		if err == nil && p.local && !slices.Contains(named, p.name) && !slices.ContainsFunc(p.addressVariables, isSet) {
			err = badChoice("not asked: `lode models %s:` looks at %s", p.name, e.base.Host)
		}
		group.Go(func() { offers[i] = e.offer(ctx, p.name, err) })
	}
	group.Wait()
	return offers, ctx.Err()
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }

// offer asks no server if there is a problem already.
func (e endpoint) offer(ctx context.Context, name string, problem error) Offer {
	o := Offer{Name: name, KeySource: e.keySource, Models: []Listing{}}
	if e.base != nil {
		shown := *e.base
		shown.User, shown.RawQuery = nil, "" // either may hold a secret
		o.BaseURL = shown.String()
	}
	switch {
	case e.base == nil:
	case problem != nil:
		o.Models = append(o.Models, e.listings(nil)...)
	case e.format == ollamaFormat:
		problem = o.addInstalled(ctx, e)
	default:
		list, err := e.served(ctx, "")
		if e.local {
			e.model = cmp.Or(e.model, list.usual())
		}
		o.Models = append(o.Models, e.listings(list)...)
		if len(o.Models) == 0 && errors.Is(err, llm.ErrUnreachable) {
			problem = err
		} else if len(o.Models) == 0 && slices.ContainsFunc(list, card.lacksTools) {
			problem = badChoice("it has no model that can call tools")
		}
	}
	o.Ready = problem == nil
	if problem != nil {
		o.Problem, o.Unreachable = problem.Error(), errors.Is(problem, llm.ErrUnreachable)
	}
	return o
}

func (o *Offer) addInstalled(ctx context.Context, e endpoint) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	names, err := e.installed(ctx)
	for _, name := range names {
		if f, err := e.describe(ctx, name); err == nil && f.usable() {
			e.model = cmp.Or(e.model, name)
			o.Models = append(o.Models, e.listing(name, f))
		}
	}
	if err == nil && len(o.Models) == 0 {
		return badChoice("it has no model that can call tools: run `ollama pull qwen3:8b`")
	}
	return err
}

// listings are the models of the profile, the catalog and the server's list, by name.
func (e endpoint) listings(list cards) (models []Listing) {
	names := append(slices.Collect(maps.Keys(e.models)), e.model)
	if e.preset && e.addressVariables == nil { // an account has few of the models of Azure or Bedrock
		names = append(names, catalogNames(e.catalog)...)
	}
	for _, c := range list {
		// A hosted provider's list has models for speech and pictures too, and only a window tells them apart.
		if c.chats() && (!e.cloud() || c.Window > 0) {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" && !list.find(name).lacksTools() {
			models = append(models, e.listing(name, e.facts(name, list)))
		}
	}
	return models
}

func (e endpoint) listing(name string, f facts) Listing {
	window, source := e.windowOf(name, f, 0)
	return Listing{
		Name: e.name + ":" + name, Window: window, Source: source, Assumed: source == Assumed,
		Price: f.price, Vision: f.vision, Thinking: f.thinks, Default: name == e.model,
	}
}

// Ready lists the models that can be used as things are. It leaves out the usual models of a provider that o points elsewhere.
func (o Options) Ready(ctx context.Context) (models []Listing, err error) {
	listings, err := List(ctx, cmp.Or(o.Settings, &config.Settings{}), o.named()...)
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

// named is the provider that o names at its usual address, if there is one.
func (o Options) named() []string {
	if o.BaseURL != "" {
		return nil
	}
	return []string{config.ProviderOf(o.Name)}
}

// Including puts model at the head of models, unless it is among them.
func Including(models []Listing, model Listing) []Listing {
	if slices.ContainsFunc(models, func(m Listing) bool { return m.Name == model.Name }) {
		return models
	}
	return slices.Insert(models, 0, model)
}
