package provider

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// thinking is the model's own level that is nearest to the one asked for. It is
// empty if the model cannot think, since asking it to is an error.
func (f facts) thinking(asked string) llm.Thinking {
	levels := f.levels
	switch {
	case asked == "" || f.known && !f.thinks:
		return ""
	case asked == "off" && (levels == nil || slices.Contains(levels, "none")):
		return llm.NoThinking
	case levels == nil:
		levels = []string{"low", "medium", "high"}
	}
	distance := func(level string) int {
		d := slices.Index(config.ThinkingLevels, level) - slices.Index(config.ThinkingLevels, asked)
		if !slices.Contains(config.ThinkingLevels, level) {
			return len(config.ThinkingLevels)
		}
		return max(d, -d)
	}
	return llm.Thinking(slices.MinFunc(levels, func(a, b string) int { return distance(a) - distance(b) }))
}

// thinkingIfAllowed turns thinking off for good once a model has refused it
// beside tools, as OpenAI's newer ones do on chat completions.
type thinkingIfAllowed struct {
	model   llm.OpenAI
	refused atomic.Bool
}

func (t *thinkingIfAllowed) Chat(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if !t.refused.Load() {
		reply, err := t.model.Chat(ctx, req, stream)
		if !errors.Is(err, llm.ErrThinkingWithTools) {
			return reply, err
		}
		t.refused.Store(true)
		stream(llm.Delta{Notice: t.model.Name + " takes tools only with thinking off; going on without it"})
	}
	model := t.model
	model.Thinking = llm.NoThinking
	return model.Chat(ctx, req, stream)
}

// ThinkingLevels are those that the user may ask for, least first.
func ThinkingLevels() []string { return slices.Clone(config.ThinkingLevels) }
