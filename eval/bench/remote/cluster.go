package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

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
