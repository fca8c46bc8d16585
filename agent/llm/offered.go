package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("User-Agent", "lode")
	endpoint := shown(x.base, x.key)
	response, err := x.client().Do(request)
	if err != nil {
		return nil, unreachable(endpoint, err)
	}
	defer response.Body.Close()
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
