package main

import "testing"

func TestServedRelations(t *testing.T) {
	s := newServed(t).start()
	s.gives("search", `{"query": "who calls Backoff"}`, "retry.go:8  send (caller)", "!may be more")
	s.gives("search", `{"query": "who calls Backoff", "limit": 1}`, "may be more")
	s.gives("symbol", `{"name": "Backoff", "show": "callers", "depth": 2}`, "1 caller:\nretry.go:8  send: ")
	s.gives("symbol", `{"name": "send", "show": "callees"}`, "retry.go:4  Backoff: ")
	s.gives("symbol", `{"name": "send", "show": "subtypes"}`, "No subtypes found.")
	s.gives("symbol", `{"name": "Missing", "show": "callers"}`, "No code defines")
	s.refuses("symbol", `{"name": "send", "show": "friends"}`, "show must be")
	s.refuses("symbol", `{"name": "send", "show": "callers", "depth": 11}`, "depth must be from 1 to 10")
}
