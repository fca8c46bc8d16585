package search_test

import (
	"context"
	"fmt"
	"os"
	"testing/fstest"

	"github.com/lode/lode/search"
)

// newProject makes a folder with two files.
func newProject() string {
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		panic(err)
	}
	err = os.CopyFS(dir, fstest.MapFS{
		"retry.go": {Data: []byte("package shop\n\n// Backoff doubles the delay after each attempt.\nfunc Backoff(attempt int) int {\n\treturn 100 << attempt\n}\n")},
		"cart.py":  {Data: []byte("def total_price(items):\n    return sum(item.price for item in items)\n")},
	})
	if err != nil {
		panic(err)
	}
	return dir
}

func Example() {
	dir := newProject()
	defer os.RemoveAll(dir)

	index, err := search.Open(dir, search.Options{Embedder: "none"}) // nothing to download
	if err != nil {
		panic(err)
	}
	defer index.Close()

	results, err := index.Search(context.Background(), search.Query{Text: "how is the total price found?", Limit: 1})
	if err != nil {
		panic(err)
	}
	for _, r := range results {
		fmt.Printf("%s:%d-%d %s\n", r.Path, r.StartLine, r.EndLine, r.Symbol)
	}
	// Output: cart.py:1-2 total_price
}

func ExampleIndex_Context() {
	dir := newProject()
	defer os.RemoveAll(dir)

	index, err := search.Open(dir, search.Options{Embedder: "none"})
	if err != nil {
		panic(err)
	}
	defer index.Close()

	pack, err := index.Context(context.Background(), search.Query{Text: "cap the backoff delay", Languages: []string{"go"}}, 500)
	if err != nil {
		panic(err)
	}
	fmt.Println(pack.Spans[0].Path, pack.Tokens <= 500)
	// Output: retry.go true
}
