package llm

import (
	"fmt"
	"slices"
	"strings"
)

// errPassing is an early ending that the same request may not meet again.
var errPassing = fmt.Errorf("%w by a passing fault", ErrCutShort)

// endings has the reasons that servers give for the end of a reply. Gateways pass on
// the words of the provider behind them, so one table serves every format.
var endings = []struct {
	reasons string
	cutOff  bool
	err     error
}{
	{reasons: "stop stop_sequence end end_turn eos eos_token complete completed tool_calls tool_call tool_use function_call"},
	{reasons: "length max_tokens max_output_tokens", cutOff: true},
	{reasons: "model_context_window_exceeded model_length context_length_exceeded", err: ErrOverflow},
	{reasons: "malformed_function_call function_call_filter unexpected_tool_call schema_enforcement_failed", err: ErrBadCall},
	{reasons: "refusal content_filter content_filtered sensitive safety recitation prohibited_content blocklist spii guardrail_intervened", err: ErrFiltered},
	{reasons: "insufficient_system_resource network_error error abort aborted failed pause_turn unload", err: errPassing},
}

// judgeEnding gives an error unless reason is a known good ending or a length limit.
// Many servers give no reason for a reply that is whole.
func judgeEnding(endpoint, reason string) (cutOff bool, err error) {
	word, _, _ := strings.Cut(strings.ToLower(reason), ":") // Gemini adds a detail
	if word == "" {
		return false, nil
	}
	err = ErrCutShort
	for _, ending := range endings {
		if slices.Contains(strings.Fields(ending.reasons), word) {
			cutOff, err = ending.cutOff, ending.err
		}
	}
	if err != nil {
		err = fmt.Errorf("%s ended the reply with %.80q: %w", endpoint, reason, err)
	}
	return cutOff, err
}
