// Package subagent lets the model give a job to another loop, with a context of its own. A [Team] is the tool that
// does so. The kinds of subagent are built in, or written by users as Markdown files with front matter.
//
// Its names may change in any release.
package subagent

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/frontmatter"
)

// The budget of a kind that names none.
const defaultTurns, defaultTokens = 20, 200_000

const maxName = 64

// Kind is a role that a subagent can be given.
type Kind struct {
	Name         string
	Description  string
	Instructions string
	Path         string // of its file; empty if it is built in
	MaxTurns     int    // requests
	MaxTokens    int    // in and out, over all requests

	model string // as the definition names it; empty for the parent's

	// Each holds the names of tools, of their servers or of their families.
	offered, altering, withheld []string
}

// parse reads a definition. It is called name unless it says otherwise.
func parse(name string, doc frontmatter.Document) (k Kind, err error) {
	k = Kind{Name: strings.ToLower(cmp.Or(doc.Text("name"), name)), Description: strings.Join(strings.Fields(doc.Text("description")), " "), Instructions: doc.Body}
	switch {
	case k.Name == "" || len(k.Name) > maxName || strings.Trim(k.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return k, fmt.Errorf("its name must be up to %d letters, digits, - and _, and is %.80q", maxName, k.Name)
	case k.Description == "":
		return k, errors.New("its front matter needs a description, by which the model chooses it")
	case k.Instructions == "":
		return k, errors.New("it needs instructions below its front matter")
	}
	if k.MaxTurns, err = number(doc, "maxTurns", defaultTurns); err != nil {
		return k, err
	}
	if k.MaxTokens, err = number(doc, "maxTokens", defaultTokens); err != nil {
		return k, err
	}
	if model := doc.Text("model"); !strings.EqualFold(model, "inherit") {
		k.model = model
	}
	k.grant(doc)
	return k, nil
}

func number(doc frontmatter.Document, field string, otherwise int) (int, error) {
	if !doc.Has(field) {
		return otherwise, nil
	}
	n, err := strconv.Atoi(doc.Text(field))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a whole number above 0, and is %.40q", field, doc.Text(field))
	}
	return n, nil
}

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
