package web

import (
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/secret"
)

func TestAKeyInColouredCodeIsHidden(t *testing.T) {
	const key = "sk-12345678-abcdefgh-zyxwvuts"
	t.Setenv("OPENAI_API_KEY", key)
	s := quietServer(t)
	for _, ev := range []event.Event{
		event.Text{Text: "```python\nkey = " + key + "\n```"},
		event.ToolCall{Diff: "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-key = sk-12345678-abcdefgh-old\n+key = " + key + "\n"},
	} {
		data, err := encode(viewEvent(ev))
		if err != nil || strings.Count(string(data), key) != 1 {
			t.Fatalf("colouring did not part the key: %s, %v", data, err)
		}
		hidden := s.mask.hide(string(data))
		if strings.Contains(hidden, "zyxwvuts") || strings.Count(hidden, secret.Mask) != 2 || strings.Count(hidden, "<") != strings.Count(string(data), "<") {
			t.Errorf("got %s", hidden)
		}
	}
}
