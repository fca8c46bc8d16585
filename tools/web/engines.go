package web

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// engine is how one search service is asked.
type engine struct {
	name     string
	address  string // empty if the user gives it
	maxQuery int    // in characters
	request  func(ctx context.Context, address *url.URL, key, query string) (*http.Request, error)
}

var engines = []engine{
	{"searxng", "", 400, askSearXNG},
	{"brave", "https://api.search.brave.com/res/v1/web/search", 400, askBrave},
	{"deepseek", "https://api.deepseek.com/v1/tools/search", 128, askDeepSeek},
	{"zai", "https://api.z.ai/api/paas/v4/web_search", 400, askZAI},
}

func askSearXNG(ctx context.Context, address *url.URL, _, query string) (*http.Request, error) {
	if !strings.HasSuffix(strings.TrimSuffix(address.Path, "/"), "/search") {
		address = address.JoinPath("search")
	}
	return get(ctx, *address, "q", query, "format", "json")
}

func askBrave(ctx context.Context, address *url.URL, key, query string) (*http.Request, error) {
	request, err := get(ctx, *address, "q", query, "count", strconv.Itoa(maxResults))
	if err == nil {
		request.Header.Set("X-Subscription-Token", key)
	}
	return request, err
}

func askDeepSeek(ctx context.Context, address *url.URL, key, query string) (*http.Request, error) {
	return post(ctx, address, key, map[string]any{"query": query, "count": maxResults})
}

func askZAI(ctx context.Context, address *url.URL, key, query string) (*http.Request, error) {
	return post(ctx, address, key, map[string]any{"search_engine": "search-prime", "search_query": query, "count": maxResults})
}

func get(ctx context.Context, address url.URL, pairs ...string) (*http.Request, error) {
	values := address.Query()
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	address.RawQuery = values.Encode()
	return http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
}

func post(ctx context.Context, address *url.URL, key string, fields map[string]any) (*http.Request, error) {
	body, _ := json.Marshal(fields) // strings and numbers
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return request, err
}

// answer has the fields of every engine, which do not clash.
type answer struct {
	Results      []hit                   // SearXNG, DeepSeek
	Web          struct{ Results []hit } // Brave
	SearchResult []hit                   `json:"search_result"` // Z.AI

	Unresponsive []json.RawMessage `json:"unresponsive_engines"` // SearXNG
	Error        json.RawMessage
}

type hit struct {
	Title                         string
	URL, Link                     string
	Snippet, Description, Content string
}
