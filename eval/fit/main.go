// Command fit fits the reranker's weights to labelled queries, and prints what
// they score when cross-validated by repository.
//
//	go run ./eval/fit -repos CLONES -out rerank/weights.txt SET.jsonl[:WEIGHT]...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
)

type options struct {
	sets, unseen   []string
	repos, out     string
	history        int
	ablate, misses bool
}

func main() {
	var o options
	flag.StringVar(&o.repos, "repos", "", "folder of the sets' repositories")
	flag.Func("unseen", "a further set, which is measured and not learnt from", func(set string) error {
		o.unseen = append(o.unseen, set)
		return nil
	})
	flag.IntVar(&o.history, "history", 45, "how many commits of each repository packs learn from too")
	flag.StringVar(&o.out, "out", "", "file to write the weights to")
	flag.BoolVar(&o.ablate, "ablate", false, "print what leaving out each feature costs")
	flag.BoolVar(&o.misses, "misses", false, "print the queries whose first file is wrong")
	flag.Parse()
	o.sets = flag.Args()
	debug.SetGCPercent(20) // the samples take gigabytes
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func (o options) run() error {
	if len(o.sets) == 0 {
		return errors.New("name at least one set of queries")
	}
	samples, err := readSets(o.sets, 1)
	unseen, unseenErr := readSets(o.unseen, 0)
	if err := errors.Join(err, unseenErr); err != nil {
		return err
	}
	samples, err = collect(context.Background(), slices.Concat(samples, strays(samples), unseen), o.repos, o.history)
	if err != nil {
		return err
	}
	weights := train(samples, "")
	report(os.Stdout, samples, crossValidate(samples, weights), o.misses)
	if o.ablate {
		reportAblation(os.Stdout, samples, weights)
	}
	if o.out == "" {
		return nil
	}
	return os.WriteFile(o.out, []byte(weights.String()), 0o644)
}
