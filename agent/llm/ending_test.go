package llm_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
)

func TestOnlyAKnownGoodEndingIsSuccess(t *testing.T) {
	bodies := map[string]string{
		"openai":    events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"%s"}]}`),
		"anthropic": anthropicEvents(`{"type":"message_delta","delta":{"stop_reason":"%s"}}`),
		"responses": anthropicEvents(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"%s"}}}`),
		"ollama":    `{"done":true,"done_reason":"%s"}`,
	}
	for reason, want := range map[string]struct {
		kind            error
		cutOff, retried bool
	}{
		"stop": {}, "STOP": {}, "end_turn": {}, "eos": {}, "tool_calls": {},
		"length": {cutOff: true}, "max_tokens": {cutOff: true}, "max_output_tokens": {cutOff: true},
		"model_context_window_exceeded": {kind: llm.ErrOverflow},
		"refusal":                       {kind: llm.ErrFiltered},
		"content_filter":                {kind: llm.ErrFiltered},
		"content_filter: RECITATION":    {kind: llm.ErrFiltered},
		"sensitive":                     {kind: llm.ErrFiltered},
		"MALFORMED_FUNCTION_CALL":       {kind: llm.ErrBadCall},
		"insufficient_system_resource":  {kind: llm.ErrCutShort, retried: true},
		"network_error":                 {kind: llm.ErrCutShort, retried: true},
		"pause_turn":                    {kind: llm.ErrCutShort, retried: true},
		"unheard_of":                    {kind: llm.ErrCutShort},
	} {
		for format, body := range bodies {
			model := formats[format](respond(t, 200, fmt.Sprintf(body, reason), 4096).base)
			reply, err := model.Chat(t.Context(), hello, ignore)
			notice, _ := firstWait(t, model)
			if !errors.Is(err, want.kind) || reply.CutOff != want.cutOff || (notice != "") != want.retried ||
				err != nil && !strings.Contains(err.Error(), reason) {
				t.Errorf("%s, %s: got %v, %v, %q", format, reason, err, reply.CutOff, notice)
			}
		}
	}
	declined := respond(t, 200, events(`{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`), 4096)
	if _, err := formats["openai"](declined.base).Chat(t.Context(), hello, ignore); !errors.Is(err, llm.ErrFiltered) {
		t.Errorf("a refusal that ends with stop: %v", err)
	}
}

func TestCostsCountCacheWritesUnlessTheReplyNamesOne(t *testing.T) {
	bodies := map[string]string{
		"openai":    `{"choices":[],"usage":{%s}}`,
		"responses": `{"status":"completed","usage":{%s}}`,
		"anthropic": `{"type":"message","usage":{%s}}`,
	}
	const counted = (100*1 + 200*0.1 + 700*2 + 10*5) / 1e6
	for _, c := range []struct {
		format, usage string
		want          float64
	}{
		{"openai", `"prompt_tokens":1000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":200,"cache_write_tokens":700}`, counted},
		{"openai", `"prompt_tokens":1000,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":200},"cache_creation_input_tokens":700`, counted},
		{"responses", `"input_tokens":1000,"output_tokens":10,"input_tokens_details":{"cached_tokens":200,"cache_write_tokens":700}`, counted},
		{"anthropic", `"input_tokens":100,"output_tokens":10,"cache_read_input_tokens":200,"cache_creation_input_tokens":700`, counted},
		{"openai", `"prompt_tokens":1000,"cost":0.5,"cost_details":{"upstream_inference_cost":0.5}`, 0.5},
		{"openai", `"prompt_tokens":1000,"cost":0.025,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}`, 0.525},
		{"openai", `"prompt_tokens":1000,"cost":-1`, 0.001},
		{"responses", `"input_tokens":1000,"cost":0.5`, 0.5},
		{"anthropic", `"input_tokens":1000,"cost":0.5`, 0.5},
	} {
		model := formats[c.format](respond(t, 200, fmt.Sprintf(bodies[c.format], c.usage), 4096).base)
		chain := llm.Chain{Links: []llm.Link{{Model: model, Price: &llm.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 2}}}}
		if reply, err := chain.Chat(t.Context(), hello, ignore); err != nil || math.Abs(reply.Usage.Cost-c.want) > 1e-12 {
			t.Errorf("%v: got %v, %v", c, reply.Usage.Cost, err)
		}
	}
}

func TestTheRateLimitComesWithRepliesAndErrors(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusRequestEntityTooLarge} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("x-ratelimit-limit-tokens", "8000")
			w.WriteHeader(status)
			fmt.Fprint(w, "{}")
		})
		if reply, err := formats["openai"](server.base).Chat(t.Context(), hello, ignore); reply.TokensPerMinute != 8000 {
			t.Errorf("%d: got %d, %v", status, reply.TokensPerMinute, err)
		}
	}
}
