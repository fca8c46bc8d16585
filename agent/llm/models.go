package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
)

// Abilities is what Ollama says of a model.
type Abilities struct {
	Tools, Thinking, Vision bool
	Remote                  bool // the server passes requests on to another host
	Window                  int  // the length it was trained for, or 0 if unknown
	Configured              int  // the num_ctx of its Modelfile, or 0
}

// Abilities asks the server about the model.
func (m Ollama) Abilities(ctx context.Context) (Abilities, error) {
	shown, err := api.NewClient(m.BaseURL, m.exchange().client()).Show(ctx, &api.ShowRequest{Model: m.Name})
	if err != nil {
		return Abilities{}, m.failure(err)
	}
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	window, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	configured := 0
	for line := range strings.Lines(shown.Parameters) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "num_ctx" {
			size, _ := strconv.ParseFloat(words[1], 64) // a large one has an exponent
			configured = int(size)
		}
	}
	return Abilities{
		// Old servers list no capabilities at all.
		Tools:    len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, model.CapabilityTools),
		Thinking: slices.Contains(shown.Capabilities, model.CapabilityThinking),
		Vision:   slices.Contains(shown.Capabilities, model.CapabilityVision),
		Remote:   shown.RemoteHost != "",
		Window:   int(window), Configured: configured,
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

// Loaded is the window with which the server holds the model in memory now, or 0.
func (m Ollama) Loaded(ctx context.Context) int {
	running, err := api.NewClient(m.BaseURL, m.exchange().client()).ListRunning(ctx)
	if err != nil {
		return 0
	}
	for _, loaded := range running.Models {
		if model.ParseName(loaded.Name).EqualFold(model.ParseName(m.Name)) {
			return loaded.ContextLength
		}
	}
	return 0
}

// maxList bounds a list of models.
const maxList = 16 << 20

// Lookup is a question to a server that costs no tokens, such as for its list of models.
type Lookup struct {
	BaseURL   *url.URL
	Address   *url.URL // on the host of BaseURL
	Key       string
	KeyHeader string // if not Authorization
	Header    http.Header
}

// JSON asks, and gives the answer if it is JSON and no error.
func (l Lookup) JSON(ctx context.Context) ([]byte, error) {
	x, header := &exchange{base: l.BaseURL, key: l.Key, keyHeader: l.KeyHeader}, http.Header{}
	maps.Copy(header, l.Header)
	response, err := x.send(ctx, http.MethodGet, l.Address, header, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	endpoint := displayAddress(x.base, x.key)
	body, err := io.ReadAll(io.LimitReader(response.Body, maxList))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpoint, errIncomplete)
	}
	var answer struct{ Error *wireError }
	_ = json.Unmarshal(body, &answer) // a list may be a bare array
	switch {
	case answer.Error != nil:
		return nil, x.explain(answer.Error.from(endpoint, response.StatusCode))
	case response.StatusCode != http.StatusOK || !json.Valid(body):
		return nil, x.explain(&Error{Endpoint: endpoint, Status: response.StatusCode, Message: excerpt(string(body))})
	}
	return body, nil
}
