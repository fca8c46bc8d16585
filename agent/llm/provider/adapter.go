package provider

import (
	"cmp"
	"slices"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/httpurl"
)

// A local server is silent while it loads the model and reads the prompt, perhaps on a CPU.
const hostedStall, localStall = 5 * time.Minute, 20 * time.Minute

func (o Options) adapter(e endpoint, name string, f facts, window int) llm.Model {
	stall := hostedStall
	if e.format == ollamaFormat || httpurl.IsLoopback(e.base) {
		stall = localStall
	}
	stall = cmp.Or(o.StallTimeout, stall)
	thinking, maxOutput := f.thinking(o.Thinking), e.models[name].MaxOutput
	// These formats can turn thinking off, whatever levels a model lists.
	hasSwitch := e.format == anthropicFormat || e.dialect == llm.DeepSeek || e.dialect == llm.ZAI || e.dialect == llm.OpenRouter
	if o.Thinking == "off" && thinking != "" && hasSwitch {
		thinking = llm.NoThinking
	}
	switch e.format {
	case ollamaFormat:
		return llm.Ollama{BaseURL: e.base, Key: e.key, Name: name, Window: window, Thinking: thinking, Stall: stall}
	case anthropicFormat:
		// The limit is required, and must fit beside the longest request. The models
		// that take only a budget are the old ones, which lack the highest level.
		return llm.Anthropic{
			BaseURL: e.base, Key: e.key, Name: name, Thinking: thinking, Stall: stall,
			MaxOutput: cmp.Or(maxOutput, min(f.maxOutput, f.window/8, 32000)),
			Adaptive:  slices.Contains(f.levels, "max") || e.catalog == "anthropic" && f.maxOutput == 0,
		}
	}
	return &thinkingIfAllowed{model: llm.OpenAI{
		BaseURL: e.base, Key: e.key, Name: name, Dialect: e.dialect, Thinking: thinking, MaxOutput: maxOutput, Stall: stall,
	}}
}
