package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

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

// Abilities asks a llama.cpp server for the window that it was started with,
// and whether it takes images. Any other server gives the zero value.
func (m OpenAI) Abilities(ctx context.Context) Abilities {
	address := *m.BaseURL
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/v1")+"/props", ""
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return Abilities{}
	}
	response, err := (&exchange{base: m.BaseURL, key: m.Key}).client().Do(request)
	if err != nil {
		return Abilities{}
	}
	defer response.Body.Close()
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxResponse)).Decode(&props) != nil {
		return Abilities{}
	}
	return Abilities{Window: props.Settings.Window, Vision: props.Modalities.Vision}
}

// Models names the models that the server offers. It costs no tokens.
func (m OpenAI) Models(ctx context.Context) ([]string, error) {
	return (&exchange{base: m.BaseURL, key: m.Key}).models(ctx, m.BaseURL.JoinPath("models"), http.Header{})
}

// Models names the models that the server offers. It costs no tokens.
func (m Anthropic) Models(ctx context.Context) ([]string, error) {
	address := *m.BaseURL
	address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/v1")+"/v1/models", ""
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&limit=1000", "&")
	wire := &exchange{base: m.BaseURL, key: m.Key, keyHeader: "X-Api-Key"}
	return wire.models(ctx, &address, http.Header{"Anthropic-Version": {"2023-06-01"}})
}

func (x *exchange) models(ctx context.Context, address *url.URL, header http.Header) ([]string, error) {
	response, err := x.send(ctx, http.MethodGet, address, header, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	endpoint := displayAddress(x.base, x.key)
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpoint, errIncomplete)
	}
	var list struct {
		Data  []struct{ ID string }
		Error *wireError
	}
	switch err := json.Unmarshal(body, &list); {
	case list.Error != nil:
		return nil, x.explain(list.Error.from(endpoint, response.StatusCode))
	case err != nil || response.StatusCode != http.StatusOK:
		return nil, x.explain(&Error{Endpoint: endpoint, Status: response.StatusCode, Message: excerpt(string(body))})
	}
	var names []string
	for _, model := range list.Data {
		names = append(names, strings.TrimPrefix(model.ID, "models/")) // as Gemini has them
	}
	return names, nil
}
