package embedtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Hub stands in for Hugging Face, with the same files for every model.
type Hub struct {
	Down     atomic.Bool
	Requests atomic.Int32
}

// ServeHub points HF_ENDPOINT at a new Hub, and LODE_MODEL_DIR at an empty folder.
func ServeHub(t testing.TB, files map[string]string) *Hub {
	h := &Hub{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.Requests.Add(1)
		_, name, _ := strings.Cut(r.URL.Path, "/resolve/main/")
		switch content, ok := files[name]; {
		case h.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case !ok:
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, content)
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": server.URL, "LODE_MODEL_DIR": t.TempDir(), "HF_HUB_OFFLINE": "", "HF_TOKEN": ""} {
		t.Setenv(name, value)
	}
	return h
}

// Server is an OpenAI-compatible embedder. To it a morse is a walrus, and the
// model "mirrored" has its dimensions the other way round.
type Server struct {
	*httptest.Server
	MaxInput atomic.Int32 // if set, a longer input is refused
	Stall    atomic.Bool  // a request for several inputs gets no answer

	mu     sync.Mutex
	inputs []string
}

// Serve starts a Server for the length of the test.
func Serve(t testing.TB) *Server {
	t.Setenv("LODE_EMBEDDER_KEY", "")
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /embeddings", s.embed)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// Embedded returns the inputs that were answered since the last call.
func (s *Server) Embedded() (inputs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inputs, s.inputs = s.inputs, nil
	return inputs
}

func (s *Server) embed(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	body, _ := io.ReadAll(r.Body)
	limit := int(s.MaxInput.Load())
	if json.Unmarshal(body, &request) != nil || limit > 0 && slices.ContainsFunc(request.Input, func(input string) bool { return len(input) > limit }) {
		http.Error(w, "the input is too long", http.StatusBadRequest)
		return
	}
	if s.Stall.Load() && len(request.Input) > 1 {
		<-r.Context().Done()
		return
	}
	var data []map[string]any
	for i, input := range slices.Backward(request.Input) { // only the index gives the order
		vector := []int{strings.Count(input, "walrus") + strings.Count(input, "morse"), strings.Count(input, "badger")}
		if request.Model == "mirrored" {
			slices.Reverse(vector)
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	s.mu.Lock()
	s.inputs = append(s.inputs, request.Input...)
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
