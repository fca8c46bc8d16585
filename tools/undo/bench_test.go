package undo_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lode/lode/internal/testkit/testenv"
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

// act records one command, which work stands for.
func act(b testing.TB, store *undo.Store, session string, work func()) {
	recorder, err := store.Record(b.Context(), session, 1, "")
	if err != nil {
		b.Fatal(err)
	}
	end, err := recorder.Begin(b.Context(), undo.Action{})
	if err != nil {
		b.Fatal(err)
	}
	work()
	if err := errors.Join(end(), recorder.Close()); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkFirstCommandOnManyFiles(b *testing.B) {
	root, files := b.TempDir(), map[string]string{}
	for i := range 30_000 {
		files[fmt.Sprintf("%d/%d.go", i/30, i)] = strings.Repeat(fmt.Sprintln("// line of", i), 200)
	}
	testenv.Write(b, root, files)
	for b.Loop() {
		store, err := undo.Open(b.TempDir(), root)
		if err != nil {
			b.Fatal(err)
		}
		act(b, store, "s", func() {})
	}
}

// BenchmarkUndoADeepTree brings back a chain of folders, each with a file.
func BenchmarkUndoADeepTree(b *testing.B) {
	for _, depth := range []int{200, 400, 800} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			root, files := b.TempDir(), map[string]string{}
			for i := range depth {
				files[strings.Repeat("d/", i+1)+"f"] = fmt.Sprintln(i)
			}
			testenv.Write(b, root, files)
			for b.Loop() {
				b.StopTimer()
				store, err := undo.Open(b.TempDir(), root)
				if err != nil {
					b.Fatal(err)
				}
				act(b, store, "s", func() { os.RemoveAll(root + "/d") })
				b.StartTimer()
				task, release, err := store.Find(b.Context(), "s")
				if err != nil {
					b.Fatal(err)
				}
				if out, err := task.Undo(b.Context()); err != nil || len(out.Files) != 2*depth {
					b.Fatalf("%d paths are back: %v", len(out.Files), err)
				}
				release()
			}
		})
	}
}
