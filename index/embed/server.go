package embed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"

	"github.com/lode/lode/internal/httpurl"
	"github.com/lode/lode/internal/retry"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	maxInputBytes = 4000
	// These are beside the waits that a busy server asks for.
	probeTimeout = 30 * time.Second // long enough for a server to load the model
	batchTimeout = 3 * time.Minute
)

// errRefused marks an answer that a shorter input might not get.
var errRefused = errors.New("the server refused the input")

// server embeds through a model server.
type server struct {
	id                     string
	dimensions             int
	queryPrefix, docPrefix string
	hide                   func(text string) string // may be nil
	notify                 func(string)             // may be nil
	send                   func(ctx context.Context, client *http.Client, inputs []string) ([][]float32, error)
}

// prefixes are what each family of models was trained to see before its input.
var prefixes = []struct{ family, query, document string }{
	{"nomic-embed-text", "search_query: ", "search_document: "},
	{"embeddinggemma", "task: code retrieval | query: ", "title: none | text: "},
	{"qwen3-embedding", "Instruct: Find the code that the query is about\nQuery: ", ""},
	{"mxbai-embed", "Represent this sentence for searching relevant passages: ", ""},
	{"snowflake-arctic-embed2", "query: ", ""},
	{"snowflake-arctic-embed", "Represent this sentence for searching relevant passages: ", ""},
	{"e5-", "query: ", "passage: "},
}

// connect learns the model's dimensions, and so that it works.
func (s *server) connect(ctx context.Context, model string, opts Options) (Embedder, error) {
	for _, p := range prefixes {
		if strings.Contains(strings.ToLower(model), p.family) {
			s.queryPrefix, s.docPrefix = p.query, p.document
			break
		}
	}
	s.hide, s.notify = opts.Hide, opts.Notify
	patience := retry.Brief
	if opts.Insist {
		patience = retry.Long
	}
	vector, err := s.query(ctx, patience, "probe")
	if err != nil {
		return nil, err
	}
	s.dimensions = len(vector)
	s.id = fmt.Sprintf("%s/%d", s.id, s.dimensions)
	return s, nil
}

func (s *server) ID() string      { return s.id }
func (s *server) Dimensions() int { return s.dimensions }
func (s *server) Costly() bool    { return true }

func (s *server) Query(ctx context.Context, text string) ([]float32, error) {
	return s.query(ctx, retry.Brief, text)
}

func (s *server) query(ctx context.Context, patience retry.Patience, text string) ([]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout+time.Duration(patience))
	defer cancel()
	vectors, err := s.embed(ctx, patience.Client(s.notify), []string{s.input(s.queryPrefix + text)})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (s *server) Documents(ctx context.Context, docs []Document) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout+time.Duration(retry.Long))
	defer cancel()
	inputs := make([]string, len(docs))
	for i, doc := range docs {
		inputs[i] = s.input(s.docPrefix + doc.Path + " " + doc.Symbol + "\n" + doc.Text)
	}
	return s.embed(ctx, retry.Long.Client(s.notify), inputs)
}

func (s *server) input(text string) string {
	if s.hide != nil {
		text = s.hide(text)
	}
	return textsize.Head(text, maxInputBytes)
}

// embed halves a batch that is refused, and then the one input at fault:
// servers do not agree on how to say that something is too long.
func (s *server) embed(ctx context.Context, client *http.Client, inputs []string) ([][]float32, error) {
	const shortest = 100
	vectors, err := s.send(ctx, client, inputs)
	switch refused := errors.Is(err, errRefused); {
	case refused && len(inputs) > 1:
		first, err := s.embed(ctx, client, inputs[:len(inputs)/2])
		if err != nil {
			return nil, err
		}
		second, err := s.embed(ctx, client, inputs[len(inputs)/2:])
		return append(first, second...), err
	case refused && len(inputs[0]) > shortest:
		return s.embed(ctx, client, []string{textsize.Head(inputs[0], len(inputs[0])/2)})
	case err != nil:
		return nil, err
	case len(vectors) != len(inputs):
		return nil, fmt.Errorf("%s gave %d vectors for %d inputs", s.id, len(vectors), len(inputs))
	}
	for _, v := range vectors {
		if len(v) == 0 || s.dimensions != 0 && len(v) != s.dimensions {
			return nil, fmt.Errorf("%s gave a vector of %d dimensions", s.id, len(v))
		}
		normalize(v)
	}
	return vectors, nil
}

// statusError sorts a server's complaint by what can be done about it.
func statusError(who string, status int, message string) error {
	switch status {
	case 404:
		return fmt.Errorf("%w: %s answered 404: %s", ErrUnknown, who, message)
	case 400, 413, 422, 500:
		return fmt.Errorf("%w: %s answered %d: %s", errRefused, who, status, message)
	}
	return fmt.Errorf("%s answered %d: %s", who, status, message)
}

func openOllama(ctx context.Context, model string, opts Options) (Embedder, error) {
	base := envconfig.Host()
	if opts.URL != "" {
		var err error
		if base, err = parseAddress(opts.URL); err != nil {
			return nil, err
		}
	}
	who := "Ollama at " + base.Host

	listing, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	installed, err := api.NewClient(base, http.DefaultClient).List(listing)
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
	s.send = func(ctx context.Context, client *http.Client, inputs []string) ([][]float32, error) {
		response, err := api.NewClient(base, client).Embed(ctx, &api.EmbedRequest{Model: model, Input: inputs})
		if status, ok := errors.AsType[api.StatusError](err); ok {
			return nil, statusError(who, status.StatusCode, status.ErrorMessage)
		} else if err != nil {
			return nil, fmt.Errorf("cannot reach %s: %w", who, err)
		}
		return response.Embeddings, nil
	}
	return s.connect(ctx, model, opts)
}

func parseAddress(address string) (*url.URL, error) {
	u, ok := httpurl.Parse(strings.TrimRight(address, "/"))
	if !ok {
		return nil, fmt.Errorf("%w: %q is not an http or https address", ErrUnknown, address)
	}
	return u, nil
}

const openAIAddress = "https://api.openai.com/v1"

func openOpenAI(ctx context.Context, model string, opts Options) (Embedder, error) {
	// OpenAI's key goes to OpenAI alone.
	key := os.Getenv("LODE_EMBEDDER_KEY")
	address := cmp.Or(opts.URL, openAIAddress)
	if address == openAIAddress {
		key = cmp.Or(key, os.Getenv("OPENAI_API_KEY"))
		if key == "" {
			return nil, fmt.Errorf("%w: openai:%s needs OPENAI_API_KEY, or --embedder-url for another server", ErrUnknown, model)
		}
	}
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	s := server{id: "openai:" + model + "@" + base.Host + base.Path}
	s.send = func(ctx context.Context, client *http.Client, inputs []string) ([][]float32, error) {
		body, _ := json.Marshal(map[string]any{"model": model, "input": inputs, "encoding_format": "float"})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("embeddings").String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		if key != "" {
			request.Header.Set("Authorization", "Bearer "+key)
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, fmt.Errorf("cannot reach %s: %w", base.Host, err)
		}
		defer response.Body.Close()
		return readEmbeddings(base.Host, response)
	}
	return s.connect(ctx, model, opts)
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
