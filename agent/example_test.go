package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/lode/lode/agent"
)

// scriptedModel stands in for a model behind OpenAI's protocol. It writes a file, and then says that it is done.
func scriptedModel() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Role string } }
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			http.NotFound(w, r)
			return
		}
		choice := `{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"write","arguments":"{\"path\":\"hello.txt\",\"content\":\"hello\\n\"}"}}]},"finish_reason":"tool_calls"}`
		if request.Messages[len(request.Messages)-1].Role == "tool" {
			choice = `{"delta":{"content":"That is all."},"finish_reason":"stop"}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[%s]}\n\ndata: [DONE]\n\n", choice)
	}))
}

func Example() {
	model := scriptedModel()
	defer model.Close()
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	conversation, err := agent.Open(ctx, dir, agent.Options{
		Model:       "openai:scripted",
		BaseURL:     model.URL,
		TestCommand: "grep -q hello hello.txt",
		Approve: func(_ context.Context, action agent.Approval) agent.Decision {
			fmt.Println("asked:", action.Effect, action.Subject)
			return agent.Decision{Allow: action.Effect == "change"}
		},
	})
	if err != nil {
		panic(err)
	}
	defer conversation.Close()

	result, err := conversation.Run(ctx, "add a greeting")
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Answer)
	fmt.Println(result.Changes[0].Kind, result.Changes[0].Path, "and the tests", result.Tests)

	undone, err := conversation.Undo(ctx)
	if err != nil {
		panic(err)
	}
	fmt.Println("taken back:", undone.Restored)
	// Output:
	// asked: change hello.txt
	// That is all.
	// created hello.txt and the tests passed
	// taken back: [hello.txt]
}

// With no Approve, an edit is refused. The events show it.
func ExampleEvent() {
	model := scriptedModel()
	defer model.Close()
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	conversation, err := agent.Open(ctx, dir, agent.Options{
		Model:   "openai:scripted",
		BaseURL: model.URL,
		OnEvent: func(event agent.Event) {
			var call struct{ Name, Status string }
			if event.Type == "tool_result" && json.Unmarshal(event.JSON, &call) == nil {
				fmt.Println(call.Name, "was", call.Status)
			}
		},
	})
	if err != nil {
		panic(err)
	}
	defer conversation.Close()

	result, err := conversation.Run(ctx, "add a greeting")
	fmt.Println("status:", result.Status, "error:", err != nil)
	_, err = os.Stat(filepath.Join(dir, "hello.txt"))
	fmt.Println("written:", err == nil)
	// Output:
	// write was denied
	// status: refused error: true
	// written: false
}
