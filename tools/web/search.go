package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

const maxResults = 8

// Service is the search service that the user has chosen.
type Service struct {
	Name    string // searxng, brave, deepseek or zai
	Address string // of a SearXNG. The others have theirs, so that a key goes nowhere else.
	Key     string
}

type searchArguments struct {
	Query string `json:"query"`
}

type searcher struct {
	engine
	at  *url.URL
	key string
}

// Search is the web_search tool.
func Search(service Service) (tools.Tool, error) {
	i := slices.IndexFunc(engines, func(e engine) bool { return e.name == service.Name })
	if i < 0 {
		return tools.Tool{}, fmt.Errorf("unknown search service %q: use searxng, brave, deepseek, zai or off", service.Name)
	}
	at, ok := httpurl.Parse(cmp.Or(engines[i].address, service.Address))
	if !ok {
		return tools.Tool{}, errors.New("searxng needs the http:// or https:// address of a server: set searxng_url")
	}
	return searcher{engines[i], at, service.Key}.tool(), nil
}

func (s searcher) tool() tools.Tool {
	return tools.Define("web_search", "Search the web, for what the project cannot tell you. Cite the addresses you use.", true, s.prepare)
}

func (s searcher) prepare(scope tools.Scope, args searchArguments) (tools.Action, error) {
	query := oneLine(args.Query, len(args.Query))
	if size := utf8.RuneCountInString(query); size == 0 || size > s.maxQuery {
		return tools.Action{}, fmt.Errorf("the query has %d characters: give 1 to %d", size, s.maxQuery)
	}
	return tools.Action{Effect: tools.Reaches, Subject: query, Grant: "searches at " + s.at.Host, Run: func(ctx context.Context) (tools.Output, error) {
		hits, err := s.search(ctx, query)
		if err != nil {
			return tools.Output{}, fmt.Errorf("searching at %s: %s", s.at.Host, defuse.Tags(oneLine(s.hideKey(cause(err).Error()), 400)))
		}
		return tools.Output{Status: tools.OK, Text: s.hideKey(listHits(hits, room(scope.Tokens)))}, nil
	}}, nil
}

// hideKey is for a service that repeats what it was sent.
func (s searcher) hideKey(text string) string {
	if s.key == "" {
		return text
	}
	return strings.ReplaceAll(text, s.key, "[key]")
}

func (s searcher) search(ctx context.Context, query string) ([]hit, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := s.request(ctx, s.at, s.key, query)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "application/json")
	// A redirect would take the key and the query to a host that nobody approved.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	raw, _, err := readBody(response.Body)
	if err != nil {
		return nil, err
	}
	var a answer
	malformed := json.Unmarshal(raw, &a)
	hits := slices.Concat(a.Results, a.Web.Results, a.SearchResult)
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the answer was %d. %s %s", response.StatusCode, s.advice(response.StatusCode), []byte(a.Error))
	case malformed != nil:
		return nil, errors.New("the answer is not the JSON of a search service. Tell the user to check its address")
	case len(hits) == 0 && len(a.Error) > len("null"):
		return nil, fmt.Errorf("it failed: %s", []byte(a.Error))
	case len(hits) == 0 && len(a.Unresponsive) > 0:
		return nil, fmt.Errorf("nothing was found, and %d of the server's engines did not answer", len(a.Unresponsive))
	}
	return hits, nil
}

func (s searcher) advice(status int) string {
	switch {
	case status/100 == 3:
		return "A search follows no redirect: tell the user to check the address."
	case status == http.StatusForbidden && s.name == "searxng":
		return "Tell the user to add json to search.formats in the server's settings.yml."
	case s.key != "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return "The key was refused: tell the user to run `lode login " + s.name + "`."
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired:
		return "A rate limit or a quota is used up: go on without searching for now."
	}
	return "Go on without searching."
}

// listHits gives as many hits as fit, with excerpts that shrink with the room.
func listHits(hits []hit, tokens int) string {
	var seen, entries []string
	excerpt := min(max(tokens/4, 100), 500)
	for _, h := range hits {
		u, err := parseURL(cmp.Or(h.URL, h.Link))
		if err != nil || slices.Contains(seen, u.String()) {
			continue
		}
		seen = append(seen, u.String())
		entry := fmt.Sprintf("%d. %s\n%s\n%s", len(entries)+1, oneLine(stripHighlights(h.Title), 120), u, oneLine(stripHighlights(cmp.Or(h.Snippet, h.Description, h.Content)), excerpt))
		if size := textsize.EstimateTokens(entry + "\n"); size <= tokens || entries == nil {
			entries, tokens = append(entries, strings.TrimSpace(entry)), tokens-size
		}
		if len(seen) == maxResults {
			break
		}
	}
	if entries == nil {
		return "Nothing was found. Try fewer or other words."
	}
	return asData(strings.Join(entries, "\n"))
}

// stripHighlights takes out a service's highlighting, and leaves code such as List<T> alone.
func stripHighlights(text string) string {
	return html.UnescapeString(strings.NewReplacer("<strong>", "", "</strong>", "").Replace(text))
}
