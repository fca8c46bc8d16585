// Package embed turns text into vectors: in the process with a table of token
// vectors, or through a model server.
//
// Its names may change in any release.
package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
)

// Embedder gives vectors of unit length, or of zeros for a text without words.
// It is safe for concurrent use.
type Embedder interface {
	// ID differs between any two embedders whose vectors must not be mixed.
	ID() string
	// Dimensions is the length of each vector.
	Dimensions() int
	// Costly reports that vectors are worth caching, and too slow to wait for.
	Costly() bool
	// Documents embeds what is searched.
	Documents(ctx context.Context, docs []Document) ([][]float32, error)
	// Query embeds what is asked.
	Query(ctx context.Context, text string) ([]float32, error)
}

// Document is a piece of a file.
type Document struct {
	Path, Symbol, Text string
}

// Options adjust Open.
type Options struct {
	// URL is the address of a model server, in place of its usual one.
	URL string
	// Hide, if set, takes the secrets out of what is sent to a model server.
	Hide func(text string) string
	// Insist downloads weights even if a recent attempt failed, and waits long for a busy server.
	Insist bool
	// ReadOnly fails where weights would have to be downloaded or converted.
	ReadOnly bool
	// Notify, if set, is told of each wait for a busy server.
	Notify func(string)
	// Progress, if set, follows a download. total is -1 if it is unknown.
	Progress func(what string, done, total int64)
}

// ErrUnknown is wrapped by errors that trying again will not cure, since the
// name given to Open is not that of an embedder.
var ErrUnknown = errors.New("unknown embedder")

// Default names the embedder that needs no server.
const Default = "default"

// Open returns the embedder called name: Default, ollama:MODEL, openai:MODEL,
// or a Model2Vec model's folder or owner/name on Hugging Face.
func Open(ctx context.Context, name string, opts Options) (Embedder, error) {
	if name == Default || name == "" {
		return openDefault(ctx, opts)
	}
	switch provider, model, _ := strings.Cut(name, ":"); {
	case provider == "ollama" && model != "":
		return openOllama(ctx, model, opts)
	case provider == "openai" && model != "":
		return openOpenAI(ctx, model, opts)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return openModel2VecFolder(ctx, name, opts)
	}
	if isHubName(name) {
		return openModel2VecHub(ctx, name, opts)
	}
	return nil, fmt.Errorf("%w %q: use default, none, ollama:MODEL, openai:MODEL, or a Model2Vec model's folder or owner/name", ErrUnknown, name)
}

func isHubName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	owner, model, _ := strings.Cut(name, "/")
	return owner != "" && model != "" && owner[0] != '.' && model[0] != '.' && strings.Trim(owner+model, allowed) == ""
}

func normalize(v []float32) []float32 {
	var squares float32
	for _, x := range v {
		squares += x * x
	}
	if squares > 0 {
		scale := float32(1 / math.Sqrt(float64(squares)))
		for i := range v {
			v[i] *= scale
		}
	}
	return v
}
