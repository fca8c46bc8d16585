package llm

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
)

// Abilities is what a server says of a model.
type Abilities struct {
	Tools  bool
	Window int // the length it was trained for, or 0 if unknown
}

// Abilities asks the server about the model.
func (m Ollama) Abilities(ctx context.Context) (Abilities, error) {
	shown, err := api.NewClient(m.BaseURL, http.DefaultClient).Show(ctx, &api.ShowRequest{Model: m.Name})
	if err != nil {
		return Abilities{}, ollamaError(m.BaseURL, err)
	}
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	window, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	return Abilities{
		// Old servers list no capabilities at all.
		Tools:  len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, model.CapabilityTools),
		Window: int(window),
	}, nil
}

// OllamaModels names the models that the server at base runs itself, newest
// first. Those that it would pass on to another host are left out.
func OllamaModels(ctx context.Context, base *url.URL) ([]string, error) {
	list, err := api.NewClient(base, http.DefaultClient).List(ctx)
	if err != nil {
		return nil, ollamaError(base, err)
	}
	var names []string
	for _, m := range list.Models {
		if m.RemoteHost == "" {
			names = append(names, m.Name)
		}
	}
	return names, nil
}
