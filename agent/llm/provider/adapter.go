package provider

import (
	"cmp"
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/httpurl"
)

// A local server is silent while it loads the model and reads the prompt, perhaps on a CPU.
const hostedStall, localStall = 5 * time.Minute, 20 * time.Minute

// adapter speaks to one model, in the form that lode expects it to take.
func (o Options) adapter(e endpoint, name string, f facts, window int) llm.Model {
	stall := hostedStall
	if e.local || e.format == ollamaFormat || httpurl.IsLoopback(e.base) {
		stall = localStall
	}
	stall = cmp.Or(o.StallTimeout, stall)
	route, base := e.route(name)
	maxOutput := e.models[name].MaxOutput

	n := &negotiator{name: name}
	n.levels = func(format string) []llm.Thinking { return e.levelsToTry(name, format, f, o.Thinking) }
	n.agreed.Store(&form{format: route.format, orChat: route.orChat, levels: n.levels(route.format), effort: takesEffort(name, f)})
	n.model = func(form form) llm.Model {
		thinking := form.levels[0]
		switch form.format {
		case ollamaFormat:
			return llm.Ollama{BaseURL: base, Key: e.key, Name: name, Window: window, Thinking: thinking, Stall: stall}
		case anthropicFormat:
			return llm.Anthropic{
				BaseURL: base, Key: e.key, Name: name, Dialect: e.dialect, Thinking: thinking, Adaptive: form.effort, Stall: stall,
				MaxOutput: cmp.Or(maxOutput, min(f.maxOutput, f.window/8, 32000)), // it is required, and must fit beside the longest request
			}
		case responsesFormat:
			return llm.Responses{
				BaseURL: base, Key: e.key, Name: name, Dialect: e.dialect, Thinking: thinking, MaxOutput: maxOutput, Stall: stall,
				NoSummary: form.noSummary, NoCarry: form.noCarry,
			}
		}
		return llm.OpenAI{BaseURL: base, Key: e.key, Name: name, Dialect: e.dialect, Thinking: thinking, MaxOutput: maxOutput, Stall: stall}
	}
	return n
}
