package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/lode/lode/agent/llm"
)

// Probe is a model's server, for finding out what is wrong with it.
type Probe struct {
	Name   string // provider:model
	Model  string // as the server knows it
	Host   string
	Ollama bool

	endpoint endpoint
}

// Locate finds the model that [Open] would. The options must have Settings.
func Locate(ctx context.Context, options Options) (_ Probe, err error) {
	if options.Name == "" {
		if options.Name, _, err = pickModel(ctx, options.Settings, options.BaseURL); err != nil {
			return Probe{}, err
		}
	}
	e, name, err := resolve(ctx, options.Settings, options.Name, options.BaseURL)
	if err != nil {
		return Probe{}, err
	}
	return Probe{Name: e.name + ":" + name, Model: name, Host: e.base.Host, Ollama: e.format == ollamaFormat, endpoint: e}, nil
}

// Offered asks a server that is not Ollama for the names of its models.
func (p Probe) Offered(ctx context.Context) ([]string, error) {
	list, err := askAll(ctx, p.endpoint.lookups()[:1])
	return list.names(), err
}

// Remedy says what the user can do about a failure of the server.
func (p Probe) Remedy(err error) string {
	e := p.endpoint
	failure, answered := errors.AsType[*llm.Error](err)
	refused := errors.Is(err, llm.ErrKeyRefused) || answered && (failure.Status == http.StatusForbidden || failure.Says("api key"))
	switch {
	case refused && e.keySource != "":
		return "replace the key that comes from " + e.keySource
	case refused:
		return fmt.Sprintf("run `lode login %s`, or for a base URL set %s", e.name, anyKeyVariable)
	case errors.Is(err, llm.ErrUnknownModel):
		return "correct the model's name; `lode models` lists those that lode knows"
	case errors.Is(err, llm.ErrRateLimited):
		return "wait, check the account's quota, or name a fallback"
	case answered:
		return "check the base URL and the model, and that the server is healthy"
	case e.format == ollamaFormat:
		return "start it with `ollama serve`, or correct OLLAMA_HOST or the base URL"
	}
	return "check that the server runs at that address, and any proxy or firewall on the way"
}
