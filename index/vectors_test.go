package index_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/philippgille/chromem-go"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/embedtest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// Only an embedder leads from "morse" to a.txt.
var animals = files{"a.txt": "walrus\n", "b.txt": "badger\n"}

func TestTheInt8ScanAgreesWithExactSearch(t *testing.T) {
	const chunks, queries, k = 2000, 50, 10
	random := rand.New(rand.NewPCG(1, 2))
	p := newFolder(t, nil).withVectors()
	words := strings.Fields(`open close read write file folder path error context cancel lock thread user password session request response
		header body stream buffer flush encode decode image colour font layout window button click table column query commit branch merge
		price order customer payment refund address country language clock timer schedule worker signal process memory disk network route`)
	text := func(length int) (s string) {
		for range length {
			s += words[random.IntN(len(words))] + " "
		}
		return s + vocabulary[random.IntN(len(vocabulary))]
	}
	var document strings.Builder
	docs := make([]embed.Document, chunks)
	for i := range docs {
		docs[i] = embed.Document{Path: "a.md", Symbol: "x", Text: "# x\nx " + text(20) + "\n"}
		document.WriteString(docs[i].Text)
	}
	p.write(files{"a.md": document.String()})
	snapshot, err := p.open().Update(t.Context())
	p.must(err)
	defer snapshot.Close()
	scan, err := snapshot.Vectors(t.Context())
	p.must(err)

	exact, err := chromem.NewDB().CreateCollection("exact", nil, scan.Query)
	p.must(err)
	vectors, err := scan.Documents(t.Context(), docs)
	p.must(err)
	order := make([]int, chunks)
	for i, vector := range vectors {
		order[i] = i
		p.must(exact.AddDocument(t.Context(), chromem.Document{ID: strconv.Itoa(i), Embedding: vector}))
	}
	agreed := 0
	for range queries {
		query, err := scan.Query(t.Context(), text(5))
		p.must(err)
		want, err := exact.QueryEmbedding(t.Context(), query, k, nil, nil)
		p.must(err)
		similarities := scan.Similarities(query)
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(similarities[b], similarities[a]) })
		for _, r := range want {
			chunk, _ := strconv.Atoi(r.ID)
			if miss := similarities[chunk] - r.Similarity; max(miss, -miss) > 0.01 {
				t.Fatalf("cosine %v, want %v", similarities[chunk], r.Similarity)
			}
			if slices.Contains(order[:k], chunk) {
				agreed++
			}
		}
	}
	if recall := float64(agreed) / (queries * k); recall < 0.97 {
		t.Errorf("recall@10 is %.3f", recall)
	}
}

func TestVectorsAreAddedOnceTheWeightsCanBeHad(t *testing.T) {
	hub := embedtest.ServeHub(t, embedtest.Model2Vec())
	hub.Down.Store(true)
	p := newFolder(t, animals).embeddedBy("owner/animals", "")
	for range 3 {
		p.finds("walrus", "a.txt")
		p.noticed("BM25 only")
	}
	p.equal("attempts to download", hub.Requests.Load(), int32(1))

	hub.Down.Store(false)
	_, err := embed.Open(t.Context(), "owner/animals", embed.Options{Insist: true})
	p.must(err)
	p.finds("morse", "a.txt")
	p.noticed()
}

func TestAServerThatGoesAway(t *testing.T) {
	server := embedtest.Serve(t)
	p := newFolder(t, animals).embeddedBy("openai:animals", server.URL)
	p.finds("morse", "a.txt")
	longLived := p.open()
	_, err := search(t.Context(), longLived, "morse", nil)
	p.must(err)

	server.Close()
	p.write(files{"c.txt": "badger"})
	p.finds("badger", "b.txt", "c.txt")
	p.noticed("BM25 only")
	results, err := search(t.Context(), longLived, "badger", p.opts.Notify)
	p.must(err)
	p.equal("found by an index that was open", pathsOf(results), []string{"b.txt", "c.txt"})
	p.noticed("BM25 only")
}

func TestAQueryDoesNotWaitForASlowServer(t *testing.T) {
	testenv.Slow(t, "it waits for a timeout")
	server := embedtest.Serve(t)
	p := newFolder(t, animals).embeddedBy("openai:animals", server.URL)
	server.Stall.Store(true)
	p.finds("walrus", "a.txt")
	p.noticed("2 chunks have no vector yet")

	server.Stall.Store(false)
	p.finds("morse", "a.txt")
	p.noticed()
}

// documentsOf leaves out queries, which have no line for a path.
func documentsOf(server *embedtest.Server) int {
	return len(slices.DeleteFunc(server.Embedded(), func(input string) bool { return !strings.Contains(input, "\n") }))
}

func TestAServersVectorsArePaidForOnce(t *testing.T) {
	server := embedtest.Serve(t)
	p := newRepository(t, animals).embeddedBy("openai:animals", server.URL)
	p.update()
	p.equal("embedded at first", documentsOf(server), 2)

	// A process that was killed may have left a part of a record.
	caches, err := filepath.Glob(filepath.Join(p.opts.Dir, "vectors-*"))
	p.must(err)
	log, err := os.ReadFile(caches[0])
	p.must(err)
	p.must(os.WriteFile(caches[0], slices.Concat(log[:7], log), 0o600))

	second := p.at(filepath.Join(t.TempDir(), "second"))
	p.git("worktree", "add", "--quiet", second.root)
	second.finds("morse", "a.txt")
	p.equal("embedded for a worktree", documentsOf(server), 0)

	second.write(files{"b.txt": "one more walrus"})
	second.finds("morse", "a.txt", "b.txt")
	p.equal("embedded after an edit", documentsOf(server), 1)
}

func TestInterruptedEmbeddingIsKept(t *testing.T) {
	content := files{}
	for i := range 40 {
		content[fmt.Sprint(i, ".txt")] = "walrus\n"
	}
	server := embedtest.Serve(t)
	p := newFolder(t, content).embeddedBy("openai:animals", server.URL)
	ctx, cancel := context.WithCancel(t.Context())
	interrupted := p
	interrupted.opts.Progress = func(what string, done, _ int64) {
		if what == "embedding" && done > 0 {
			cancel()
		}
	}
	snapshot, err := interrupted.open().Update(ctx)
	p.must(err)
	defer snapshot.Close()
	if err := snapshot.Embed(ctx); err == nil {
		t.Fatal("it was not interrupted")
	}
	p.equal("vectors", p.update().Vectors, 40)
	p.equal("embedded in all", documentsOf(server), 40)
}

func TestTwoEmbeddersVectorsNeverMix(t *testing.T) {
	server := embedtest.Serve(t)
	p := newFolder(t, animals)
	p.embeddedBy("openai:animals", server.URL).finds("morse", "a.txt")
	p.embeddedBy("openai:mirrored", server.URL).finds("morse", "a.txt")
	p.noticed("the embedder has changed")
	p.equal("files of vectors", len(p.stored("*.vectors")), 1)
}

func TestSearchThroughARealOllama(t *testing.T) {
	p := newFolder(t, files{"a.py": "def delete_image(photo): pass\n", "b.py": "def parse_number(digits): pass\n"})
	p = p.embeddedBy("ollama:lode-embed", modeltest.Ollama(t))
	p.equal("vectors", p.update().Vectors, 2)
	if results := p.search("erase picture"); len(results) == 0 || results[0].Path != "a.py" {
		t.Errorf("got %+v", results)
	}
	p.noticed()
}
