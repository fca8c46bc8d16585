package app_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

func TestAnAnswerIsTheUsersWordsThroughEveryCompaction(test *testing.T) {
	const key = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
	words := "Store cents. " + strings.Repeat("Round each line of a bill by itself.\n", 12)
	answers := []string{strings.Repeat("too long ", 5000), words + key}
	var asked []string

	m := newMarathon(test, 30)
	m.options.Ask = func(_ context.Context, q ask.Question) (string, error) {
		if len(asked) == 1 && q.Draft != strings.TrimSpace(answers[0]) {
			test.Errorf("the long answer came back as %.40q", q.Draft)
		}
		asked = append(asked, q.Text)
		return answers[len(asked)-1], nil
	}
	m.open()
	m.next = func(n int, req llm.Request) (llm.Reply, error) {
		switch n {
		case 1:
			return calling("", ask.ToolName, `{"question":"Which unit?"}`), nil
		case 2: // a key that the user gave may go anywhere, in place of its mask
			return calling("", "write", fmt.Sprintf(`{"path":"answer.txt","content":%q}`, req.Messages[len(req.Messages)-1].Text)), nil
		}
		return m.work(n), nil
	}
	m.do(m.task, event.Completed)
	if len(asked) != 2 || !strings.Contains(asked[1], "there is room for") {
		m.Errorf("the user was asked %q", asked)
	}
	if got := m.file("answer.txt"); got != words+key {
		m.Errorf("the model wrote %q", got)
	}
	for i, req := range m.sent[1:] {
		if text := flat(req); !strings.Contains(text, words) || strings.Contains(text, key) {
			m.Fatalf("request %d lacks the answer, or has its key:\n%s", i+2, text)
		}
	}
	m.compact("")
	history := m.Journal().History()
	kept := func(message llm.Message) bool {
		return message.Role == llm.User && strings.Contains(message.Text, words) && strings.Contains(message.Text, "Which unit?")
	}
	if history.Summary().Kind != session.Summary || !slices.ContainsFunc(history.Request().Messages, kept) {
		m.Errorf("after a summary:\n%s", flat(history.Request()))
	}
}
