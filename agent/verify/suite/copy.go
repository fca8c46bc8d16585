package suite

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

//go:embed sitecustomize.py
var pythonWatch []byte

const watchDir = ".lode-watch"

// Copy is a copy of a project, in which tests must not reach the project's own code.
type Copy struct {
	Root, Dir string   // the project and the copy, with links resolved
	Shared    []string // the folders of packages that the two have in common
}

// Line prepares the copy, and returns the command line that runs command in it.
func (c Copy) Line(command string) (string, error) {
	watch, places := filepath.Join(c.Dir, watchDir), []string{c.Root}
	for _, name := range c.Shared {
		places = append(places, filepath.Join(c.Root, name))
	}
	err := errors.Join(os.Mkdir(watch, 0o700),
		os.WriteFile(filepath.Join(watch, "sitecustomize.py"), pythonWatch, 0o600),
		os.WriteFile(filepath.Join(watch, "places"), []byte(strings.Join(places, "\x00")), 0o600))
	// In a shared target folder, cargo would take the copy's build for the project's.
	return "export PYTHONPATH=" + quote(watch) + `"${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1 CARGO_TARGET_DIR=` + quote(filepath.Join(c.Dir, "target")) + "\n" + command, err
}

// Report reads the output of that line, unless it may tell of the project and not of the copy.
func (c Copy) Report(output string) (Report, error) {
	report := Parse(output, c.Dir, c.Root)
	for _, name := range c.Shared {
		output = strings.ReplaceAll(output, filepath.Join(c.Root, name), "")
	}
	switch watch := projectAt(filepath.Join(c.Dir, watchDir)); {
	case watch.exists("strayed") || strings.Contains(strings.ReplaceAll(output, c.Dir, ""), c.Root+"/"):
		return Report{}, errors.New("tests in a copy of the project still use the project's own files")
	case report.python && !watch.exists("watched"):
		return Report{}, errors.New("the test command hides where Python imports from")
	}
	return report, nil
}
