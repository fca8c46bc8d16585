package main

import "testing"

func TestServedSearchSaysHowSureItIs(t *testing.T) {
	s := newServed(t).start()
	s.gives("search", `{"query": "backoff after a failed attempt"}`, "retry.go:4", "!weak match", "!searched for")
	s.gives("search", `{"query": "bakcoff attempt"}`, `[searched for "backoff attempt"]`, "retry.go:4")
	s.gives("search", `{"query": "kafka consumer partition rebalance attempt"}`, "[weak match")
}
