package llm

import (
	"cmp"
	"encoding/json"
	"strconv"
)

// billing is what bears on a reply's cost besides its Usage.
type billing struct {
	written  int      // tokens of the prompt that went into a cache
	unlisted int      // thinking that the output count leaves out, as Gemini's does
	charged  *float64 // the provider's own figure
}

// charge is what a router such as OpenRouter adds to the usage of any format.
type charge struct {
	Cost    json.RawMessage `json:"cost"`
	OwnKey  bool            `json:"is_byok"` // Cost is only the router's fee, and the provider bills the rest
	Details struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// dollars is nil if the reply names no cost.
func (c charge) dollars() *float64 {
	cost, err := strconv.ParseFloat(string(c.Cost), 64)
	if err != nil || cost < 0 {
		return nil
	}
	if c.OwnKey {
		cost += c.Details.Upstream
	}
	return &cost
}

// openAIUsage has the names of both chat completions and the Responses API.
type openAIUsage struct {
	Prompt        int          `json:"prompt_tokens"`
	PromptDetails cacheDetails `json:"prompt_tokens_details"`
	Completion    int          `json:"completion_tokens"`
	Input         int          `json:"input_tokens"`
	InputDetails  cacheDetails `json:"input_tokens_details"`
	Output        int          `json:"output_tokens"`
	Total         int          `json:"total_tokens"`
	Created       int          `json:"cache_creation_input_tokens"` // from a gateway in front of Claude
	charge
}

type cacheDetails struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (u openAIUsage) counts() (Usage, billing) {
	cache := cmp.Or(u.PromptDetails, u.InputDetails)
	usage := Usage{Input: cmp.Or(u.Prompt, u.Input), Output: cmp.Or(u.Completion, u.Output), Cached: cache.Read}
	return usage, billing{
		written: cmp.Or(cache.Written, u.Created), unlisted: max(0, u.Total-usage.Input-usage.Output), charged: u.dollars(),
	}
}
