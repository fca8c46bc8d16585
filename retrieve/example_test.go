package retrieve_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode/lode/index"
	"github.com/lode/lode/rerank"
	"github.com/lode/lode/retrieve"
)

func ExampleSearcher() {
	scratch, err := os.MkdirTemp("", "index")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)

	ix, err := index.Open(".", index.Options{Dir: scratch})
	if err != nil {
		log.Print(err)
		return
	}
	searcher := retrieve.Searcher{Source: &retrieve.Local{Index: ix}, Reranker: rerank.Features{}}
	results, err := searcher.Search(context.Background(), retrieve.Request{Query: "fuse rankings by reciprocal rank", Limit: 1})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(results[0].Path, results[0].Symbol)
	// Output: fuse.go fuse
}
