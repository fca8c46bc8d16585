// Command remote measures lode on a throwaway OpenSearch cluster, that of
// `NODES=2 .ci/opensearch`. It publishes the repositories of a set of queries,
// times searches of them all, and kills the first node.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lode/lode/eval"
	"github.com/lode/lode/retrieve"
)

type bench struct {
	lode, set, repos string
	scratch          string
	remote           string // every node
	cases            []eval.Case
	chunks           int
}

func main() {
	var b bench
	flag.StringVar(&b.lode, "lode", "bin/lode", "the binary to measure")
	flag.StringVar(&b.set, "set", "", "labelled queries, with one commit of each repository")
	flag.StringVar(&b.repos, "repos", "", "the folder of their repositories")
	flag.Parse()
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run() (err error) {
	b.remote = os.Getenv("LODE_TEST_OPENSEARCH")
	if !strings.Contains(b.remote, ",") {
		return errors.New("run this under NODES=2 .ci/opensearch")
	}
	set, err := os.ReadFile(b.set)
	if err != nil {
		return err
	}
	if b.cases, err = eval.ReadSet(b.set, bytes.NewReader(set)); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "lode-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	for _, step := range []func() error{b.spreadShards, b.publish, b.quality, b.search, b.size, b.searchAndKill} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// call runs lode for its JSON. Nothing may be found, but a notice is a failure.
func (b *bench) call(reply any, args ...string) (time.Duration, error) {
	var out, complaints bytes.Buffer
	cmd := exec.Command(b.lode, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "LODE_INDEX_DIR="+filepath.Join(b.scratch, "index")), &out, &complaints
	began := time.Now()
	err := cmd.Run()
	took := time.Since(began)
	if args[0] == "search" && complaints.Len() > 0 || json.Unmarshal(out.Bytes(), reply) != nil {
		return 0, fmt.Errorf("lode %s: %w: %s", args[0], cmp.Or(err, errors.New("complained")), complaints.String())
	}
	return took, nil
}

func (b *bench) publish() error {
	corpora, err := eval.Corpora(context.Background(), b.cases, ".", b.repos)
	if err != nil {
		return err
	}
	corpora = slices.CompactFunc(corpora, func(a, b *eval.Corpus) bool { return a.Repository == b.Repository })
	for _, round := range []string{"Publishing", "Publishing again"} {
		var took time.Duration
		var files, chunks, sent int
		for _, c := range corpora {
			var receipt struct {
				Files, Chunks int
				Sent          int `json:"sent_files"`
			}
			one, err := b.call(&receipt, "index", "--json", "-C", c.Repository, "--publish", b.remote, "--commit", c.Revision, "--repo-name", c.Cases[0].Repo)
			if err != nil {
				return err
			}
			took, files, chunks, sent = took+one, files+receipt.Files, chunks+receipt.Chunks, sent+receipt.Sent
		}
		b.chunks = chunks
		fmt.Printf("%s %d repositories, %d files, %d chunks: %.1f s, %d files sent\n", round, len(corpora), files, chunks, took.Seconds(), sent)
	}
	return nil
}

func (b *bench) quality() error {
	for _, remote := range []string{"off", b.remote} {
		var report eval.Report
		if _, err := b.call(&report, "eval", "retrieval", "--json", b.set, "--repos", b.repos, "--mode", "hybrid", "--remote", remote); err != nil {
			return err
		}
		where := "through OpenSearch"
		if remote == "off" {
			where = "embedded"
		}
		fmt.Printf("ndcg@10 %s: %.3f\n", where, report.Modes[0].NDCG10)
	}
	return nil
}

// searchAll asks every query of all the repositories, each from a fresh process in an empty folder.
func (b *bench) searchAll(when string) (found [][]string, err error) {
	var times []time.Duration
	empty := filepath.Join(b.scratch, "empty")
	if err := os.MkdirAll(empty, 0o700); err != nil {
		return nil, err
	}
	for _, c := range b.cases {
		var reply struct{ Results []retrieve.Result }
		took, err := b.call(&reply, "search", "--json", "-C", empty, "--remote", b.remote, "--", c.Query)
		if err != nil {
			return nil, err
		}
		var places []string
		for _, r := range reply.Results {
			places = append(places, fmt.Sprint(r.Place(r.Path), ":", r.StartLine))
		}
		times, found = append(times, took), append(found, places)
	}
	slices.Sort(times)
	fmt.Printf("%d searches %s: median %d ms, 95th percentile %d ms, slowest %d ms\n", len(times), when,
		times[len(times)/2].Milliseconds(), times[len(times)*95/100].Milliseconds(), times[len(times)-1].Milliseconds())
	return found, nil
}

func (b *bench) search() error {
	_, err := b.searchAll("as published")
	return err
}

func (b *bench) searchAndKill() error {
	before, err := b.searchAll("once merged")
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(os.Getenv("LODE_TEST_OPENSEARCH_PIDS"), ",")
	pid, err := strconv.Atoi(first)
	if err != nil || pid < 2 {
		return errors.New("LODE_TEST_OPENSEARCH_PIDS names no node")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return err
	}
	after, err := b.searchAll("from the moment that the cluster manager is killed")
	if err != nil {
		return err
	}
	var same, all, kept, fewer int
	for i := range before {
		if slices.Equal(before[i], after[i]) {
			same++
		} else if len(after[i]) < len(before[i]) {
			fewer++
		}
		all += len(before[i])
		kept += len(slices.DeleteFunc(before[i], func(place string) bool { return !slices.Contains(after[i], place) }))
	}
	fmt.Printf("%d gave the same results in the same order, and %d gave fewer; %d of %d results stayed\n", same, fewer, kept, all)
	return nil
}

func (b *bench) request(method, path, body string, reply any) error {
	node, _, _ := strings.Cut(b.remote, ",")
	req, err := http.NewRequest(method, node+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s: %s", method, path, res.Status, text)
	}
	return json.Unmarshal(text, reply)
}

// spreadShards gives each node a primary and a replica, with the template that the manual shows.
func (b *bench) spreadShards() error {
	const template = `{"index_patterns": ["lode-files", "lode-chunks"], "template": {"settings": {"number_of_shards": 2}}}`
	return b.request(http.MethodPut, "/_index_template/lode", template, new(any))
}

// size measures one copy of the indexes as they are, and merged. Until the
// replicas have confirmed a document, the cluster also keeps it as it was sent.
func (b *bench) size() error {
	measure := func(when string) error {
		var stats struct {
			Indices map[string]struct {
				Primaries struct {
					Store struct {
						Bytes float64 `json:"size_in_bytes"`
					}
				}
			}
		}
		for _, step := range []string{"_flush", "_refresh", "_flush"} {
			if err := b.request(http.MethodPost, "/lode-*/"+step, "", new(any)); err != nil {
				return err
			}
		}
		time.Sleep(11 * time.Second) // for which the size is cached
		if err := b.request(http.MethodGet, "/lode-*/_stats/store", "", &stats); err != nil {
			return err
		}
		perChunk := func(index string) float64 { return stats.Indices[index].Primaries.Store.Bytes / float64(b.chunks) }
		fmt.Printf("Bytes per chunk %s: %.0f in lode-chunks and %.0f in lode-files\n", when, perChunk("lode-chunks"), perChunk("lode-files"))
		return nil
	}
	if err := measure("as published"); err != nil {
		return err
	}
	if err := b.request(http.MethodPost, "/lode-*/_forcemerge?max_num_segments=1", "", new(any)); err != nil {
		return err
	}
	return measure("once merged")
}
