package app_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/stats"
)

// replyFunc is a model that gives replies of kinds which a scripted endpoint does not.
type replyFunc func(llm.Request) (llm.Reply, error)

func (f replyFunc) Chat(_ context.Context, req llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	return f(req)
}

func (t *fixture) runWith(model replyFunc) event.Done {
	t.Helper()
	t.options.Model.Model, t.options.Emit = model, func(event.Event) {}
	done, err := app.RunTask(t.ctx, t.project, t.task, t.options)
	if err != nil {
		t.Fatal(err)
	}
	return done
}

// keepLooking makes a call that it has not made before.
func keepLooking(req llm.Request, usage llm.Usage) llm.Reply {
	call := llm.Call{Name: "grep", Arguments: fmt.Sprintf(`{"pattern":"x%d"}`, len(req.Messages))}
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}, Usage: usage}
}

func TestMaxCost(t *testing.T) {
	for name, c := range map[string]struct {
		usage  llm.Usage
		status event.Status
		turns  int
	}{
		"priced":    {llm.Usage{Input: 2000, Output: 10, Cost: 0.3}, event.MaxCost, 3},
		"free":      {llm.Usage{Input: 2000, Output: 10}, event.MaxTurns, 6},
		"no price":  {llm.Usage{Input: 2000, Output: 10, Unpriced: true}, event.CostUnknown, 1},
		"no counts": {llm.Usage{Cost: 0.3}, event.MaxCost, 3},
	} {
		t.Run(name, func(test *testing.T) {
			t := newFixture(test, shop)
			t.options.Rules.MaxTurns, t.options.Rules.Spending.MaxCost = 6, 1
			done := t.runWith(func(req llm.Request) (llm.Reply, error) { return keepLooking(req, c.usage), nil })
			if done.Status != c.status || done.Turns != c.turns || done.Usage.Cost > 1 || done.Usage.Estimated != (c.usage.Input == 0) {
				t.Errorf("got %+v", done)
			}
		})
	}
}

func TestAFailedRequestKeepsItsRetries(test *testing.T) {
	t := newFixture(test, shop)
	done := t.runWith(func(llm.Request) (llm.Reply, error) { return llm.Reply{Retries: 3, Fallbacks: 1}, errors.New("down") })
	report, err := app.Stats(stats.Filter{})
	if total := report.Total; err != nil || total.Retries != 3 || total.Fallbacks != 1 || total.Usage != (llm.Usage{}) || done.Retries != 3 || done.Status != event.Failed {
		t.Errorf("got %+v, %+v, %v", done, report, err)
	}
}

func TestEchoedReasoningGivesWayToTheWindow(test *testing.T) {
	t := newFixture(test, shop)
	t.options.Rules.MaxTurns = 12
	done := t.runWith(func(req llm.Request) (llm.Reply, error) {
		echoed, latest := 0, 0
		for _, m := range req.Messages {
			if echoed += len(m.Echo["reasoning_content"]); m.Role == llm.Assistant {
				latest = len(m.Echo)
			}
		}
		if echoed/4 > 7000 || latest == 0 && len(req.Messages) > 1 {
			t.Errorf("%d bytes of reasoning go back; the last reply has %d echoes", echoed, latest)
		}
		reply := keepLooking(req, llm.Usage{})
		thoughts, err := json.Marshal(strings.Repeat("let me think. ", 400))
		reply.Echo = llm.Echo{"reasoning_content": thoughts}
		return reply, err
	})
	if done.Status != event.MaxTurns {
		t.Errorf("got %+v", done)
	}
}

func TestAPictureCountsByItsArea(t *testing.T) {
	for side, want := range map[int]int{16: 260, 750: 750, 2000: 1600} {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, side, side))); err != nil {
			t.Fatal(err)
		}
		plain := session.Entry{Kind: session.Result, Text: "a.png"}
		pictured := plain
		pictured.Images = []llm.Image{{MediaType: "image/png", Data: data.Bytes()}}
		if got := pictured.Tokens() - plain.Tokens(); got != want || pictured.Snip().Tokens() != plain.Snip().Tokens() {
			t.Errorf("a side of %d counts as %d tokens, want %d", side, got, want)
		}
	}
}

func TestAConversationThatFitsIsNotShortened(test *testing.T) {
	for name, c := range map[string]struct {
		remember bool
		count    int // the provider's, if not the true one
	}{"after learning": {remember: true}, "after an absurd count": {count: 5_000_000}} {
		test.Run(name, func(test *testing.T) {
			t := newFixture(test, map[string]string{"a.txt": strings.Repeat("one more line of words\n", 400)})
			t.options.Remember, t.options.Rules.NoRetrieval = c.remember, true
			requests, learned := 0, false
			t.options.Emit = func(ev event.Event) {
				switch e := ev.(type) {
				case event.Snipped:
					t.Errorf("shortened: %+v", e)
				case memory.Remembered:
					learned = true
				}
			}
			t.options.Model.Model = replyFunc(func(req llm.Request) (llm.Reply, error) {
				reply := llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "[]"}, Usage: llm.Usage{Input: session.RequestTokens(req), Output: 5}}
				if requests++; requests <= 4 {
					reply.Calls = []llm.Call{{Name: "bash", Arguments: fmt.Sprintf(`{"command":"head -n %d a.txt"}`, 140+requests)}}
				} else if requests == 5 && c.count > 0 {
					reply.Usage.Input = c.count
				}
				return reply, nil
			})
			conversation, err := app.Converse(t.ctx, t.project, t.options)
			if err != nil {
				t.Fatal(err)
			}
			defer conversation.Close()
			for _, text := range []string{"Always use tabs", "thanks"} {
				if done := ended(conversation.Do(t.ctx, app.Task(loop.Task{Text: text}))); done.Status != event.Completed || learned != c.remember {
					t.Fatalf("learned %v: %+v", learned, done)
				}
			}
			if used := conversation.Context().Used; used < 3600 {
				t.Errorf("%d tokens would fit even if they were counted twice", used)
			}
		})
	}
}
