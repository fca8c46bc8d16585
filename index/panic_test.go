package index_test

import (
	"fmt"
	"testing"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestAPanicInIndexingReachesTheCallerAndLeavesNoLock(t *testing.T) {
	dir, broken := t.TempDir(), true
	testenv.Write(t, dir, map[string]string{"a.go": "package a\n", "b.go": "package a\n"})
	ix, err := index.Open(dir, index.Options{Dir: t.TempDir(), Progress: func(string, int64, int64) {
		if broken {
			panic("broken")
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	update := func() (cause any) {
		defer func() { cause = recover() }()
		snapshot, err := ix.Update(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		snapshot.Close()
		return nil
	}
	if cause := update(); fmt.Sprint(cause) != "broken" {
		t.Errorf("the caller got %v", cause)
	}
	broken = false
	if cause := update(); cause != nil {
		t.Errorf("the next update got %v", cause)
	}
}
