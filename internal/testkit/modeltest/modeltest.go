// Package modeltest has what tests need in place of a hosted model: a scripted
// endpoint on loopback that speaks every wire format, and the way to a real Ollama.
package modeltest

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Reply is one scripted response.
type Reply struct {
	Text   string
	Calls  []Call
	Finish string // the finish reason, if not the usual one

	Reasoning string // in a format that signs it, with [Signature]
	Cached    int    // tokens of the prompt
	// Extra is a last delta of a chat completion, for a provider's own fields.
	Extra map[string]any
	// Broken ends the stream after the text, without the events that close it.
	Broken bool

	// Status, unless 0, makes the response an error with Text as its message.
	// It asks for a retry after a millisecond, which takes the script's next reply.
	Status int
	// Before runs when the request has arrived, and After when the stream is sent and still open.
	Before, After func()
	// Choose, if not nil, gives the reply in this one's place, for a request whose turn cannot be foreseen.
	Choose func(Request) Reply
}

// Call is a scripted tool call.
type Call struct{ Name, Arguments string }

// Say is a reply of text alone.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply of tool calls, given as name, arguments, name, arguments...
func Use(words ...string) Reply {
	var reply Reply
	for pair := range slices.Chunk(words, 2) {
		reply.Calls = append(reply.Calls, Call{pair[0], pair[1]})
	}
	return reply
}

// Request is what the endpoint was sent.
type Request struct {
	Body          []byte `json:"-"`
	Authorization string `json:"-"`
	Address       string `json:"-"` // the host and path

	Messages []Message       `json:"messages"`
	Tools    json.RawMessage `json:"tools"`
}

// Message is one message of a Request.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	CallID  string `json:"tool_call_id"`
}

// Last is the text of the request's last message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Content }

// Server answers requests with its script, in order, and then with errors:
// the script's last reply again, if that is one.
type Server struct {
	URL string // the base URL
	// Ollama, set before any request, has it say that each model is an Ollama's, and can do everything.
	Ollama bool

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// Serve starts a server, and has cleanup stop it.
func Serve(cleanup func(func()), script ...Reply) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.answer))
	cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Requests lists what has been asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	if s.Ollama && strings.HasSuffix(r.URL.Path, "/api/show") {
		_, _ = io.WriteString(w, `{"capabilities": ["completion", "tools", "thinking", "vision"]}`)
		return
	}
	body, _ := io.ReadAll(r.Body) // a short body fails to decode
	request := Request{Body: body, Authorization: r.Header.Get("Authorization"), Address: r.Host + r.URL.Path}
	_ = json.Unmarshal(body, &request) // a message with an image has no plain Content, and is only in the Body
	if r.URL.Path == "/v1/models" { // as vLLM has it
		_, _ = io.WriteString(w, `{"data": [{"id": "scripted", "owned_by": "vllm", "max_model_len": 16384}]}`)
		return
	}
	write := formatAt(r.URL.Path)
	if write == nil || !json.Valid(body) {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	turn := len(s.requests)
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	reply := Reply{Status: http.StatusInternalServerError, Text: "the script has ended"}
	if turn < len(s.script) {
		reply = s.script[turn]
	} else if last := len(s.script) - 1; last >= 0 && s.script[last].Status != 0 {
		reply.Status, reply.Text = s.script[last].Status, s.script[last].Text
	} else {
		w.Header().Set("X-Should-Retry", "false")
	}
	if reply.Choose != nil {
		reply = reply.Choose(request)
	}
	if reply.Before != nil {
		reply.Before()
	}
	if reply.Status != 0 {
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(reply.Status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": reply.Text}}) // the client may be gone
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(stream{w, reply, turn, len(body) / 4})
	if reply.After != nil {
		_ = http.NewResponseController(w).Flush() // the client may be gone
		reply.After()
	}
}

// DeadAddress is a loopback host and port on which nothing listens.
func DeadAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Ollama returns the address of the server that .ci/ollama starts. Without one
// it skips the test, or in CI fails it.
func Ollama(t testing.TB) string {
	t.Helper()
	address := os.Getenv("LODE_TEST_OLLAMA")
	if address == "" {
		const missing = "LODE_TEST_OLLAMA is not set: run the tests through .ci/ollama"
		if os.Getenv("CI") == "true" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	return address
}
