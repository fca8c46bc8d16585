package llm

// Dialect names a provider's departures from a wire format. Empty is none. Journals hold these names.
type Dialect string

// The dialects.
const (
	OpenAIProper Dialect = "openai"
	Azure        Dialect = "azure"
	Bedrock      Dialect = "bedrock"
	Gemini       Dialect = "gemini"
	DeepSeek     Dialect = "deepseek"
	ZAI          Dialect = "zai"
	OpenRouter   Dialect = "openrouter"
)

// quirks is how a dialect departs from the common form. All but the first are about chat completions.
type quirks struct {
	keyHeader string // in place of the format's own

	limitField   string // in place of max_tokens
	usageUnasked bool   // it reports usage by itself, and has no stream_options
	cacheFor     string // a model with this in its name caches a prompt only when asked to

	thinkingSwitch bool // thinking.type turns thinking on and off
	nestedEffort   bool // the level is reasoning.effort, and not reasoning_effort

	// What it demands of every turn of the assistant, whichever model wrote that.
	turnFields      object
	firstCallFields object // unless the model signed that turn itself
}

var dialects = map[Dialect]quirks{
	OpenAIProper: {limitField: "max_completion_tokens"},
	Azure:        {limitField: "max_completion_tokens", keyHeader: "Api-Key"},
	Bedrock:      {keyHeader: "Authorization"},
	Gemini:       {firstCallFields: object{"extra_content": object{"google": object{"thought_signature": "skip_thought_signature_validator"}}}},
	DeepSeek:     {thinkingSwitch: true, turnFields: object{"reasoning_content": ""}},
	ZAI:          {thinkingSwitch: true, usageUnasked: true},
	OpenRouter:   {nestedEffort: true, cacheFor: "claude"},
}

// HasThinkingSwitch reports whether d has a way of its own to turn thinking off, whatever levels a model lists.
func (d Dialect) HasThinkingSwitch() bool {
	return dialects[d].thinkingSwitch || dialects[d].nestedEffort
}
