package rerank

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lode/lode/internal/disk/mapped"
	"github.com/lode/lode/internal/ml/hub"
	"github.com/lode/lode/internal/ml/safetensors"
	"github.com/lode/lode/internal/ml/tokenizer"
	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/rerank/internal/bert"
)

// CrossEncoder is the Model cross-encoder/ms-marco-MiniLM-L6-v2, run in the
// process. Its weights, 91 MB, download at first use. The zero value is ready.
type CrossEncoder struct {
	// Insist downloads even if a recent attempt failed.
	Insist   bool
	Progress func(what string, done, total int64)

	mu         sync.Mutex
	vocabulary *tokenizer.Vocabulary
	network    *bert.Network
}

const (
	maxPairTokens  = 256
	maxQueryTokens = 64
	// The ids of the marks that open a pair and end each half.
	openingID, separatorID = 101, 102
)

// Score implements Model.
func (c *CrossEncoder) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	asked := c.vocabulary.Text([]int32{openingID}, query)
	asked = append(asked[:min(len(asked), maxQueryTokens)], separatorID)
	scores := make([]float64, len(passages))
	err := parallel.Each(ctx, len(passages), func(_ context.Context, i int) error {
		ids := c.vocabulary.Text(slices.Clone(asked), passages[i])
		ids = append(ids[:min(len(ids), maxPairTokens-1)], separatorID)
		scores[i] = float64(c.network.Score(ids, len(asked)))
		return nil
	})
	return scores, err
}

func (c *CrossEncoder) load(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.network != nil {
		return nil
	}
	model := hub.Model{Name: "cross-encoder/ms-marco-MiniLM-L6-v2", Insist: c.Insist, Progress: c.Progress, Files: []hub.File{
		{Name: "tokenizer.json", SHA256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"},
		{Name: "model.safetensors", SHA256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"},
	}}
	return model.Ensure(ctx, c.read, func(string) error { return nil })
}

// read maps the weights for the life of the process.
func (c *CrossEncoder) read(dir string) error {
	description, err := os.ReadFile(filepath.Join(dir, "tokenizer.json"))
	if err != nil {
		return err
	}
	if c.vocabulary, err = tokenizer.FromJSON(description); err != nil {
		return err
	}
	data, err := mapped.Open(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		return err
	}
	weights, err := safetensors.Parse(data)
	if err == nil {
		c.network, err = bert.New(weights)
	}
	if err != nil {
		data.Close()
	}
	return err
}
