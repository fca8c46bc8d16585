package embed_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/embedtest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func open(t *testing.T, name, url string) embed.Embedder {
	t.Helper()
	e, err := embed.Open(t.Context(), name, embed.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func query(t *testing.T, e embed.Embedder, text string) []float32 {
	t.Helper()
	vector, err := e.Query(t.Context(), text)
	if err != nil || len(vector) != e.Dimensions() {
		t.Fatalf("%d of %d dimensions, %v", len(vector), e.Dimensions(), err)
	}
	return vector
}

func begins(t *testing.T, vector []float32, want ...float32) {
	t.Helper()
	if got := vector[:len(want)]; !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
		t.Errorf("the vector begins %v, want %v", got, want)
	}
}

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func TestTheDefaultEmbedderKnowsRelatedWords(t *testing.T) {
	e := testenv.Embedder(t)
	questions := []string{"erase a picture", "purchase an automobile", "ship email"}
	vectors, err := e.Documents(t.Context(), []embed.Document{
		{Text: "func deleteImage(photo Photo)"}, {Path: "car/buy.go", Text: "func run()"}, {Symbol: "send_mail", Text: "pass"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, question := range questions {
		asked := query(t, e, question)
		begins(t, []float32{dot(asked, asked)}, 1)
		for j := range vectors {
			if j != i && dot(asked, vectors[j]) >= dot(asked, vectors[i]) {
				t.Errorf("%q is nearer to document %d than to %d", question, j, i)
			}
		}
	}
	if !slices.Equal(query(t, e, "parseHTTPDate"), query(t, e, "parse http date")) {
		t.Error("an identifier differs from its words")
	}
	if empty := query(t, e, "{ } 1 x"); dot(empty, empty) != 0 {
		t.Error("a text without words has a direction")
	}
}

func TestOtherWeightsAreNotTakenForTheDefault(t *testing.T) {
	embedtest.ServeHub(t, embedtest.Model2Vec())
	if _, err := embed.Open(t.Context(), embed.Default, embed.Options{}); err == nil || !strings.Contains(err.Error(), "checksum") || errors.Is(err, embed.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestModel2Vec(t *testing.T) {
	hub, folder := embedtest.ServeHub(t, embedtest.Model2Vec()), t.TempDir()
	testenv.Write(t, folder, embedtest.Model2Vec())
	for _, name := range []string{folder, "owner/animals", folder, "owner/animals"} {
		e := open(t, name, "")
		begins(t, query(t, e, "a morse, and unknown words"), 1, 0, 0)
		begins(t, query(t, e, "walrusBadger"), 0.4472, 0.8944)
		begins(t, query(t, e, "walrus walrus walrus walrus badger"), 0.7071, 0.7071)
	}
	if got := hub.Requests.Load(); got != 2 {
		t.Errorf("%d downloads of two files", got)
	}

	before := open(t, folder, "").ID()
	testenv.Write(t, folder, map[string]string{"tokenizer.json": strings.Replace(embedtest.Model2Vec()["tokenizer.json"], "morse", "sea horse", 1)})
	if open(t, folder, "").ID() == before {
		t.Error("a changed model keeps its id")
	}
}

func TestATruncatedTableIsFetchedAgain(t *testing.T) {
	embedtest.ServeHub(t, embedtest.Model2Vec())
	open(t, "owner/animals", "")
	for _, size := range []int64{0, 20, 1100} {
		if err := os.Truncate(filepath.Join(os.Getenv("LODE_MODEL_DIR"), "owner--animals", "table.v3"), size); err != nil {
			t.Fatal(err)
		}
		begins(t, query(t, open(t, "owner/animals", ""), "badger"), 0, 1)
	}
}

func TestWhatIsNoEmbedder(t *testing.T) {
	embedtest.ServeHub(t, nil)
	with := func(file, content string) string {
		folder := t.TempDir()
		testenv.Write(t, folder, embedtest.Model2Vec())
		testenv.Write(t, folder, map[string]string{file: content})
		return folder
	}
	for _, c := range []struct{ name, url, want string }{
		{"nonsense", "", "use default, none"},
		{"ollama:", "", "use default, none"},
		{"../no/folder", "", "use default, none"},
		{"owner/missing", "", "no such model"},
		{"openai:model", "no address", "not an http or https address"},
		{t.TempDir(), "", "has no model.safetensors"},
		{with("model.safetensors", "text"), "", "not a safetensors file"},
		{with("tokenizer.json", `{"model": {"type": "BPE"}}`), "", "BPE"},
		{with("tokenizer.json", `{"model": {"type": "WordPiece", "vocab": {"a": 0, "b": 1, "c": 2, "d": 3, "e": 4}}}`), "", "do not cover"},
	} {
		if _, err := embed.Open(t.Context(), c.name, embed.Options{URL: c.url}); !errors.Is(err, embed.ErrUnknown) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestTheLayoutsOfSentenceTransformers(t *testing.T) {
	for _, subfolder := range []string{"", "0_StaticEmbedding/"} {
		files, folder := map[string]string{}, t.TempDir()
		for name, content := range embedtest.Model2Vec() {
			// The padding goes from the header, so that its length holds.
			content = strings.Replace(content, "\n\t\t\"embeddings\": {\"dtype\": \"F32\", ", `"embedding.weight":{"dtype":"F32",`, 1)
			files[subfolder+name] = content
		}
		if !strings.Contains(files[subfolder+"model.safetensors"], "embedding.weight") {
			t.Fatal("the tensor was not renamed")
		}
		embedtest.ServeHub(t, files)
		testenv.Write(t, folder, files)
		for _, name := range []string{folder, "owner/animals"} {
			begins(t, query(t, open(t, name, ""), "walrusBadger"), 0.4472, 0.8944)
		}
	}
}
