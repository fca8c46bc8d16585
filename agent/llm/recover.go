package llm

import (
	"encoding/json"
	"slices"
	"strings"
)

// RecoverCalls finds the calls that a small model wrote into its text: JSON
// objects that name one of tools and begin a line or follow a tag. It returns
// them, and the text that came before the first.
func RecoverCalls(text string, tools []Tool) (before string, calls []Call) {
	before = text
	for at := 0; at < len(text); at++ {
		if text[at] != '{' || !mayOpenCall(text[:at]) {
			continue
		}
		var written struct {
			Name       string      `json:"name"`
			Arguments  looseString `json:"arguments"`
			Parameters looseString `json:"parameters"`
		}
		decoder := json.NewDecoder(strings.NewReader(text[at:]))
		if decoder.Decode(&written) != nil {
			continue
		}
		arguments := string(written.Arguments + written.Parameters)
		if arguments != "" && slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == written.Name }) {
			if calls == nil {
				before = trimOpener(text[:at])
			}
			calls = append(calls, Call{Name: written.Name, Arguments: arguments})
		}
		at += int(decoder.InputOffset()) - 1
	}
	return before, calls
}

// mayOpenCall tells a call from an example within a sentence.
func mayOpenCall(before string) bool {
	before = strings.TrimRight(before, " \t,")
	return before == "" || strings.ContainsAny(before[len(before)-1:], "\n>[}")
}

func trimOpener(text string) string {
	for _, opener := range []string{"[", "```json", "```", "<tool_call>"} {
		text = strings.TrimSuffix(strings.TrimSpace(text), opener)
	}
	return strings.TrimSpace(text)
}
