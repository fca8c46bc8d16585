package session

import (
	"encoding/json"

	"github.com/lode/lode/agent/llm"
)

// Subject is the argument that says most about a call.
func Subject(call llm.Call) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &fields) // the result says what is wrong with them
	for _, name := range []string{"command", "query", "pattern", "path", "symbol", "like", "url", "prompt", "action", "question", "name"} {
		if text, _ := fields[name].(string); text != "" {
			return text
		}
	}
	return ""
}
