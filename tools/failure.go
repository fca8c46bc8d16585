package tools

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/retrieve"
)

// A failure names its own places, so it needs less searching than a task does.
const (
	maxFailurePlaces = 4
	linesAbovePlace  = 8 // what leads up to a failing line says more than what follows it
	linesBelowPlace  = 3
)

// placePattern matches a.go:12, "a.py", line 12 and a.ts(12,3).
var placePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([^\s"'()\[\]:]+\.\w+)(?::\[?|", line |\()(\d+)`)
})

var buildFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[(build|setup) failed\]|could not compile|COMPILATION ERROR|\b(Syntax|Indentation)Error\b|error TS\d+`)
})

// wrapperLine is what the program that started the tests says of their failure. It leads only to its own settings.
var wrapperLine = lazyRegexp(`(?m)^(make(\[\d+\])?: \*\*\*|npm (ERR!|error)) .*`)

// forFailure implements [Workspace.RetrieveFailure].
func (rt retriever) forFailure(ctx context.Context, scope Scope, output string) (Output, error) {
	paths, err := rt.index.Paths(ctx)
	if err != nil {
		return Output{}, err
	}
	places := certain(rt.placesIn(output, paths))
	if len(places) > 0 && buildFailure().MatchString(output) { // the places are all there is to it
		return rt.pack(scope, places, true), nil
	}
	results, err := rt.searcher.Search(ctx, taskRequest(wrapperLine().ReplaceAllString(output, "")))
	if err != nil {
		return Output{}, err
	}
	results = slices.DeleteFunc(results, func(r retrieve.Result) bool { return covers(places, r.Path, r.StartLine, r.EndLine) })
	if len(results) > 0 && results[0].Score >= likelyMatch {
		results[0].Score = 1 // the model has to look somewhere
	}
	return rt.pack(scope, append(places, results...), true), nil
}

func (rt retriever) placesIn(output string, paths []string) []retrieve.Result {
	var places []retrieve.Result
	for _, found := range placePattern().FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(found[2]) // one too large is past the end of the file
		path := rt.projectPath(found[1], paths)
		if path == "" || len(places) == maxFailurePlaces || covers(places, path, line, line) {
			continue
		}
		f, err := rt.load(path)
		if lines := textfile.Lines(f.text); err == nil && !f.secret() && line >= 1 && line <= len(lines) {
			first, last := max(1, line-linesAbovePlace), min(len(lines), line+linesBelowPlace)
			places = append(places, retrieve.Result{Path: path, StartLine: first, EndLine: last, Text: strings.Join(lines[first-1:last], "\n")})
		}
	}
	return places
}

func covers(places []retrieve.Result, path string, first, last int) bool {
	return slices.ContainsFunc(places, func(p retrieve.Result) bool { return p.Path == path && p.StartLine <= first && last <= p.EndLine })
}

// projectPath finds the one project file that name stands for, or "". Many runners
// give only the end of a path.
func (rt retriever) projectPath(name string, paths []string) string {
	if path, err := rt.locate(name); err == nil && slices.Contains(paths, path) {
		return path
	}
	ending, meant := "/"+filepath.ToSlash(filepath.Clean(name)), ""
	for _, path := range paths {
		if strings.HasSuffix(path, ending) {
			if meant != "" {
				return ""
			}
			meant = path
		}
	}
	return meant
}
