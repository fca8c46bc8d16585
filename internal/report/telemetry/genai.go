package telemetry

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/textsize"
)

func splitModel(model string) (provider, name string) {
	provider, name, found := strings.Cut(model, ":")
	switch {
	case !found:
		return "unknown", model
	case provider == "gemini":
		return "gcp.gemini", name
	}
	return provider, name
}

func modelAttributes(model string) []message {
	provider, name := splitModel(model)
	return []message{
		attribute("gen_ai.provider.name", provider),
		attribute("gen_ai.system", provider), // its name in earlier conventions
		attribute("gen_ai.request.model", name),
	}
}

func usageAttributes(prefix string, u llm.Usage) []message {
	attributes := []message{
		attribute(prefix+"input_tokens", u.Input),
		attribute(prefix+"output_tokens", u.Output),
		attribute(prefix+"cache_read.input_tokens", u.Cached),
		attribute("lode.usage.estimated", u.Estimated),
	}
	if !u.Unpriced {
		attributes = append(attributes, attribute("lode.usage.estimated_cost_usd", u.Cost))
	}
	return attributes
}

// maxContent is the most bytes of any one text that a span carries.
const maxContent = 32 << 10

func clip(text string) string { return textsize.Clip(text, maxContent) }

// sinceLastReply is what follows the model's last message. Earlier spans have the rest.
func sinceLastReply(messages []llm.Message) []llm.Message {
	for i, m := range slices.Backward(messages) {
		if m.Role == llm.Assistant {
			return messages[i+1:]
		}
	}
	return messages
}

type object = map[string]any

func textPart(text string) object { return object{"type": "text", "content": clip(text)} }

// messagesJSON gives messages in the GenAI conventions' form, without pictures.
func messagesJSON(messages ...llm.Message) string {
	list := []object{}
	for _, m := range messages {
		parts := []object{}
		if m.Role == llm.ToolResult {
			parts = append(parts, object{"type": "tool_call_response", "id": m.CallID, "response": clip(m.Text)})
		} else if m.Text != "" {
			parts = append(parts, textPart(m.Text))
		}
		for _, call := range m.Calls {
			parts = append(parts, object{"type": "tool_call", "id": call.ID, "name": call.Name, "arguments": clip(call.Arguments)})
		}
		list = append(list, object{"role": m.Role, "parts": parts})
	}
	return toJSON(list)
}

func toJSON(value any) string {
	data, _ := json.Marshal(value) // strings and numbers
	return string(data)
}
