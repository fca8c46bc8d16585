package chat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/testenv"
)

const (
	greeting = "package greet\n\n// Greet says hello.\nfunc Greet() string { return \"hello\" }\n"
	patience = 60 * time.Second
)

func edit(from, to string) modeltest.Reply {
	return modeltest.Use("edit", fmt.Sprintf(`{"path": "greet.go", "old_text": "\"%s\"", "new_text": "\"%s\""}`, from, to))
}

// world is a user's home, a project and a model.
type world struct {
	t          *testing.T
	home, root string
	model      *modeltest.Server
}

// bareWorld has no model in its settings.
func bareWorld(t *testing.T, script ...modeltest.Reply) *world {
	t.Helper()
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_KEY") || strings.HasPrefix(name, "LODE_") {
			t.Setenv(name, "")
		}
	}
	w := &world{t: t, home: t.TempDir(), model: modeltest.Serve(t.Cleanup, script...)}
	t.Setenv("OLLAMA_HOST", dead)
	t.Setenv("LODE_HOME", w.home)
	t.Setenv("LODE_EMBEDDER", project.NoEmbedder)
	t.Setenv("HOME", t.TempDir())
	w.root = projecttest.New(t, map[string]string{"greet.go": greeting}).Root
	return w
}

func newWorld(t *testing.T, script ...modeltest.Reply) *world {
	t.Helper()
	w := bareWorld(t, script...)
	w.configure("")
	return w
}

func (w *world) configure(settings string) {
	testenv.Write(w.t, w.home, map[string]string{"config.toml": settings + fmt.Sprintf(`
model = "test:a"
[profiles.test]
base_url = %q
models.a = {window = 16000, input_price = 1, output_price = 2}
models.b = {window = 32000}
`, w.model.URL)})
}

func launch(dir, journal string, _ func(string)) (app.Setup, error) {
	settings := config.Load(dir, nil)
	s := app.Setup{
		Dir: dir, Retrieval: project.Retrieval{Embedder: project.NoEmbedder},
		Model: provider.Options{Name: settings.Model, Settings: settings},
		Agent: app.AgentOptions{Settings: settings, Sandbox: app.Sandbox{Kind: "none"}, CommandTimeout: patience, Rules: app.Rules{
			MaxTurns: 9, Tests: verify.Config{Timeout: patience, MaxIterations: 2}, Safety: app.Safety{Mode: approve.Mode(settings.Permission)},
		}},
	}
	if journal == "" {
		return s, nil
	}
	tree, err := session.Read(journal)
	if err == nil {
		s.Model.Name = tree.Latest().Header().Model
	}
	return s, err
}

func (w *world) read(path string) string {
	w.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.root, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

// journals is the text of all of them.
func (w *world) journals() (text string) {
	_ = filepath.WalkDir(filepath.Join(w.home, "sessions"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".jsonl") {
			text += w.read(path)
		}
		return nil
	})
	return text
}

// client takes a chat's events in order.
type client struct {
	*chat.Chat
	t *testing.T

	mu      sync.Mutex
	events  []event.Event
	taken   int
	arrived chan struct{}
}

func (w *world) open(session string) *client {
	c := &client{t: w.t, arrived: make(chan struct{}, 1)}
	c.Chat = chat.Open(chat.Options{Launcher: launch, Dir: w.root, Session: session, Emit: func(ev event.Event) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.events = append(c.events, ev)
		select {
		case c.arrived <- struct{}{}:
		default:
		}
	}})
	w.t.Cleanup(c.close)
	return c
}

func (c *client) close() { c.Close(context.Background()) }

// log is every event so far.
func (c *client) log() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var text strings.Builder
	for _, ev := range c.events {
		fmt.Fprintln(&text, ev.Type(), shown(ev))
	}
	return text.String()
}

func shown(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}

// next passes over events until one of type E whose JSON has all of words.
func next[E event.Event](c *client, words ...string) E {
	c.t.Helper()
	for deadline := time.After(patience); ; {
		c.mu.Lock()
		fresh := c.events[c.taken:]
		c.mu.Unlock()
		for _, ev := range fresh {
			c.taken++
			if e, ok := ev.(E); ok && lacking(shown(e), words) == "" {
				return e
			}
		}
		select {
		case <-c.arrived:
		case <-deadline:
			c.t.Fatalf("no %T with %q came:\n%s", *new(E), words, c.log())
		}
	}
}

func lacking(text string, words []string) string {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return word
		}
	}
	return ""
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	if word := lacking(text, words); word != "" {
		t.Errorf("%q is not in:\n%s", word, text)
	}
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func (c *client) enter(text string) {
	c.t.Helper()
	if err := c.Submit(chat.Input{Text: text}); err != nil {
		c.t.Fatalf("%s: %v", text, err)
	}
}

func (c *client) refused(text string, words ...string) {
	c.t.Helper()
	err := c.Submit(chat.Input{Text: text})
	if err == nil {
		c.t.Fatalf("%s was taken", text)
	}
	contains(c.t, err.Error(), words...)
}

func (c *client) idle() chat.State {
	c.t.Helper()
	return next[chat.State](c, `"busy":false`)
}

// task sends a message, and waits for the end of its task.
func (c *client) task(text string) event.Done {
	c.t.Helper()
	c.enter(text)
	done := next[event.Done](c)
	c.idle()
	return done
}

// command runs one, and waits for its end after an output that has all of words.
func (c *client) command(text string, words ...string) command.Output {
	c.t.Helper()
	c.enter(text)
	output := next[command.Output](c, words...)
	c.idle()
	return output
}

// answer answers the next question, which has title in it.
func (c *client) answer(title string, answer command.Answer) command.Question {
	c.t.Helper()
	q := next[command.Question](c)
	contains(c.t, q.Title, title)
	if err := c.Answer(q.ID, answer); err != nil {
		c.t.Fatalf("%v: %s", err, shown(q))
	}
	return q
}

// pick answers the next question with the first choice that has label in it.
func (c *client) pick(label string) {
	c.t.Helper()
	q := next[command.Question](c)
	for _, choice := range q.Choices {
		if strings.Contains(choice.Label, label) {
			if err := c.Answer(q.ID, command.Answer{Value: choice.Value}); err != nil {
				c.t.Fatal(err)
			}
			return
		}
	}
	c.t.Fatalf("%q is no choice of %s", label, shown(q))
}
