package provider

import (
	"context"

	"github.com/lode/lode/internal/config"
)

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
		if baseURL != "" && p.name != "ollama" {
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

// usualModel is empty if there is none.
func (e endpoint) usualModel(ctx context.Context) string {
	if e.model != "" || e.format != ollamaFormat {
		return e.model
	}
	names, _ := e.installed(ctx) // no server is the same as no model
	for _, name := range names {
		if f, err := e.describe(ctx, name); err == nil && e.windowOf(name, f, 0) >= minWindow {
			return name
		}
	}
	return ""
}
