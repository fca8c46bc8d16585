package undo_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/lode/lode/tools/undo"
)

// BenchmarkRecord measures what recording adds to a task of one action that
// changes nothing, in the folder LODE_TEST_BENCH_TREE, which it only reads.
func BenchmarkRecord(b *testing.B) {
	root := os.Getenv("LODE_TEST_BENCH_TREE")
	if root == "" {
		b.Skip("LODE_TEST_BENCH_TREE is not set")
	}
	tasks := 0
	record := func(b *testing.B, home, path string) {
		store, err := undo.Open(home, root)
		if err != nil {
			b.Fatal(err)
		}
		tasks++
		recorder, err := store.Record(b.Context(), fmt.Sprint(tasks), 1, "")
		if err != nil {
			b.Fatal(err)
		}
		end, err := recorder.Begin(b.Context(), undo.Action{Path: path})
		if err != nil || end() != nil || recorder.Close() != nil {
			b.Fatal("recording failed: ", err)
		}
	}
	b.Run("first-command", func(b *testing.B) {
		for b.Loop() {
			record(b, b.TempDir(), "")
		}
	})
	for name, path := range map[string]string{"later-command": "", "edit": "go.mod"} {
		b.Run(name, func(b *testing.B) {
			home := b.TempDir()
			record(b, home, path)
			for b.Loop() {
				record(b, home, path)
			}
		})
	}
}
