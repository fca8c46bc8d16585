package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
)

// saveRounds writes tasks of 25 rounds. A round has Markdown with code, and reads 3 KB.
func saveRounds(b *testing.B, home, root string, rounds int) (id string) {
	source, err := os.ReadFile("root.go")
	if err != nil {
		b.Fatal(err)
	}
	journal, err := session.Create(filepath.Join(home, "sessions"), session.Header{Root: root, Choice: session.Choice{Model: "openai:scripted", Window: 128_000}})
	if err != nil {
		b.Fatal(err)
	}
	defer journal.Close()
	add := func(e session.Entry) {
		if err := journal.Append(e); err != nil {
			b.Fatal(err)
		}
	}
	for round := 1; round <= rounds; round++ {
		if round%25 == 1 {
			add(session.Entry{Kind: session.Task, Text: fmt.Sprint("a task from round ", round)})
		}
		code, call := string(source[round:][:3000]), llm.Call{ID: fmt.Sprint("c", round), Name: "read", Arguments: `{"path":"root.go"}`}
		message := llm.Message{Role: llm.Assistant, Text: fmt.Sprintf("**Round %d** looks at:\n\n```go\n%s\n```", round, code[:400])}
		end := session.Entry{Kind: session.Done, Status: "completed"}
		if round%25 != 0 {
			message.Calls, end = []llm.Call{call}, session.Entry{Kind: session.Result, CallID: call.ID, Tool: "read", Status: "ok", Text: code}
		}
		add(session.Entry{Kind: session.Reply, Reply: &llm.Reply{Message: message, Usage: llm.Usage{Input: 6000, Output: 120}}})
		add(end)
	}
	return journal.ID()
}

// BenchmarkWebOpen1000Rounds runs from an empty tab, and a session that is not open, until its last round is drawn.
func BenchmarkWebOpen1000Rounds(b *testing.B) {
	home, root := b.TempDir(), b.TempDir()
	id := saveRounds(b, home, root, 1000)
	cmd := exec.Command("lode", "web", "-m", "openai:scripted", "--base-url", modeltest.Serve(b.Cleanup).URL, "--embedder", "none", "--remember=false")
	cmd.Dir, cmd.Env = root, []string{"HOME=" + home, "LODE_HOME=" + home, "PATH=" + os.Getenv("PATH")}
	server := browsertest.Serve(b, cmd)
	page := browsertest.Open(b, server)
	page.WaitFor("textarea")
	for b.Loop() {
		b.StopTimer()
		page.Go("about:blank")
		var open struct{ Chats []struct{ ID string } }
		server.Call("GET /chats", nil, &open)
		for _, c := range open.Chats {
			server.Call("DELETE /chats/"+c.ID, nil, nil)
		}
		b.StartTimer()
		page.Go("/#session=" + id)
		page.WaitText("Round 1000 ")
		page.Eval("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
	}
}
