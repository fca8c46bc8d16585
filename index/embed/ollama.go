package embed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"github.com/lode/lode/internal/httpurl"
)

func openOllama(ctx context.Context, model, address string) (Embedder, error) {
	base := envconfig.Host()
	if address != "" {
		var err error
		if base, err = parseAddress(address); err != nil {
			return nil, err
		}
	}
	client, who := api.NewClient(base, http.DefaultClient), "Ollama at "+base.Host

	listing, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	installed, err := client.List(listing)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", who, err)
	}
	i := slices.IndexFunc(installed.Models, func(m api.ListModelResponse) bool {
		return strings.EqualFold(m.Name, model) || strings.EqualFold(m.Name, model+":latest")
	})
	if i < 0 {
		return nil, fmt.Errorf("%w: %s has no model %q; get it with `ollama pull`", ErrUnknown, who, model)
	}
	// The digest tells apart two models that were pulled under one name.
	s := server{id: fmt.Sprintf("ollama:%s@%.12s", installed.Models[i].Name, installed.Models[i].Digest)}
	s.send = func(ctx context.Context, inputs []string) ([][]float32, error) {
		response, err := client.Embed(ctx, &api.EmbedRequest{Model: model, Input: inputs})
		if status, ok := errors.AsType[api.StatusError](err); ok {
			return nil, statusError(who, status.StatusCode, status.ErrorMessage)
		} else if err != nil {
			return nil, fmt.Errorf("cannot reach %s: %w", who, err)
		}
		return response.Embeddings, nil
	}
	return s.connect(ctx, model)
}

func parseAddress(address string) (*url.URL, error) {
	u, ok := httpurl.Parse(strings.TrimRight(address, "/"))
	if !ok {
		return nil, fmt.Errorf("%w: %q is not an http or https address", ErrUnknown, address)
	}
	return u, nil
}
