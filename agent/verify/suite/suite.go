// Package suite knows about a project's tests: which commands test a change,
// what their output says has failed, and whether it failed before the change.
//
// Its names may change in any release.
package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/chunker"
)

// Suite is a way to run the tests of one project. A repository may hold several.
type Suite struct {
	Dir     string // the project's folder, relative to the root; empty for the root itself
	Command string // runs in Dir

	Covers []string // the changed files that it tests
	kind   *kind    // nil for a command that the user gave
}

// Line is the command line that runs the suite from the root.
func (s Suite) Line() string { return s.within(s.Command) }

func (s Suite) within(command string) string {
	if s.Dir == "" {
		return command
	}
	return "cd " + quotePath(s.Dir) + " && " + command
}

// Lines names several suites.
func Lines(suites []Suite) string {
	var lines []string
	for _, s := range suites {
		lines = append(lines, s.Line())
	}
	return strings.Join(lines, ", ")
}

// Tree is a repository's files, as they are or as they were.
type Tree struct {
	Root string
	// Earlier has the former content of the files that have changed since, and nil for one that was not there.
	Earlier map[string][]byte
}

// AtRoot lists the suites of the tree's top folder.
func (t Tree) AtRoot() []Suite { return project{t, "."}.suites() }

// For chooses the suites that test the changed files, and names the changed code that none of them covers.
func (t Tree) For(changed []string) (suites []Suite, untested []string) {
	type place struct{ dir, language, name string }
	known := map[place][]Suite{} // a task may change thousands of files in one folder
	for _, file := range changed {
		at := place{dir: homeOf(file)}
		if at.dir == path.Dir(file) {
			at.language = codeLanguage(file)
		}
		if IsManifest(file) {
			at.name = path.Base(file)
		}
		found, seen := known[at]
		if !seen {
			found = project{t, at.dir}.covering(at.language, at.name)
			known[at] = found
		}
		covered := len(found) > 0
		if !covered && at.language != "" {
			untested = append(untested, file)
			found = project{t, at.dir}.covering("", "") // they may still use it, as a server does its scripts
		}
		for _, s := range found {
			i := slices.IndexFunc(suites, func(other Suite) bool { return other.Line() == s.Line() })
			if i < 0 {
				i, suites = len(suites), append(suites, s)
			}
			if covered {
				suites[i].Covers = append(suites[i].Covers, file)
			}
		}
	}
	return suites, untested
}

// covering finds the suites for a file of p's folder: those of the nearest project in its language or with a
// manifest of its name, and for any other file, such as a template, those of the nearest project of any kind.
func (p project) covering(language, name string) []Suite {
	for i := range kinds {
		k := &kinds[i]
		if k.isManifest(name) || slices.Contains(strings.Fields(k.languages), language) {
			if s, ok := k.nearest(p); ok {
				return []Suite{s}
			}
		}
	}
	for at := range p.upwards() {
		if s, ok := makeKind.at(at); ok && language != "" {
			return []Suite{s}
		}
		if language != "" {
			continue
		}
		if suites := at.suites(); len(suites) > 0 {
			return suites
		}
	}
	return nil
}

// suites are those of this very folder. A Makefile counts only if there is no other, as it mostly wraps them.
func (p project) suites() (found []Suite) {
	for i := range kinds {
		if s, ok := kinds[i].at(p); ok {
			found = append(found, s)
		}
	}
	if s, ok := makeKind.at(p); ok && found == nil {
		return []Suite{s}
	}
	return found
}

// homeOf is a file's folder, or for test data, which may look like a project, the folder that holds the data.
func homeOf(file string) string {
	parts := strings.Split(path.Dir(file), "/")
	data := slices.IndexFunc(parts, func(part string) bool {
		return slices.Contains([]string{"testdata", "fixtures", "__fixtures__", "vendor", "node_modules"}, part)
	})
	if data >= 0 {
		parts = parts[:data]
	}
	return path.Clean(path.Join(parts...))
}

// codeLanguage is empty for a file that is no program by itself, which the code around it reads or is generated from.
func codeLanguage(file string) string {
	language := chunker.LanguageOf(file, nil)
	if chunker.ClassOf(language) != chunker.Code || slices.Contains([]string{"sql", "protobuf", "graphql", "shader"}, language) {
		return ""
	}
	return language
}

// IsCode reports whether a file is one that tests are expected to cover.
func IsCode(file string) bool { return homeOf(file) == path.Dir(file) && codeLanguage(file) != "" }

// IsManifest reports whether a file may say how a project's tests are run.
func IsManifest(file string) bool {
	name := path.Base(file)
	return makeKind.isManifest(name) || slices.ContainsFunc(kinds, func(k kind) bool { return k.isManifest(name) })
}
