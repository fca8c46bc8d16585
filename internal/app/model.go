package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/ollama/ollama/envconfig"

	"github.com/lode/lode/agent/llm"
)

const (
	// defaultWindow is asked of Ollama, and assumed of a model that lode knows nothing about.
	defaultWindow = 16384
	// minWindow is where the fixed prompt, a pack and one result stop fitting.
	minWindow = 4000
	// lookupTimeout bounds the questions to a server that come before any request.
	lookupTimeout = 30 * time.Second
)

// keyVariables are tried in order for an OpenAI-compatible endpoint. Commands do not get them.
var keyVariables = []string{"LODE_API_KEY", "OPENAI_API_KEY"}

// ModelOptions is the user's choice of a chat model. Any field may be empty.
type ModelOptions struct {
	Name    string // provider:model
	BaseURL string
	Window  int
}

// Model is a chat model that is ready to use.
type Model struct {
	llm.Model
	Name         string // provider:model
	Window       int
	Vision       bool
	KeyVariables []string // all that may hold a provider's key; commands do not get them
}

// ModelChoiceError means that the options name no usable model, as opposed to
// a server that failed.
type ModelChoiceError string

func (e ModelChoiceError) Error() string { return string(e) }

func badChoice(format string, args ...any) error {
	return ModelChoiceError(fmt.Sprintf(format, args...))
}

const errNoModel = ModelChoiceError(`no model is set up. Use one of:
  local:  install Ollama (https://ollama.com), then run: ollama pull qwen3:8b
  hosted: set OPENAI_API_KEY and pass -m openai:NAME (and --base-url URL for another provider)`)

// OpenModel resolves options. With no name it takes the newest local Ollama
// model that can call tools.
func OpenModel(ctx context.Context, options ModelOptions) (Model, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if options.Window != 0 && options.Window < minWindow {
		return Model{}, badChoice("--window %d is too small: the least is %d tokens, and real tasks need 8000", options.Window, minWindow)
	}
	base, err := parseBaseURL(options.BaseURL)
	if err != nil {
		return Model{}, err
	}
	window := cmp.Or(options.Window, defaultWindow)
	provider, name, _ := strings.Cut(options.Name, ":")
	switch {
	case options.Name == "":
		return pickOllama(ctx, cmp.Or(base, envconfig.Host()), window)
	case provider == "ollama" && name != "":
		return openOllama(ctx, llm.Ollama{BaseURL: cmp.Or(base, envconfig.Host()), Name: name, Window: window})
	case provider == "openai" && name != "":
		return openOpenAI(cmp.Or(base, &url.URL{Scheme: "https", Host: "api.openai.com", Path: "/v1"}), name, window)
	}
	return Model{}, badChoice("unknown model %q: write ollama:NAME, or openai:NAME for any OpenAI-compatible endpoint", options.Name)
}

func parseBaseURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	base, err := url.Parse(strings.TrimSuffix(strings.TrimRight(text, "/"), "/chat/completions"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, badChoice("the base URL %q is not an http:// or https:// address", text)
	}
	return base, nil
}

func openOpenAI(base *url.URL, name string, window int) (Model, error) {
	var key string
	for _, variable := range keyVariables {
		key = cmp.Or(key, strings.TrimSpace(os.Getenv(variable)))
	}
	if host := base.Hostname(); key == "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return Model{}, badChoice("%s needs a key: set %s (to any word, if the server checks none)", base.Host, strings.Join(keyVariables, " or "))
	}
	return Model{Model: llm.OpenAI{BaseURL: base, Key: key, Name: name}, Name: "openai:" + name, Window: window, KeyVariables: keyVariables}, nil
}

func openOllama(ctx context.Context, model llm.Ollama) (Model, error) {
	abilities, err := model.Abilities(ctx)
	switch {
	case errors.Is(err, llm.ErrUnknownModel):
		return Model{}, badChoice("the Ollama at %s has no model %q: get it with `ollama pull %s`", model.BaseURL.Redacted(), model.Name, model.Name)
	case err != nil:
		return Model{}, err
	case !abilities.Tools:
		return Model{}, badChoice("the model %q cannot call tools: choose one for which `ollama show` lists them", model.Name)
	case abilities.Window > 0 && abilities.Window < minWindow:
		return Model{}, badChoice("the model %q has a window of only %d tokens: choose one with 8000 or more", model.Name, abilities.Window)
	case abilities.Window > 0:
		model.Window = min(model.Window, abilities.Window) // Ollama gives no more
	}
	return Model{Model: model, Name: "ollama:" + model.Name, Window: model.Window, KeyVariables: keyVariables}, nil
}

func pickOllama(ctx context.Context, base *url.URL, window int) (Model, error) {
	names, _ := llm.OllamaModels(ctx, base) // no server is the same as no model
	for _, name := range names {
		if model, err := openOllama(ctx, llm.Ollama{BaseURL: base, Name: name, Window: window}); err == nil {
			return model, nil
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return Model{}, ctx.Err()
	}
	return Model{}, errNoModel
}
