package chunker_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A release's archive carries NOTICES.txt, because go-tree-sitter has no licence for the C code in it.
func TestEveryLinkedGrammarHasItsNotice(t *testing.T) {
	const module = "github.com/smacker/go-tree-sitter"
	goList := func(args ...string) string {
		out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
		if err != nil {
			t.Fatalf("go list %v: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	read := func(path ...string) []byte {
		data, err := os.ReadFile(filepath.Join(path...))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}

	folder := goList("-m", "-f", "{{.Dir}}", module)
	var grammars []struct{ Language, URL, Revision string }
	if err := json.Unmarshal(read(folder, "_automation/grammars.json"), &grammars); err != nil {
		t.Fatal(err)
	}
	version := regexp.MustCompile(`sitterVersion = "(.+)"`).FindSubmatch(read(folder, "_automation/treesitter_updater/main.go"))
	linked := regexp.MustCompile(`(?m)^`+module+`/(\w+)`).FindAllStringSubmatch(goList("-deps", "../cmd/lode"), -1)
	if version == nil || linked == nil {
		t.Fatalf("the runtime's version is %q, and the grammars are %q", version, linked)
	}
	runtime := "https://github.com/tree-sitter/tree-sitter v" + string(version[1])
	sources := map[string]string{"runtime": runtime, "icu": runtime}
	for _, grammar := range linked {
		sources[grammar[1]] = "URL REVISION"
	}
	for _, g := range grammars {
		if sources[g.Language] != "" {
			sources[g.Language] = g.URL + " " + g.Revision
		}
	}

	notices := string(read("NOTICES.txt"))
	for name, source := range sources {
		heading := "#### " + name + " " + source + "\n"
		_, notice, _ := strings.Cut(notices, heading)
		notice, _, _ = strings.Cut(notice, "\n\n\n#### ")
		if !strings.Contains(notice, "Permission is hereby granted") && !strings.Contains(notice, "Redistribution") {
			t.Errorf("NOTICES.txt needs the licence of that revision, word for word, under the line\n%s", heading)
		}
	}
}
