package embed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

const openAIAddress = "https://api.openai.com/v1"

func openOpenAI(ctx context.Context, model, address string) (Embedder, error) {
	// OpenAI's key goes to OpenAI alone.
	key := os.Getenv("LODE_EMBEDDER_KEY")
	if address = cmp.Or(address, openAIAddress); address == openAIAddress {
		if key = cmp.Or(key, os.Getenv("OPENAI_API_KEY")); key == "" {
			return nil, fmt.Errorf("%w: openai:%s needs OPENAI_API_KEY, or --embedder-url for another server", ErrUnknown, model)
		}
	}
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	s := server{id: "openai:" + model + "@" + base.Host + base.Path}
	s.send = func(ctx context.Context, inputs []string) ([][]float32, error) {
		body, _ := json.Marshal(map[string]any{"model": model, "input": inputs, "encoding_format": "float"})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("embeddings").String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		if key != "" {
			request.Header.Set("Authorization", "Bearer "+key)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, fmt.Errorf("cannot reach %s: %w", base.Host, err)
		}
		defer response.Body.Close()
		return readEmbeddings(base.Host, response)
	}
	return s.connect(ctx, model)
}

func readEmbeddings(who string, response *http.Response) ([][]float32, error) {
	if response.StatusCode != http.StatusOK {
		message, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return nil, statusError(who, response.StatusCode, string(bytes.Join(bytes.Fields(message), []byte(" "))))
	}
	var answer struct {
		Data []struct {
			Index     *int      `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(&answer); err != nil {
		return nil, fmt.Errorf("%s did not answer with embeddings: %w", who, err)
	}
	vectors := make([][]float32, len(answer.Data))
	for i, item := range answer.Data {
		if item.Index != nil && *item.Index >= 0 && *item.Index < len(vectors) {
			i = *item.Index
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
