package app_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/testkit/testenv"
)

const marathonPlan = "Plan: look at every part, and log what I find."

// marathon is a conversation with a model that works for as long as it is told to.
type marathon struct {
	*fixture
	*app.Conversation
	perTask   int                                                   // requests
	next      func(turn int, req llm.Request) (llm.Reply, error)    // if not the usual work
	summarise func(context.Context, llm.Request) (llm.Reply, error) // if not good notes

	inFlight, overlaps atomic.Int32
	mu                 sync.Mutex
	sent, summaries    []llm.Request
	events             []event.Event
}

func newMarathon(test *testing.T, perTask int) *marathon {
	testenv.Slow(test, "it fills the window many times")
	files := map[string]string{}
	for i := range 40 {
		files[fmt.Sprintf("part%d.txt", i)] = strings.Repeat(fmt.Sprintf("the percent of part %d is raised for members\n", i), 60)
	}
	m := &marathon{fixture: newFixture(test, files), perTask: perTask}
	m.options.Rules.MaxTurns, m.options.Rules.Tests.Skip = 1000, true
	m.options.Model.Model = m
	m.options.Emit = func(e event.Event) { m.events = append(m.events, e) }
	return m
}

func (m *marathon) open() *marathon {
	var err error
	if m.Conversation, err = app.Converse(m.ctx, m.project, m.options); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(m.Close)
	return m
}

func (m *marathon) do(text string, want event.Status) event.Done {
	m.Helper()
	done := ended(m.Do(m.ctx, app.Task(loop.Task{Text: text})))
	if done.Status != want {
		m.Fatalf("after %d requests: %+v", len(m.sent), done)
	}
	return done
}

func words(text string) llm.Reply {
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: text}}
}

func calling(text, tool, arguments string) llm.Reply {
	reply := words(text)
	reply.Calls = []llm.Call{{Name: tool, Arguments: arguments}}
	return reply
}

func (m *marathon) Chat(ctx context.Context, req llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	if m.inFlight.Add(1) > 1 {
		m.overlaps.Add(1)
	}
	defer m.inFlight.Add(-1)
	m.mu.Lock()
	list := &m.sent
	if req.Tools == nil {
		list = &m.summaries
	}
	*list = append(*list, req)
	turn := len(*list)
	m.mu.Unlock()
	switch {
	case req.Tools == nil && m.summarise != nil:
		return m.summarise(ctx, req)
	case req.Tools == nil:
		time.Sleep(2 * time.Millisecond) // so that the conversation could overtake it
		return words(fmt.Sprintf("Found (%d): %s", turn, strings.Repeat("each part raises the percent. ", min(m.options.Model.Window/300, 26)))), nil
	case m.next != nil:
		return m.next(turn, req)
	}
	return m.work(turn), nil
}

func (m *marathon) work(turn int) llm.Reply {
	text := "That part is as I expected, so on to the next."
	switch turn % m.perTask {
	case 0:
		return words("All of it is logged.")
	case 1:
		text = marathonPlan
	}
	switch turn % 4 {
	case 0:
		return calling(text, "read", fmt.Sprintf(`{"path":"part%d.txt"}`, turn/4%40))
	case 1:
		return calling(text, "read", fmt.Sprintf(`{"path":"part%d.txt","start_line":%d,"end_line":50}`, turn%40, 30+turn%7))
	case 2:
		return calling(text, "write", fmt.Sprintf(`{"path":"log%d.md","content":%q}`, turn%20, strings.Repeat(fmt.Sprintln("seen at turn", turn), 20)))
	}
	return calling(text, "grep", fmt.Sprintf(`{"pattern":"seen at turn %d$"}`, turn-1))
}

func (m *marathon) stages() map[string]int {
	stages := map[string]int{}
	for _, ev := range m.events {
		if e, ok := ev.(event.Summary); ok {
			stages[e.Stage]++
		}
	}
	return stages
}

func (m *marathon) last() string { return flat(m.sent[len(m.sent)-1]) }

