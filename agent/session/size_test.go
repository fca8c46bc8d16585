package session_test

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// The sizes are those of a reply of gpt-5, after which its next request grew by 170 tokens.
func TestEncryptedReasoningWeighsWhatItTookToWrite(t *testing.T) {
	message := llm.Message{
		Role: llm.Assistant, Calls: []llm.Call{{Name: "execute_sql", Arguments: "SELECT * FROM users;"}},
		Echo: llm.Echo{"output": []byte(`"` + strings.Repeat("x", 1800) + `"`)},
	}
	for written, want := range map[int]int{148: 158, 0: 544, 9000: 544} {
		entry := session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: message, Usage: llm.Usage{Output: written}}}
		if got := entry.Tokens(); got != want {
			t.Errorf("written in %d tokens, it weighs %d", written, got)
		}
	}
}
