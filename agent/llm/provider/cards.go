package provider

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// card is what a server says of one model. Zero and nil are what it does not say.
type card struct {
	Name            string     `json:"name"` // empty if it holds for every model of the server
	Window          int        `json:"window,omitempty"`
	MaxOutput       int        `json:"max_output,omitempty"`
	Price           *llm.Price `json:"price,omitempty"`
	Chats           *bool      `json:"chats,omitempty"` // it takes a conversation with tools
	Vision          *bool      `json:"vision,omitempty"`
	Thinks          *bool      `json:"thinks,omitempty"`
	Adaptive        *bool      `json:"adaptive,omitempty"`
	CanStopThinking *bool      `json:"can_stop_thinking,omitempty"`
	Levels          []string   `json:"levels,omitempty"`
	RunsWeights     bool       `json:"runs_weights,omitempty"` // the server is no proxy
}

// A spelling lists the paths at which servers give one fact. The first that is there counts.
// In a question, "path=a|b" asks whether the value there is, or holds, a or b, and "!" before it asks the opposite.
type spelling []string

var (
	nameSpelling   = spelling{"id", "key", "model_group", "name"}
	windowSpelling = spelling{
		"max_input_tokens",                         // Anthropic, LiteLLM
		"top_provider.context_length",              // OpenRouter
		"context_length",                           // OpenRouter, and many gateways
		"context_window",                           // Groq
		"inputTokenLimit",                          // Gemini
		"max_model_len",                            // vLLM
		"meta.n_ctx",                               // llama.cpp
		"default_generation_settings.n_ctx",        // llama.cpp's /props
		"loaded_instances.0.config.context_length", // LM Studio
		"loaded_instances.#",                       // 0: LM Studio will load it with less than the next
		"max_context_length",                       // Mistral
	}
	outputSpelling = spelling{"max_output_tokens", "max_completion_tokens", "top_provider.max_completion_tokens", "outputTokenLimit", "max_tokens"}
	chatsSpelling  = spelling{
		"supported_parameters=tools", "supportedGenerationMethods=generateContent", "capabilities.function_calling",
		"chat_template_caps.supports_tools", "mode=chat|responses", "!type=embedding",
	}
	visionSpelling = spelling{
		"capabilities.image_input.supported", "architecture.input_modalities=image", "capabilities.vision",
		"modalities.vision", "supports_vision",
	}
	thinksSpelling = spelling{
		"capabilities.thinking.supported", "supported_parameters=reasoning|reasoning_effort", "thinking", "capabilities.reasoning",
	}
	adaptiveSpelling    = spelling{"capabilities.thinking.types.adaptive.supported"}
	canStopSpelling     = spelling{"capabilities.thinking.types.disabled.supported", "reasoning.mandatory=false"}
	levelsSpelling      = spelling{"reasoning.supported_efforts", "supported_reasoning_efforts", "reasoning_efforts"}
	runsWeightsSpelling = spelling{"default_generation_settings", "loaded_instances", `[owned_by].#(=="vllm")`, `[owned_by].#(=="llamacpp")`}

	// Prices are in dollars for one token.
	inputPriceSpelling  = spelling{"pricing.prompt", "input_cost_per_token"}
	outputPriceSpelling = spelling{"pricing.completion", "output_cost_per_token"}
	readPriceSpelling   = spelling{"pricing.input_cache_read"}
	writePriceSpelling  = spelling{"pricing.input_cache_write"}
)

