package subagent

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/frontmatter"
)

// maxFiles bounds the search of one folder.
const maxFiles = 2000

//go:embed builtin
var builtin embed.FS

// Load returns the built-in kinds, and those of the Markdown files in and below
// folders. A later one replaces an earlier of the same name. A file that cannot
// be used is left out, and is among the problems.
func Load(folders ...string) (kinds []Kind, problems []error) {
	kinds = builtIn()
	for _, folder := range folders {
		seen := 0
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // it only ever skips
			if seen++; seen > maxFiles {
				problems = append(problems, fmt.Errorf("%s has over %d files, and the rest are left out", folder, maxFiles))
				return fs.SkipAll
			}
			if err == nil && (entry.IsDir() || filepath.Ext(name) != ".md" || strings.EqualFold(entry.Name(), "README.md")) {
				return nil
			}
			path, kind := filepath.Join(folder, name), Kind{}
			if err == nil {
				kind, err = read(path)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s is left out: %w", path, err))
			} else {
				kinds = append(slices.DeleteFunc(kinds, func(k Kind) bool { return k.Name == kind.Name }), kind)
			}
			return nil
		})
	}
	return kinds, problems
}

func read(path string) (Kind, error) {
	doc, err := frontmatter.Read(path)
	if err != nil {
		return Kind{}, err
	}
	kind, err := parse(strings.TrimSuffix(filepath.Base(path), ".md"), doc)
	kind.Path = path
	return kind, err
}

func builtIn() (kinds []Kind) {
	for _, name := range []string{"explore", "review", "test", "general"} {
		raw, _ := builtin.ReadFile("builtin/" + name + ".md") // without it, parse fails
		doc, _ := frontmatter.Parse(raw)
		kind, err := parse(name, doc)
		if err != nil {
			panic(err) // the files are part of the program
		}
		kinds = append(kinds, kind)
	}
	return kinds
}