func flat(req llm.Request, roles ...llm.Role) string {
	var text strings.Builder
	for _, message := range req.Messages {
		if roles == nil || slices.Contains(roles, message.Role) {
			fmt.Fprintf(&text, "--- %s\n%s\n", message.Role, message.Text)
			for _, call := range message.Calls {
				fmt.Fprintln(&text, call.Name, call.Arguments)
			}
		}
	}
	return text.String()
}

// audit checks every request against the window and the journal, and counts the rewrites.
func (m *marathon) audit(window int) (rewrites int) {
	m.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, req := range slices.Concat(m.sent, m.summaries) {
		if size := session.RequestTokens(req); size > window*7/8 {
			m.Fatalf("a request has %d tokens:\n%s", size, flat(req))
		}
	}
	tree, err := session.Read(m.Journal().Path())
	if err != nil {
		m.Fatal(err)
	}
	turn, rewritten := 0, false
	for _, e := range tree {
		if rewritten = rewritten || e.Room != nil || e.Edit != nil; e.Kind != session.Reply {
			continue
		}
		req := m.sent[turn]
		if flat(tree.At(e.Parent).Request()) != flat(req) {
			m.Fatalf("request %d is not what the journal gives", turn)
		}
		var open []string
		for i, message := range req.Messages {
			if message.Role == llm.ToolResult && len(open) > 0 && open[0] == message.CallID {
				open = open[1:]
			} else if message.Role == llm.ToolResult || len(open) > 0 || i > 0 && req.Messages[i-1].Role == message.Role {
				m.Fatalf("message %d of request %d is out of turn:\n%s", i, turn, flat(req))
			}
			for _, call := range message.Calls {
				open = append(open, call.ID)
			}
		}
		if rewritten {
			rewrites++
		} else if turn > 0 {
			before := m.sent[turn-1]
			req.Messages = req.Messages[:len(before.Messages)]
			if !reflect.DeepEqual(req, before) {
				m.Fatalf("request %d does not begin with the one before", turn)
			}
		}
		turn, rewritten = turn+1, false
	}
	return rewrites
}

func TestThreeHundredRequestsStayInTheWindow(t *testing.T) {
	setRestDelay(t, time.Nanosecond)
	for _, c := range []struct {
		window, tasks int
		scarce        bool
		rewrites      int // at most
	}{{8000, 1, false, 50}, {8000, 1, true, 50}, {8000, 30, false, 75}, {8000, 30, true, 75}, {4000, 1, true, 130}, {32000, 1, false, 10}} {
		t.Run(fmt.Sprintf("%+v", c), func(test *testing.T) {
			m := newMarathon(test, 300/c.tasks)
			m.options.Model.Window, m.options.Model.Scarce = c.window, c.scarce
			m.open()
			stop := make(chan struct{})
			var footer sync.WaitGroup
			footer.Go(func() {
				for tick := time.Tick(20 * time.Millisecond); ; {
					select {
					case <-tick:
						if use := m.Context(); use.Window != c.window || use.Parts.Tools == 0 {
							m.Errorf("got %+v", use)
						}
					case <-stop:
						return
					}
				}
			})
			defer footer.Wait()
			defer close(stop)

			task := func(i int) string { return fmt.Sprintf("Task %d: raise the percent of part %[1]d.", i) }
			for i := range c.tasks {
				m.do(task(i), event.Completed)
			}
			rewrites, stages := m.audit(c.window), m.stages()
			m.Logf("%d requests, %d rewrites, summaries %v", len(m.sent), rewrites, stages)
			if len(m.sent) != 300 || rewrites > c.rewrites || stages["active"] == 0 || c.window <= 8000 && stages["folded"] == 0 || stages["rejected"] > 0 {
				m.Error("too many rewrites, or not the summaries that were due")
			}
			if c.scarce && m.overlaps.Load() > 0 {
				m.Error("a scarce model was sent two requests at once")
			}
			for i, req := range m.sent {
				m.has(flat(req, llm.User), task(0), task(i/m.perTask))
				if i%m.perTask > 0 {
					m.has(flat(req, llm.Assistant), marathonPlan)
				}
			}
			m.has(flat(m.sent[299], llm.User), "log14.md, log18.md, log2.md, log6.md")
			if strings.Contains(flat(m.sent[299], llm.User), "each part raises") {
				m.Error("a summary speaks in the user's role")
			}
		})
	}
}
