package telemetry

import (
	"encoding/json"
	"slices"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/textsize"
)

// maxContent is the most bytes of any one text that a span carries.
const maxContent = 32 << 10

func clip(text string) string { return textsize.Clip(text, maxContent) }

// news is what follows the model's last message. Earlier spans have the rest.
func news(messages []llm.Message) []llm.Message {
	for i, m := range slices.Backward(messages) {
		if m.Role == llm.Assistant {
			return messages[i+1:]
		}
	}
	return messages
}

type object = map[string]any

func textPart(text string) object { return object{"type": "text", "content": clip(text)} }

// conventional gives messages in the GenAI conventions' form, without pictures.
func conventional(messages ...llm.Message) string {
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
