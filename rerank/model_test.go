package rerank_test

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

// The reference scores are the logits of BertForSequenceClassification in
// Hugging Face's transformers, with pairs cut to 256 tokens.
func TestCrossEncoderAgreesWithTheReference(t *testing.T) {
	var cases []struct {
		Query, Passage string
		Score          float64
	}
	data, err := os.ReadFile("testdata/cross-encoder.json")
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the reference scores", err)
	}
	model := &rerank.CrossEncoder{Insist: true}
	for _, c := range cases {
		scores, err := model.Score(t.Context(), c.Query, []string{c.Passage})
		testenv.Need(t, "the cross-encoder's weights", err)
		if math.Abs(scores[0]-c.Score) > 1e-3 {
			t.Errorf("%q with %.30q: got %f, want %f", c.Query, c.Passage, scores[0], c.Score)
		}
	}
}

// favouring serves /v1/rerank. It likes passages that hold word, and refuses any longer than limit.
func favouring(t *testing.T, word string, limit int) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model, Query string
			Documents    []string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/rerank" || request.Model != "judge" || r.Header.Get("Authorization") != "Bearer key" {
			http.NotFound(w, r)
			return
		}
		var results []map[string]int
		for i, passage := range slices.Backward(request.Documents) {
			if len(passage) > limit {
				http.Error(w, "input is too large to process", http.StatusInternalServerError)
				return
			}
			results = append(results, map[string]int{"index": i, "relevance_score": strings.Count(passage, word)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAServerDecidesBetweenEquals(t *testing.T) {
	dir, body := t.TempDir(), "def retry_request():\n"+strings.Repeat("    send_again(request)\n", 50)
	testenv.Write(t, dir, map[string]string{"a.py": body, "b.py": body})
	first := func(address string) (path string, notices []string) {
		model, err := rerank.NewServer(address, "judge", "key")
		if err != nil {
			t.Fatal(err)
		}
		s := searcherOf(t, dir, &rerank.Blend{Model: model, Notify: func(n string) { notices = append(notices, n) }})
		search(t, s, retrieve.Request{Query: "retry"})
		return search(t, s, retrieve.Request{Query: "retry"})[0].Path, notices
	}
	for _, ending := range []string{"", "/v1", "/v1/rerank/"} {
		for _, want := range []string{"a.py", "b.py"} {
			if got, notices := first(favouring(t, want, 800).URL + ending); got != want || notices != nil {
				t.Errorf("at %q: got %s and %q, want %s", ending, got, notices, want)
			}
		}
	}
	byFeatures := search(t, searcherOf(t, dir, rerank.Features{}), retrieve.Request{Query: "retry", OnePerFile: true})
	if got, notices := first(favouring(t, byFeatures[1].Path, 0).URL); got != byFeatures[0].Path || len(notices) != 1 || !strings.Contains(notices[0], "input is too large") {
		t.Errorf("with a failing server: got %s and %q", got, notices)
	}
}

// The fields are those of Client.rerank and RerankingObject in the voyageai package.
func TestABusyVoyage(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model, Query string
			Documents    []string
			TopK         int `json:"top_k"`
		}
		strict := json.NewDecoder(r.Body)
		strict.DisallowUnknownFields()
		if err := strict.Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if asked.Add(1) == 1 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			_, _ = w.Write([]byte(`{"object": "list", "data": [{"index": 1, "relevance_score": 0.75}, {"index": 0, "relevance_score": 0.25}]}`))
		}
	}))
	defer server.Close()
	model, _ := rerank.NewServer(server.URL+"/v1", "rerank-2", "")
	if scores, err := model.Score(t.Context(), "q", []string{"a", "b"}); !slices.Equal(scores, []float64{0.25, 0.75}) {
		t.Errorf("got %v, %v", scores, err)
	}
}
