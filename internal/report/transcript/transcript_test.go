package transcript_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/report/transcript"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func page(entries ...session.Entry) string {
	for i := range entries {
		entries[i].ID, entries[i].Parent = i+1, i
	}
	return string(transcript.Of(entries).HTML())
}

func TestAPageHoldsTextAsText(t *testing.T) {
	const odd = "\"><blink x='%s'>\x1b"
	call := llm.Call{ID: "1", Name: odd, Arguments: `{"path":"<blink>"}`}
	got := page(
		session.Entry{Kind: session.Start, Header: &session.Header{Session: odd, Root: odd, Choice: session.Choice{Model: odd}}},
		session.Entry{Kind: session.Task, Text: odd, Attached: odd, Images: []llm.Image{{MediaType: odd}, {MediaType: "image/png", Data: []byte("png")}}},
		session.Entry{Kind: session.Recalled, Text: "a fact that is forgotten"},
		session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: llm.Message{Text: "`" + odd + "`\n```go\n" + odd + "\n```\n" + odd, Reasoning: odd, Calls: []llm.Call{call}}}},
		session.Entry{Kind: session.Action, CallID: "1", Text: "--- a\n+++ b\n+" + odd},
		session.Entry{Kind: session.Result, CallID: "1", Tool: odd, Status: odd, Text: odd},
		session.Entry{Kind: odd, Text: odd},
		session.Entry{Kind: session.Done, Status: odd, Text: odd, Changed: []string{odd}},
	)
	if found := regexp.MustCompile(`<blink|<script|\x1b|https?:|url\(|%!|forgotten`).FindString(got); found != "" {
		t.Errorf("the page has %q", found)
	}
	const escaped = `&#34;&gt;&lt;blink x=&#39;%s&#39;&gt;\x1b`
	for _, want := range []string{"<code>" + escaped, "<p>" + escaped, `<pre class="markup-code">`, `</span><code>` + escaped, `src="data:image/png;base64,cG5n"`} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestJSONLinesHasOnlyTheIDsOfRecalledFacts(t *testing.T) {
	lines, err := transcript.JSONLines(session.Tree{{ID: 1, Kind: session.Recalled, Text: "a forgotten fact", Facts: []string{"k3vq"}}})
	if got := string(lines); err != nil || strings.Contains(got, "forgotten") || !strings.Contains(got, "k3vq") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAStoppedRequestHasNotFailed(t *testing.T) {
	for ending, want := range map[string]string{"interrupted": "stopped", "error": "failed"} {
		got := page(
			session.Entry{Kind: session.Start, Header: &session.Header{}},
			session.Entry{Kind: session.Task, Text: "count"},
			session.Entry{Kind: session.Reply, Status: session.RequestFailed, Reply: &llm.Reply{Model: "counter", Message: llm.Message{Text: "One, tw"}}},
			session.Entry{Kind: session.Done, Status: ending},
		)
		if !strings.Contains(got, `counter <span class="status bad">`+want) {
			t.Errorf("after %s, the reply is not marked %s", ending, want)
		}
	}
}
