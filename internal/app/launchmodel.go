package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/config"
)

// chosen is what the user has picked since a conversation opened.
type chosen struct {
	first ModelOptions // as it was opened

	mu    sync.Mutex
	model *Model     // nil while it is the first
	mode  agent.Mode // the last that was kept; empty while it is the first
}

// ThinkingLevels are those that [Conversation.SwitchThinking] takes, least first.
func ThinkingLevels() []string { return slices.Clone(thinkingLevels) }

// Model is the one that the conversation is held with now.
func (c *Conversation) Model() Model {
	c.chosen.mu.Lock()
	defer c.chosen.mu.Unlock()
	return *cmp.Or(c.chosen.model, &c.options.Model)
}

// Models lists those that are ready to switch to, and always the present one.
func (c *Conversation) Models(ctx context.Context) ([]ModelListing, error) {
	first := c.options.Model
	models, err := c.modelOptions(first.Name, "").ready(ctx)
	for _, m := range []Model{first, c.Model()} {
		models = including(models, ModelListing{Name: m.Name, Window: m.Window, Vision: m.Vision})
	}
	return models, err
}

// SwitchModel goes on with the model of that name, also after a resume. It sees
// keys and profiles that were saved since the conversation opened, and needs the agent idle.
func (c *Conversation) SwitchModel(ctx context.Context, name string) error {
	return c.switchTo(ctx, c.modelOptions(name, c.Model().Thinking))
}

// SwitchThinking is SwitchModel for the thinking level. An empty one is the provider's.
func (c *Conversation) SwitchThinking(ctx context.Context, level string) error {
	return c.switchTo(ctx, c.modelOptions(c.Model().Name, level))
}

func (c *Conversation) modelOptions(name, thinking string) ModelOptions {
	o := c.chosen.first.switched(c.options.Model.Name, name)
	o.Thinking, o.Settings = thinking, config.Load(c.Project.Root, nil)
	o.Settings.Notify = o.Notify
	return o
}

// switched keeps a base URL for the provider that it was given for, so that
// no key goes astray, and a window for its model.
func (o ModelOptions) switched(from, to string) ModelOptions {
	if o.Name = to; to != from && from != "" {
		o.Window = 0
	}
	if providerOf(to) != cmp.Or(providerOf(from), "ollama") { // the only one that is looked for at an address
		o.BaseURL = ""
	}
	return o
}

func (c *Conversation) switchTo(ctx context.Context, o ModelOptions) error {
	model, err := o.openFor(ctx, c.options.Rules, nil)
	if err != nil {
		return err
	}
	c.chosen.mu.Lock()
	defer c.chosen.mu.Unlock()
	model.Settings = o.keptIn(cmp.Or(c.chosen.model, &c.options.Model).Settings)
	if err := c.SetModel(model.ForAgent()); err != nil {
		return err
	}
	c.chosen.model = &model
	return nil
}

// keepMode has a resumed session get back a mode that the user has changed to.
func (c *Conversation) keepMode() {
	c.chosen.mu.Lock()
	defer c.chosen.mu.Unlock()
	mode, model := c.Mode(), *cmp.Or(c.chosen.model, &c.options.Model)
	if mode == cmp.Or(c.chosen.mode, c.options.Rules.Safety.Mode, agent.Default) {
		return
	}
	settings := map[string]string{}
	maps.Copy(settings, model.Settings)
	settings["permission"] = string(mode)
	model.Settings = withoutLicence(settings)
	if c.KeepSettings(model.Settings) == nil { // or else the task that follows says what is wrong
		c.chosen.model, c.chosen.mode = &model, mode
	}
}

// keptIn is settings with o's endpoint and window in place of another model's.
func (o ModelOptions) keptIn(settings map[string]string) map[string]string {
	own := Choices{Model: &o, Agent: &AgentOptions{}, Permission: new(""), Retrieval: new("")}.Settings()
	for name, value := range settings {
		if name != "base-url" && name != "window" {
			own[name] = value
		}
	}
	return own
}

func (o ModelOptions) openFor(ctx context.Context, rules agent.Rules, kept map[string]string) (Model, error) {
	model, err := OpenModel(ctx, o)
	if err == nil && rules.Spending.MaxCost > 0 && !model.Priced {
		err = badChoice("--max-cost cannot be kept, as the price of %s or of a fallback is unknown; give it a price in a profile, or use --max-tokens", model.Name)
	}
	model.Settings = kept
	return model, err
}

// ready leaves out the usual models of a provider that o points elsewhere.
func (o ModelOptions) ready(ctx context.Context) (models []ModelListing, err error) {
	listings, err := ListModels(ctx, cmp.Or(o.Settings, &config.Settings{}))
	for _, listing := range listings {
		if listing.Ready && (o.BaseURL == "" || listing.Name != providerOf(o.Name)) {
			models = append(models, listing.Models...)
		}
	}
	if o.BaseURL != "" && o.Name != "" {
		models = including(models, ModelListing{Name: o.Name, Window: cmp.Or(o.Window, defaultWindow), Assumed: o.Window == 0})
	}
	return models, err
}

func including(models []ModelListing, model ModelListing) []ModelListing {
	if slices.ContainsFunc(models, func(m ModelListing) bool { return m.Name == model.Name }) {
		return models
	}
	return slices.Insert(models, 0, model)
}

func providerOf(name string) string {
	provider, _, _ := strings.Cut(name, ":")
	return provider
}
