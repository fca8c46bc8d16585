package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
)

// chosen is what the user has picked since a conversation opened.
type chosen struct {
	first provider.Options // as it was opened

	mu    sync.Mutex
	model *provider.Model // nil while it is the first
	mode  approve.Mode    // the last that was kept; empty while it is the first
}

// Model is the one that the conversation is held with now.
func (c *Conversation) Model() provider.Model {
	c.chosen.mu.Lock()
	defer c.chosen.mu.Unlock()
	return *cmp.Or(c.chosen.model, &c.options.Model)
}

// Models lists those that are ready to switch to, and always the present one.
func (c *Conversation) Models(ctx context.Context) ([]provider.Listing, error) {
	first := c.options.Model
	models, err := c.modelOptions(first.Name, "").Ready(ctx)
	for _, m := range []provider.Model{first, c.Model()} {
		models = provider.Including(models, provider.Listing{
			Name: m.Name, Window: m.Window, Source: m.WindowSource, Assumed: m.WindowSource == provider.Assumed, Vision: m.Vision,
		})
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

func (c *Conversation) modelOptions(name, thinking string) provider.Options {
	o := c.chosen.first.Switched(c.options.Model.Name, name)
	o.Thinking, o.Settings = thinking, config.Load(c.Project.Root, nil)
	o.Settings.Notify = o.Notify
	return o
}

func (c *Conversation) switchTo(ctx context.Context, o provider.Options) error {
	model, err := openFor(ctx, o, c.options.Rules, nil)
	if err != nil {
		return err
	}
	model.Settings = keptIn(o, c.Model().Settings)
	return c.SetModel(model)
}

// SetModel goes on with a model that is open. It needs the conversation idle.
func (c *Conversation) SetModel(model provider.Model) error {
	return c.whileIdle(func() error {
		c.client = loop.NewClient(forLoop(model), c.recorder)
		c.window.SetModel(c.client, budget.Window(model.Window))
		return c.choose(model)
	})
}

// keepMode has a resumed session get back a mode that the user has changed to.
func (c *Conversation) keepMode() error {
	mode, model := c.Mode(), c.Model()
	if mode == cmp.Or(c.chosen.mode, c.options.Rules.Safety.Mode, approve.Default) {
		return nil
	}
	settings := map[string]string{}
	maps.Copy(settings, model.Settings)
	delete(settings, "permission")
	maps.Copy(settings, config.Values{Permission: string(mode)}.Kept())
	model.Settings, c.chosen.mode = settings, mode
	c.client.Settings = model.Settings
	return c.choose(model)
}

func (c *Conversation) choose(model provider.Model) error {
	c.chosen.mu.Lock()
	c.chosen.model = &model
	c.chosen.mu.Unlock()
	return c.client.RecordChoice()
}

func forLoop(m provider.Model) loop.Model {
	choice := session.Choice{Model: m.Name, Thinking: m.Thinking, Window: m.Window, Settings: m.Settings}
	return loop.Model{Chat: m.Model, Choice: choice, Vision: m.Vision, Serial: m.Scarce}
}

// keptIn is settings with o's endpoint and window in place of another model's.
func keptIn(o provider.Options, settings map[string]string) map[string]string {
	own := config.Values{BaseURL: o.BaseURL, Window: o.Window, Fallback: o.Fallbacks, StallTimeout: o.StallTimeout}.Kept()
	for name, value := range settings {
		if name != "base-url" && name != "window" {
			own[name] = value
		}
	}
	return own
}

func openFor(ctx context.Context, o provider.Options, rules Rules, kept map[string]string) (provider.Model, error) {
	model, err := provider.Open(ctx, o)
	if err == nil && rules.Spending.MaxCost > 0 && !model.Priced {
		err = provider.ChoiceError(fmt.Sprintf("--max-cost cannot be kept, as the price of %s or of a fallback is unknown; give it input_price and output_price in a profile, or use --max-tokens", model.Name))
	}
	model.Settings = kept
	return model, err
}

// Choose puts another model in the place of the one that the settings or the session name.
func (s *Setup) Choose(name string) {
	s.Model = s.Model.Switched(s.Model.Name, name)
	s.Kept = keptIn(s.Model, s.Kept)
}

// ChooseAs is Choose for the model of c, with its address, window and thinking level.
func (s *Setup) ChooseAs(c *Conversation) {
	s.Model = c.modelOptions(c.Model().Name, c.Model().Thinking)
	s.Kept = keptIn(s.Model, s.Kept)
}

// ModelFlags are the flags with which the doctor checks the conversation's present model.
func (c *Conversation) ModelFlags() config.Overrides {
	o := c.modelOptions(c.Model().Name, "")
	if o.BaseURL == "" && o.Settings.BaseURL == "" {
		return config.Overrides{"model": o.Name}
	}
	return config.Overrides{"model": o.Name, "base_url": o.BaseURL}
}
