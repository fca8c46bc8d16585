package navigate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve/navigate"
)

var project = map[string]string{
	"empty.py":            "\n",
	"binary.py":           "a\x00b",
	"node_modules/m/a.js": "function m() {}\n",
	"README.md":           "# Drain\n\nCall Drain last.\n",
	"a_test.go":           "package a\n\nfunc Drain() {}\n\nfunc TestIt() { Drain() }\n",
	"c/pool.h":            "int drain_all(int n);\n",
	"c/pool_impl.c":       "int drain_all(int n) {\n  return n;\n}\n",
	"js/counter.js":       "class Counter {\n  #bump() {}\n  tick() { this.#bump(); }\n}\n",
	"net/pool.go":         "package net\n\nconst size = 4\n\ntype Pool struct{}\n\n// Drain empties it.\nfunc (p *Pool) Drain(\n\tforce bool,\n) {\n\tprintln(\"Drain\")\n}\n\nfunc stop(p *Pool) { p.Drain(true); p.Drain(false) }\n",
	"network/far.go":      "package network\n\nfunc far() {}\n",
	"rb/set.rb":           "class Set\n  def empty?\n    true\n  end\n\n  def <<(x)\n  end\n\n  def any?\n    !empty?\n  end\nend\n",
	"py/größe.py":         "def größe():\r\n    pass\r\n\r\ndef x():\r\n    größe()\r\n\r\nx()\r\n",
}

func TestDefinitions(t *testing.T) {
	ix := indexOf(t, project)
	for name, want := range map[string]string{
		"Drain":         "net/pool.go:8 a_test.go:3 README.md:1",
		"Pool::Drain":   "net/pool.go:8",
		"pool.drain":    "net/pool.go:8",
		"drain_all":     "c/pool_impl.c:1 c/pool.h:1",
		"Counter.#bump": "js/counter.js:2",
		"Set#empty?":    "rb/set.rb:2",
		"<<":            "rb/set.rb:6",
		"größe":         "py/größe.py:1",
		"x":             "py/größe.py:4",
		"Server.Drain":  "",
		".":             "",
		"":              "",
	} {
		found, err := navigate.Lookup(t.Context(), ix, navigate.Question{Name: name, Limit: 9})
		var places []string
		for _, d := range found.Definitions {
			places = append(places, fmt.Sprintf("%s:%d", d.Path, d.Line))
		}
		if got := strings.Join(places, " "); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestReferences(t *testing.T) {
	ix := indexOf(t, project)
	for _, c := range []struct {
		name  string
		limit int
		want  string
	}{
		{"Pool.Drain", 9, "net/pool.go:14 in stop"},
		{"Drain", 9, "net/pool.go:14 in stop, a_test.go:5 in TestIt"},
		{"Drain", 1, "net/pool.go:14 in stop"},
		{"Counter.#bump", 9, "js/counter.js:3 in Counter.tick"},
		{"empty?", 9, "rb/set.rb:10 in Set.any?"},
		{"größe", 9, "py/größe.py:5 in x"},
		{"x", 1, "py/größe.py:7 in "},
		{"far", 9, ""},
		{"", 9, ""},
	} {
		found, err := navigate.Lookup(t.Context(), ix, navigate.Question{Name: c.name, Relations: []navigate.Relation{navigate.Uses}, Limit: c.limit})
		var places []string
		for _, r := range found.References {
			places = append(places, fmt.Sprintf("%s:%d in %s", r.Path, r.Line, r.Symbol))
		}
		if got := strings.Join(places, ", "); got != c.want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestOutlines(t *testing.T) {
	ix := indexOf(t, project)
	for _, c := range []struct {
		place  string
		tokens int
		want   string
	}{
		{"net/pool.go", 100, "3\tconst size = 4\n5\ttype Pool struct{}\n8-12\tfunc (p *Pool) Drain(force bool)\n14\tfunc stop(p *Pool) { p.Drain(true); p.Drain(false) }\n"},
		{"./net/pool.go", 20, "5\tPool\n8-12\tPool.Drain\n14\tstop\n(1 more symbols)\n"},
		{"net/", 100, "net/\n  pool.go: Pool, Drain, stop\n"},
	} {
		if got, err := navigate.OutlineOf(t.Context(), ix, c.place, c.tokens); got.Text != c.want || err != nil {
			t.Errorf("%s in %d tokens: got %q, %v", c.place, c.tokens, got.Text, err)
		}
	}
	for place, why := range map[string]string{
		"ne": "it is missing", "..": "outside the project", "empty.py": "it is empty", "binary.py": "it is skipped (binary)",
		"node_modules": "node_modules/ is skipped (dependency", "node_modules/m/a.js": "node_modules/ is skipped (dependency",
	} {
		if _, err := navigate.OutlineOf(t.Context(), ix, place, 100); !errors.Is(err, navigate.ErrBadPlace) || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v", place, err)
		}
	}
}

func TestAnOutlineKeepsAnyBudget(t *testing.T) {
	ix := indexOf(t, project)
	for _, place := range []string{".", "net/pool.go", "rb/set.rb"} {
		for tokens := -4; tokens < 100; tokens++ {
			got, err := navigate.OutlineOf(t.Context(), ix, place, tokens)
			if err != nil || textsize.EstimateTokens(got.Text) > max(tokens, 0) || tokens > 20 && got.Text == "" {
				t.Fatalf("%s in %d tokens: got %q, %v", place, tokens, got.Text, err)
			}
		}
	}
}