func (s spelling) in(entry gjson.Result) gjson.Result {
	for _, path := range s {
		if value := entry.Get(path); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func (s spelling) tokens(entry gjson.Result) int {
	if n := s.in(entry).Float(); n > 0 && n <= maxWindow {
		return int(n)
	}
	return 0
}

func (s spelling) answer(entry gjson.Result) *bool {
	for _, question := range s {
		path, words, compares := strings.Cut(question, "=")
		path, opposite := strings.CutPrefix(path, "!")
		switch value := entry.Get(path); {
		case compares && len(value.Array()) > 0: // an empty list says nothing
			wanted := func(v gjson.Result) bool { return slices.Contains(strings.Split(words, "|"), v.String()) }
			return new(slices.ContainsFunc(value.Array(), wanted) != opposite)
		case value.IsBool():
			return new(value.Bool())
		}
	}
	return nil
}

// price is for a million tokens. OpenRouter gives -1 for one that varies.
func (s spelling) price(entry gjson.Result) *float64 {
	dollars, err := strconv.ParseFloat(s.in(entry).String(), 64)
	if err != nil || !(dollars >= 0 && dollars < 1) {
		return nil
	}
	return new(math.Round(dollars*1e12) / 1e6)
}

func readCard(entry gjson.Result) card {
	c := card{
		Name:   strings.TrimPrefix(nameSpelling.in(entry).Str, "models/"), // as Gemini has them
		Window: windowSpelling.tokens(entry), MaxOutput: outputSpelling.tokens(entry),
		Chats: chatsSpelling.answer(entry), Vision: visionSpelling.answer(entry), Thinks: thinksSpelling.answer(entry),
		Adaptive: adaptiveSpelling.answer(entry), CanStopThinking: canStopSpelling.answer(entry),
		RunsWeights: runsWeightsSpelling.in(entry).Exists(),
	}
	listed := levelsSpelling.in(entry).Array()
	for _, level := range append([]string{"none"}, config.ThinkingLevels[1:]...) {
		if slices.ContainsFunc(listed, func(v gjson.Result) bool { return v.Str == level }) || entry.Get("capabilities.effort."+level+".supported").Bool() {
			c.Levels = append(c.Levels, level)
		}
	}
	input, output := inputPriceSpelling.price(entry), outputPriceSpelling.price(entry)
	// LiteLLM gives 0 for a price that it does not know.
	if input != nil && output != nil && (*input+*output > 0 || entry.Get("pricing").Exists()) {
		c.Price = &llm.Price{
			Input: *input, Output: *output, CacheRead: *cmp.Or(readPriceSpelling.price(entry), input),
			CacheWrite: max(*input, *cmp.Or(writePriceSpelling.price(entry), new(*input*cacheWriteFactor))),
		}
	}
	return c
}

// or fills in what c does not say.
func (c card) or(other card) card {
	c.Name = cmp.Or(c.Name, other.Name)
	c.Window, c.MaxOutput, c.Price = cmp.Or(c.Window, other.Window), cmp.Or(c.MaxOutput, other.MaxOutput), cmp.Or(c.Price, other.Price)
	c.Chats, c.Vision, c.Thinks = cmp.Or(c.Chats, other.Chats), cmp.Or(c.Vision, other.Vision), cmp.Or(c.Thinks, other.Thinks)
	c.Adaptive, c.CanStopThinking = cmp.Or(c.Adaptive, other.Adaptive), cmp.Or(c.CanStopThinking, other.CanStopThinking)
	c.RunsWeights = c.RunsWeights || other.RunsWeights
	if c.Levels == nil {
		c.Levels = other.Levels
	}
	return c
}

func (c card) lacksTools() bool { return c.Chats != nil && !*c.Chats }

// chats reports whether the model may be of use.
func (c card) chats() bool {
	return c.Name != "" && !c.lacksTools() && (c.Window == 0 || c.Window >= minWindow)
}

// cards are a server's models, in its order.
type cards []card

// with adds what an answer says: a list of models, or llama.cpp's description of itself.
func (list cards) with(answer []byte) cards {
	whole := gjson.ParseBytes(answer)
	entries := spelling{"data", "models", "@this"}.in(whole)
	at := map[string]int{}
	for i, c := range list {
		at[c.Name] = i
	}
	for _, entry := range entries.Array() {
		c := readCard(entry)
		if !entries.IsArray() {
			c.Name = ""
		}
		if i, ok := at[c.Name]; ok {
			list[i] = list[i].or(c)
		} else if c.Name != "" || c.RunsWeights {
			at[c.Name], list = len(list), append(list, c)
		}
	}
	return list
}

// find gives all that the server says of a model.
func (list cards) find(name string) (found card) {
	for _, matches := range []func(c card) bool{
		func(c card) bool { return c.Name == name },
		func(c card) bool { return isSnapshot(c.Name, name) },
		func(c card) bool { return c.Name == "" },
	} {
		if i := slices.IndexFunc(list, matches); i >= 0 {
			found = found.or(list[i])
		}
	}
	return found
}

func (list cards) names() (names []string) {
	for _, c := range list {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// usual is the first model that is loaded, as its window shows, or else the first. It is empty if there is none.
func (list cards) usual() (name string) {
	for _, c := range list {
		if c.chats() && c.Window > 0 {
			return c.Name
		} else if c.chats() {
			name = cmp.Or(name, c.Name)
		}
	}
	return name
}
