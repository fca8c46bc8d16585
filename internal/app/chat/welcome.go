package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
)

// The ways to a model that is not ready. No model's name has a space.
const (
	viaOllama  = "set up ollama"
	viaHosted  = "set up hosted"
	viaAddress = "set up address"
)

// welcome walks a user who has no model through choosing one.
func (c *Chat) welcome(ctx context.Context) error {
	err := c.pickModel(ctx, "No model is set up yet. Which should lode use?")
	if c.current() == nil && (errors.Is(err, errDismissed) || ctx.Err() != nil) {
		c.out.put(Output{Text: "No model is set up. /model chooses one, and /search works without."})
	}
	return err
}

// pickModel asks until a model is open, or the first question is dismissed.
func (c *Chat) pickModel(ctx context.Context, title string) error {
	for {
		choices := c.modelChoices(ctx)
		if !slices.ContainsFunc(choices, func(choice Choice) bool { return strings.HasPrefix(choice.Value, "ollama:") }) {
			choices = append(choices, Choice{Value: viaOllama, Label: "A local model in Ollama", Detail: "free, and nothing leaves this machine"})
		}
		answer, err := c.ask(ctx, Question{Form: Choose, Title: title, Other: "A model's name, as PROVIDER:NAME", Choices: append(choices,
			Choice{Value: viaHosted, Label: "A hosted provider", Detail: strings.Join(provider.ProviderNames(), ", ")},
			Choice{Value: viaAddress, Label: "An OpenAI-compatible address", Detail: "llama.cpp, LM Studio, vLLM, a gateway"})})
		if err != nil {
			return err
		}
		name, err := c.setUp(ctx, answer)
		if err == nil {
			err = c.switchModel(ctx, name)
		}
		switch {
		case err == nil:
			return c.offerAsDefault(ctx)
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, errDismissed): // which goes back to the first question
			c.fail(err)
		}
	}
}

// setUp gives the name of the model that answer leads to.
func (c *Chat) setUp(ctx context.Context, answer Answer) (string, error) {
	switch answer.Value {
	case viaOllama:
		listing := c.listing(ctx, "ollama")
		if !listing.Ready {
			return "", ollamaTrouble(listing)
		}
		return c.modelOf(ctx, "Which model of Ollama?", listing)
	case viaHosted:
		return c.setUpHosted(ctx)
	case viaAddress:
		return c.setUpAddress(ctx)
	case "":
		if name := strings.TrimSpace(answer.Text); strings.Contains(name, ":") {
			return name, nil
		}
		return "", errors.New("write a model as PROVIDER:NAME, such as ollama:qwen3:8b") // it may be a key, so it is not repeated
	}
	return answer.Value, nil
}

func ollamaTrouble(listing provider.ProviderListing) error {
	if _, cause, unreachable := strings.Cut(listing.Problem, "cannot reach "); unreachable {
		cause = cause[strings.LastIndex(cause, ": ")+1:] // what comes before repeats the address
		return fmt.Errorf("cannot reach Ollama at %s: %s\nStart it, or install it from https://ollama.com. Then run `ollama pull qwen3:8b`, and choose it again", listing.BaseURL, strings.TrimSpace(cause))
	}
	return fmt.Errorf("no model is ready in Ollama at %s: %s, and choose it again", listing.BaseURL, listing.Problem)
}

func (c *Chat) listing(ctx context.Context, name string) provider.ProviderListing {
	listings, _ := provider.List(ctx, c.settings()) // it fails only with ctx
	if i := slices.IndexFunc(listings, func(l provider.ProviderListing) bool { return l.Name == name }); i >= 0 {
		return listings[i]
	}
	return provider.ProviderListing{Name: name}
}

func (c *Chat) setUpHosted(ctx context.Context) (string, error) {
	hosted := slices.DeleteFunc(c.loginChoices(ctx), func(choice Choice) bool { return !slices.Contains(provider.ProviderNames(), choice.Value) })
	provider, err := c.choose(ctx, "Which provider?", hosted...)
	if err == nil && c.listing(ctx, provider).KeySource == "" {
		err = c.askKey(ctx, provider)
	}
	if err != nil {
		return "", err
	}
	return c.modelOf(ctx, "Which model of "+provider+"?", c.listing(ctx, provider))
}

// modelOf asks for one of a provider's models, with its usual one first.
func (c *Chat) modelOf(ctx context.Context, title string, provider provider.ProviderListing) (string, error) {
	question := Question{Form: Choose, Title: title, Other: "Another model's name"}
	for _, m := range provider.Models {
		at := len(question.Choices)
		if m.Default {
			at = 0
		}
		question.Choices = slices.Insert(question.Choices, at, modelChoice(m, false))
	}
	if question.Choices == nil {
		question.Form, question.Other = Line, ""
		question.Title += " It lists none, so type a name"
	}
	for {
		answer, err := c.ask(ctx, question)
		if name := strings.TrimPrefix(cmp.Or(answer.Value, strings.TrimSpace(answer.Text)), provider.Name+":"); err != nil || name != "" {
			return provider.Name + ":" + name, err
		}
	}
}

// setUpAddress makes a profile of an address, so that it gets no other provider's key, and a session can be resumed.
func (c *Chat) setUpAddress(ctx context.Context) (string, error) {
	address, err := c.line(ctx, Line, "Its address, such as http://localhost:8080/v1 (kept as a profile in your settings)")
	if err != nil {
		return "", err
	}
	server, err := provider.NewServer(c.settings(), address)
	if err != nil {
		return "", err
	}
	answer, err := c.ask(ctx, Question{Form: Secret, Title: "Its key, or nothing if it needs none"})
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(answer.Text)
	models, err := server.Models(ctx, key)
	if err != nil {
		return "", err
	}
	name, err := c.modelOf(ctx, "Which model of this server?", provider.ProviderListing{Name: server.Profile, Models: models})
	if err != nil {
		return "", err
	}
	return name, server.Keep(key)
}

// offerAsDefault never fails the choice, which holds for this session in any case.
func (c *Chat) offerAsDefault(ctx context.Context) error {
	name := c.State().Model
	if name == c.settings().Text("model") {
		return nil
	}
	yes, no := Choice{Value: "yes", Label: "Yes, save it in my settings"}, Choice{Value: No, Label: "No, only here"}
	choices := []Choice{yes, no}
	if c.settings().Text("model") != "" { // a hasty Enter is not to replace a default
		choices = []Choice{no, yes}
	}
	if value, _ := c.choose(ctx, "Use "+name+" by default?", choices...); value != yes.Value {
		return ctx.Err()
	}
	file, err := config.SaveModel(name)
	if err != nil {
		c.fail(err)
		return nil
	}
	if v := c.settings(); v.Text("model") != name {
		return c.tell("Saved in %s, but %s goes first here: /settings says where that comes from.", file, v.Text("model"))
	}
	return c.tell("Saved in %s.", file)
}
