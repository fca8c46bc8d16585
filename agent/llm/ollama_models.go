package llm

import (
	"context"
	"slices"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
)

// Abilities is what a server says of a model.
type Abilities struct {
	Tools, Thinking, Vision bool
	Remote                  bool // the server passes requests on to another host
	Window                  int  // the length it was trained for, or 0 if unknown
}

// Abilities asks the server about the model.
func (m Ollama) Abilities(ctx context.Context) (Abilities, error) {
	shown, err := api.NewClient(m.BaseURL, m.exchange().client()).Show(ctx, &api.ShowRequest{Model: m.Name})
	if err != nil {
		return Abilities{}, m.failure(err)
	}
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	window, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	return Abilities{
		// Old servers list no capabilities at all.
		Tools:    len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, model.CapabilityTools),
		Thinking: slices.Contains(shown.Capabilities, model.CapabilityThinking),
		Vision:   slices.Contains(shown.Capabilities, model.CapabilityVision),
		Remote:   shown.RemoteHost != "",
		Window:   int(window),
	}, nil
}

// Models names the models that the server runs itself, newest
// first. Those that it would pass on to another host are left out.
func (m Ollama) Models(ctx context.Context) ([]string, error) {
	list, err := api.NewClient(m.BaseURL, m.exchange().client()).List(ctx)
	if err != nil {
		return nil, m.failure(err)
	}
	var names []string
	for _, m := range list.Models {
		if m.RemoteHost == "" {
			names = append(names, m.Name)
		}
	}
	return names, nil
}
