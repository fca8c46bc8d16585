package rerank

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/retry"
	"github.com/lode/lode/internal/text/textsize"
)

// Server is a Model behind a /v1/rerank route, as llama.cpp, vLLM, Jina and Voyage offer.
type Server struct {
	address    *url.URL
	model, key string
}

// NewServer takes the server's address, with or without /v1/rerank. model and key may be empty.
func NewServer(address, model, key string) (*Server, error) {
	u, ok := httpurl.Parse(address)
	if !ok {
		return nil, fmt.Errorf("%q is not an http or https address", address)
	}
	u.Path = strings.TrimRight(u.Path, "/")
	switch {
	case u.Path == "":
		u.Path = "/v1/rerank"
	case !strings.HasSuffix(u.Path, "/rerank"):
		u.Path += "/rerank"
	}
	return &Server{u, model, key}, nil
}

var errRefused = errors.New("refused the request")

// Score implements Model. Servers fail on a pair that is longer than their
// batch, each in its own words, so a refusal is answered with shorter passages.
func (s *Server) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for size := maxPassageBytes; ; size /= 2 {
		shortened := make([]string, len(passages))
		for i, p := range passages {
			shortened[i] = textsize.Head(p, size)
		}
		scores, err := s.ask(ctx, query, shortened)
		if err == nil {
			return scores, nil
		}
		if !errors.Is(err, errRefused) || size < maxPassageBytes/4 {
			return nil, fmt.Errorf("the reranker at %s: %w", s.address.Host, err)
		}
	}
}

func (s *Server) ask(ctx context.Context, query string, passages []string) ([]float64, error) {
	body, _ := json.Marshal(struct {
		Model     string   `json:"model,omitempty"`
		Query     string   `json:"query"`
		Documents []string `json:"documents"`
	}{s.model, query, passages}) // all are scored without a limit, which Voyage calls top_k and the others top_n
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	response, err := retry.Brief.Client(nil).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 4<<20))
	switch complaint := response.Status + ": " + textsize.Head(strings.Join(strings.Fields(string(answer)), " "), 200); {
	case err != nil:
		return nil, err
	case response.StatusCode == 400 || response.StatusCode == 413 || response.StatusCode == 500:
		return nil, fmt.Errorf("%w (%s)", errRefused, complaint)
	case response.StatusCode != http.StatusOK:
		return nil, errors.New(complaint)
	}
	return parseScores(answer, len(passages))
}

func parseScores(answer []byte, count int) ([]float64, error) {
	type result struct {
		Index int      `json:"index"`
		Score *float64 `json:"relevance_score"`
	}
	var parsed struct {
		Results []result `json:"results"`
		Data    []result `json:"data"` // Voyage's name for them
	}
	if err := json.Unmarshal(answer, &parsed); err != nil {
		return nil, fmt.Errorf("its answer is not a list of scores: %w", err)
	}
	scores, scored := make([]float64, count), map[int]bool{}
	for _, r := range append(parsed.Results, parsed.Data...) {
		if r.Index >= 0 && r.Index < count && r.Score != nil {
			scores[r.Index], scored[r.Index] = *r.Score, true
		}
	}
	if len(scored) != count {
		return nil, fmt.Errorf("it scored %d of %d passages", len(scored), count)
	}
	return scores, nil
}
