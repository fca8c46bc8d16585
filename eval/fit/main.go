// Command fit fits the reranker's weights to labelled queries, and prints what
// they score when cross-validated by repository.
//
//	go run ./eval/fit -repos CLONES -out rerank/weights.txt SET.jsonl...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	repos := flag.String("repos", "", "folder of the sets' repositories")
	cache := flag.String("cache", "", "folder in which to keep each commit's index between runs")
	out := flag.String("out", "", "file to write the weights to")
	ablate := flag.Bool("ablate", false, "print what leaving out each feature costs")
	misses := flag.Bool("misses", false, "print the queries whose first file is wrong")
	flag.Parse()
	if err := run(flag.Args(), *repos, *cache, *out, *ablate, *misses); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(sets []string, repos, cache, out string, ablate, misses bool) error {
	if len(sets) == 0 {
		return errors.New("name at least one set of queries")
	}
	samples, err := collect(context.Background(), sets, repos, cache)
	if err != nil {
		return err
	}
	weights := train(samples, "")
	report(os.Stdout, samples, crossValidate(samples), misses)
	if ablate {
		reportAblation(os.Stdout, samples, weights)
	}
	if out == "" {
		return nil
	}
	return os.WriteFile(out, []byte(weights.String()), 0o644)
}
