package input

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestRecall(t *testing.T) {
	home := t.TempDir()
	press(New(Options{History: OpenHistory(home, "a")}), "Fix retries\rtwo\nlines\rfix flags\r")
	for keys, want := range map[string]string{
		up:                              "fix flags",
		up + up + up + up:               "Fix retries",
		"draft" + up + up + down + down: "draft",
		"\x12fix\x12\r!":                "Fix retries!",
		"\x12linez\x7f\x05!":            "two\nlines!",
		"draft\x12fix" + esc:            "draft",
	} {
		m := New(Options{History: OpenHistory(home, "a")})
		if sent, _ := press(m, keys); m.Value() != want || sent != nil {
			t.Errorf("%q: %q, sent %v; want %q", keys, m.Value(), sent, want)
		}
	}
	if got := OpenHistory(home, "b").list(); len(got) > 0 {
		t.Errorf("another project has %q", got)
	}
}

func TestHistoryFile(t *testing.T) {
	home := t.TempDir()
	h := OpenHistory(home, ".")
	press(New(Options{History: h}), "kept\r private\ruse ghp_"+strings.Repeat("a1B2", 9)+"\rkept\r")
	info, err := os.Stat(h.path)
	if saved, _ := h.read(); err != nil || info.Mode().Perm() != 0o600 || !slices.Equal(saved, []string{"kept"}) || len(h.list()) != 3 {
		t.Fatalf("saved %q of %q: %v, %v", saved, h.list(), info, err)
	}

	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			for OpenHistory(home, ".").add(fmt.Sprint(i)) != nil { //nolint:revive // a busy machine may outlast the lock's wait
			}
		})
	}
	if writers.Wait(); len(OpenHistory(home, ".").list()) != 5 {
		t.Errorf("entries were lost: %q", h.list())
	}

	for i := range 20 {
		_ = h.add(fmt.Sprint(i, strings.Repeat(" x", 15_000)))
	}
	if saved, _ := h.read(); len(saved) != maxHistoryBytes/30_002 || !strings.HasPrefix(saved[0], "19 ") {
		t.Errorf("%d entries", len(saved))
	}

	for content, replaced := range map[string]bool{`{"version":1,"entr`: true, `{"version":2}`: false} {
		if err := os.WriteFile(h.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := OpenHistory(home, ".").add("new")
		if raw, _ := os.ReadFile(h.path); (err == nil) != replaced || (string(raw) != content) != replaced {
			t.Errorf("%s became %s: %v", content, raw, err)
		}
	}
}
