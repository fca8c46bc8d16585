package complete

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/internal/testkit/projecttest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func offeredTexts(offers []Completion) (texts []string) {
	for _, offer := range offers {
		texts = append(texts, offer.Text)
	}
	return texts
}

func TestCompleteCommandsAndArguments(t *testing.T) {
	commands := []command.Command{{Name: "cancel-plan"}, {Name: "plans"}, {Name: "plan", Arguments: "TASK"}, {Name: "quit"}}
	for begun, want := range map[string][]string{
		"":        {"/cancel-plan", "/plans", "/plan ", "/quit"},
		"PLAN":    {"/plan ", "/plans", "/cancel-plan"},
		"qt":      {"/quit"},
		"usr/bin": nil,
	} {
		if got := offeredTexts(completeCommand(commands, begun)); !slices.Equal(got, want) {
			t.Errorf("/%s: %q, want %q", begun, got, want)
		}
	}
	sessions := []command.Choice{{Value: "a1", Label: "Fix retries"}, {Value: "b2", Label: "Add a flag", Detail: "today"}}
	if got, want := completeArgument(sessions, 8, "flag"), []Completion{{8, "b2", "b2", "Add a flag  today"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCompleteMentions(t *testing.T) {
	project := projecttest.New(t, map[string]string{
		"net/retry.go":       "package net\n\ntype Client struct{}\n\nfunc (Client) Backoff() {}\n",
		"net/a_test.go":      "package net\n\nfunc Backoff() {}\n",
		"my docs/設定 plan.md": "# Plan\n",
		"shot.png":           "\x89PNG\x00",
		"bad\x1bname.txt":    "x",
		".env":               "KEY=1",
		"net/server.pem":     "x",
	})
	c := catalog{spawn: func(work func()) { go work() }}
	c.symbols.refresh(c.spawn, func() []target { return listSymbols(t.Context(), project.Index) })
	c.symbols.get(t.Context(), time.Minute)
	complete := func(before string) []string {
		start, query, ok := openMention(before)
		if !ok {
			return nil
		}
		offers := c.complete(t.Context(), t.Context(), project, start, query)
		for i := range offers {
			offers[i].Text = before[:offers[i].Start] + offers[i].Text
		}
		return offeredTexts(offers)
	}
	for before, want := range map[string][]string{
		"@":             {`@my\ docs/`, "@net/", "@shot.png "},
		"see (@rtry":    {"see (@net/retry.go "},
		"@backoff":      {"@net/retry.go#Client.Backoff ", "@net/a_test.go#Backoff "},
		"@retry.go#":    {"@net/retry.go#Client ", "@net/retry.go#Client.Backoff "},
		"見て@設定":         {`見て@"my docs/設定 plan.md" `},
		`@"設定 p`:        {`@"my docs/設定 plan.md" `},
		`@my\ docs/`:    {`@"my docs/設定 plan.md" `},
		"@.env":         nil,
		"@net/server":   nil,
		"@badname":      nil,
		"me@retry":      nil,
		"`curl @retry":  nil,
		"@retry.go and": nil,
	} {
		if got := complete(before); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", before, got, want)
		}
	}

	testenv.Write(t, project.Root, map[string]string{"net/walrus.go": "package net\n"})
	for deadline := time.Now().Add(30 * time.Second); !slices.Contains(complete("@walrus"), "@net/walrus.go "); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a new file is never offered")
		}
	}
}

func TestASlowListHoldsUpOnlyOneKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var symbols listing
		began := time.Now()
		for range 5 {
			symbols.refresh(func(work func()) { go work() }, func() []target { <-t.Context().Done(); return nil })
			symbols.get(t.Context(), firstSymbols)
		}
		if waited := time.Since(began); waited != firstSymbols {
			t.Errorf("five keys have waited %s", waited)
		}
	})
}

func BenchmarkCompleteMention(b *testing.B) {
	c := catalog{spawn: func(work func()) { go work() }}
	c.files.expires, c.symbols.expires = time.Now().Add(time.Hour), time.Now().Add(time.Hour)
	for i := range 100_000 {
		path := fmt.Sprintf("services/team%d/internal/handlers/request_handler_%d.go", i%300, i)
		c.files.targets = append(c.files.targets, fileTarget(path))
		for j := range 5 {
			name := fmt.Sprintf("Server%d.HandleRequest%d", i, j)
			c.symbols.targets = append(c.symbols.targets, target{path, name, strings.ToLower(name), strings.IndexByte(name, '.') + 1, 210})
		}
	}
	project := &project.Project{Root: b.TempDir()}
	for _, name := range []string{"files and symbols", "files"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.complete(b.Context(), b.Context(), project, 0, "handreq")
			}
		})
		c.symbols.targets = nil
	}
}
