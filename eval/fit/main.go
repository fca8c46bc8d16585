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
	"strings"
)

func main() {
	repos := flag.String("repos", "", "folder of the sets' repositories")
	packs := flag.String("packs", "", "further sets, separated by commas, from which only packs learn")
	history := flag.Int("history", 45, "how many commits of each repository packs learn from too")
	out := flag.String("out", "", "file to write the weights to")
	ablate := flag.Bool("ablate", false, "print what leaving out each feature costs")
	misses := flag.Bool("misses", false, "print the queries whose first file is wrong")
	flag.Parse()
	if err := run(flag.Args(), strings.FieldsFunc(*packs, func(r rune) bool { return r == ',' }), *repos, *out, *history, *ablate, *misses); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(sets, packs []string, repos, out string, history int, ablate, misses bool) error {
	if len(sets) == 0 {
		return errors.New("name at least one set of queries")
	}
	samples, err := readSets(sets, false)
	more, moreErr := readSets(packs, true)
	if err := errors.Join(err, moreErr); err != nil {
		return err
	}
	samples, err = collect(context.Background(), append(samples, more...), repos, history)
	if err != nil {
		return err
	}
	metrics, needs := crossValidate(samples)
	weights := train(samples, "")
	weights.Needs = needs
	report(os.Stdout, samples, metrics, misses)
	if ablate {
		reportAblation(os.Stdout, samples, weights)
	}
	if out == "" {
		return nil
	}
	return os.WriteFile(out, []byte(weights.String()), 0o644)
}
